package evidence

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"crosstalk/canary"
	"crosstalk/evidence/document"
	"crosstalk/evidence/ledger"
	"crosstalk/evidence/summary"
	"crosstalk/internal/testkit/teststore"
	"crosstalk/store"
)

func TestPeriodMustHaveBegunAndSaysIfItHasNotEnded(t *testing.T) {
	t.Parallel()
	x := embeddedSite(t)
	dir, later := filepath.Join(t.TempDir(), "pack"), time.Now().AddDate(0, 0, 2)
	_, err := Write(t.Context(), x.s, Options{From: later, To: later}, dir)
	if wantIn(t, "a future period", fmt.Sprint(err), "the period has not begun"); !errors.Is(err, store.ErrInvalid) {
		t.Errorf("%v is not ErrInvalid", err)
	}
	if _, err := os.Stat(dir); err == nil {
		t.Error("a refused pack left its folder")
	}

	pack, sum := x.pack(Options{From: time.Now(), To: later})
	wantIn(t, "the report", string(pack[htmlFile].Data), "The period had not ended")
	wantIn(t, "the summary", string(pack[summaryFile].Data), `"unfinished": true`)
	wantIn(t, "the conclusion", document.Brief(sum), "The period had not ended")
	backdated := x.resigned(pack, func(m *manifest) { m.Made -= 2 * ledger.Day })
	wantIn(t, "made before its period", x.problems(backdated), "before its period began")
	relabelled := x.resigned(pack, func(m *manifest) { m.Format = 1 })
	wantIn(t, "passed off as format 1", x.problems(relabelled), "summary.json disagrees")
}

// overnight records a round that begins on 1 March and ends on the 2nd. Its third probe
// leaks: it leaves before midnight, and its reply ends after.
func (x *site) overnight() {
	x.Helper()
	target, midnight := teststore.Target("prod"), march(2).Add(-12*time.Hour)
	r, err := x.s.BeginCheck(x.Context(), target, midnight.Add(-time.Minute))
	must(x, err)
	b := store.Batch{Round: r, Release: true}
	b.Round.Kind = canary.DeepRound // So that the finding opens an incident.
	for i, at := range []time.Duration{-time.Minute, -time.Second, -time.Microsecond, 0, time.Second} {
		intents := []canary.Intent{teststore.Intent(r, []string{"alpha", "bravo"}[i%2], 400, midnight.Add(at))}
		teststore.Admit(x, x.s, r, target, intents, midnight.Add(at))
		b.Probes = append(b.Probes, teststore.Right(x.s, intents[0], "an answer"))
	}
	leak := &b.Probes[2].Probe
	leak.Outcome.Verdict, leak.Outcome.Answer = canary.Leak, canary.Wrong
	b.Findings = []canary.Finding{leak.Finding(canary.CrossTenantLeak, "A marker came back.")}
	must(x, x.s.Record(x.Context(), b, midnight.Add(time.Minute)))
	r.State, r.Verdict = canary.Completed, canary.Leak
	must(x, x.s.EndRound(x.Context(), &r, midnight.Add(time.Minute), func(*canary.State) store.Aftermath { return store.Aftermath{} }))
}

func TestPacksAcrossMidnightAddUpAndSurviveAnExpiry(t *testing.T) {
	eachSite(t, func(x *site) {
		x.check("prod", march(1))
		x.checkpoints()
		x.overnight()
		kept := x.checkpoints()
		must(x, x.s.Resolve(x.Context(), 1, "ann", canary.Fixed, "", march(2)))
		x.check("prod", march(3))

		figures := func(from, to int) (string, *summary.Target) {
			pack, sum := x.pack(days(from, to), kept)
			rows := func(name string) int { return strings.Count(string(pack[name].Data), "\n") - 1 }
			if rows("probes.csv") != sum.Probes.Total || rows("rounds.csv") != sum.Other.Total {
				x.Errorf("days %d to %d: the tables have %d probes and %d rounds, and the summary %+v", from, to, rows("probes.csv"), rows("rounds.csv"), sum.Totals)
			}
			prod := sum.Targets[0]
			return fmt.Sprintf("%s: %d rounds, %d probes, %d findings, %d expired", sum.Result, sum.Other.Total, sum.Probes.Total, rows("findings.csv"), prod.Expired), prod
		}
		want := func(from, to int, want string) *summary.Target {
			x.Helper()
			got, prod := figures(from, to)
			if got != want {
				x.Errorf("days %d to %d give %q, want %q", from, to, got, want)
			}
			return prod
		}
		// Each record is of one day, and neither day hides the leak.
		for _, prod := range []*summary.Target{
			want(1, 1, "leak: 2 rounds, 5 probes, 0 findings, 0 expired"),
			want(2, 2, "leak: 0 rounds, 2 probes, 1 findings, 0 expired"),
			want(1, 3, "leak: 3 rounds, 9 probes, 1 findings, 0 expired"),
		} {
			if prod.Concerns[0].Name != summary.LeakUnconfirmed || len(prod.Topics[summary.Isolation].Exceptions) == 0 {
				x.Errorf("concerns %+v and topics %+v, want the leak in both", prod.Concerns, prod.Topics)
			}
		}

		x.expire(2, 2, 1) // Up to that midnight. The page that spans it stays.
		if prod := want(1, 3, "leak: 2 rounds, 7 probes, 1 findings, 3 expired"); !slices.Contains(prod.Shortfalls, summary.RecordsExpired) {
			x.Errorf("shortfalls = %v, want the expiry among them", prod.Shortfalls)
		}
		want(2, 2, "leak: 0 rounds, 2 probes, 1 findings, 0 expired")
		x.expire(3, 3, 1) // The leaking probe and its round outlast this, for their finding.
		want(1, 3, "leak: 2 rounds, 3 probes, 1 findings, 7 expired")
		want(3, 3, "pass: 1 rounds, 2 probes, 0 findings, 0 expired")
	})
}

func TestPackGivesARemovedTargetsIncidentItsTrueEnd(t *testing.T) {
	t.Parallel()
	x := embeddedSite(t)
	must(t, x.s.ServeTargets(t.Context(), []canary.Target{teststore.Target("prod")}, march(1)))
	for hours := range 3 { // No round completes.
		must(t, x.s.ReviewTargets(t.Context(), march(1).Add(time.Duration(2*hours)*time.Hour)))
	}
	must(t, x.s.ServeTargets(t.Context(), nil, march(2)))
	for _, o := range []Options{days(1, 1), days(1, 2)} {
		pack, _ := x.pack(o)
		wantIn(t, incidentsFile, string(pack[incidentsFile].Data), ",removed,")
		if wantIn(t, htmlFile, string(pack[htmlFile].Data), "Target removed, not shown to be mended"); strings.Contains(string(pack[htmlFile].Data), "Cleared") {
			t.Error("the report says that the incident cleared")
		}
	}
}
