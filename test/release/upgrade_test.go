package release

import (
	"context"
	"encoding/json"
	"log/slog"
	"net"
	"net/http"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"crosstalk/canary"
	"crosstalk/evidence"
	"crosstalk/internal/app/round"
	"crosstalk/internal/app/service"
	"crosstalk/store"
)

func TestUpgradeRecordsNoChangeOfConfig(t *testing.T) {
	eachInstallation(t, func(in installation) {
		const bodies = `SELECT body FROM snapshots ORDER BY id`
		const lastChange = `SELECT coalesce(max(id), 0) FROM events WHERE type IN ('config_changed', 'target_removed')`
		snapshots, change := in.db.column(bodies), in.db.column(lastChange)[0]

		listener, err := net.Listen("tcp", "127.0.0.1:0")
		must(in, err)
		svc := service.New(service.Options{Config: in.config(), Store: in.open(), Listener: listener, Logger: slog.New(slog.DiscardHandler)})
		ctx, stop := context.WithCancel(in.Context())
		go func() {
			defer stop()
			// The listener answers only once the config is in force.
			if response, err := http.Get("http://" + listener.Addr().String() + "/healthz"); err == nil {
				response.Body.Close()
			}
		}()
		must(in, svc.Run(ctx))

		for _, body := range in.db.column(bodies) {
			if !slices.Contains(snapshots, body) {
				in.Errorf("a snapshot that release 1 did not make; leave new fields out of JSON when unset:\n%s", body)
			}
		}
		if got := in.db.column(`SELECT text FROM events WHERE type IN ('config_changed', 'target_removed') AND id > $1`, change); len(got) > 0 {
			in.Errorf("the upgrade recorded %q", got)
		}
	})
}

// known is the part of release 1's state document that an upgrade must keep.
type known struct {
	Window int
	Cells  []struct {
		Scenario canary.Scenario
		Band     canary.Band
		CleanAt  time.Time `json:"clean_at"`
	}
	FollowUps []struct {
		Kind          canary.Kind
		Tokens, Steps int
		Trials        []struct{}
	} `json:"follow_ups"`
}

func TestUpgradeStartsNoTargetOver(t *testing.T) {
	eachInstallation(t, func(in installation) {
		const cursors = `SELECT target || ' ' || kind || ' ' || scenario || ' ' || spec || ' ' || next_at FROM cursors ORDER BY 1`
		const incidents = `SELECT target || ' ' || kind || ' ' || resolved_at FROM incidents ORDER BY id`
		before := slices.Concat(in.db.column(cursors), in.db.column(incidents))
		was := map[string]known{}
		for target := range verdicts {
			var k known
			must(in, json.Unmarshal([]byte(in.db.column(`SELECT state FROM targets WHERE name = $1`, target)[0]), &k))
			was[target] = k
		}
		if f := was["following"].FollowUps; len(f) == 0 || len(was["passing"].Cells) == 0 {
			in.Fatal("the archive holds no follow-up, or no cell")
		}

		s, ctx, now := in.open(), in.Context(), in.StoppedAt
		must(in, s.ServeTargets(ctx, in.config().Targets, now))
		states := map[string]*canary.State{}
		for target, verdict := range verdicts {
			// This changes nothing, but has this build judge the state and write it back.
			must(in, s.SetPaused(ctx, target, false, "test", "", now))
			summary, err := s.TargetSummary(ctx, target, now)
			must(in, err)
			if summary.Standing.Verdict != verdict {
				in.Errorf("%s is %s (%s), and was %s", target, summary.Standing.Verdict, summary.Standing.Reason, verdict)
			}
			states[target], err = s.State(ctx, target)
			must(in, err)
			in.wantKept(target, states[target], was[target])
		}
		if leaking := states["leaking"]; !leaking.Holds(canary.Ladder, 8000, "") || leaking.Holds(canary.Ladder, 1000, "") {
			in.Error("the hold is no longer on the leaking lengths alone")
		}
		if after := slices.Concat(in.db.column(cursors), in.db.column(incidents)); !slices.Equal(after, before) {
			in.Errorf("cursors and incidents are\n%q\nand were\n%q", after, before)
		}
		open, err := s.Incidents(ctx, store.IncidentFilter{Target: "leaking", Kind: canary.CrossTenantLeak})
		must(in, err)
		if len(open) != 1 || open[0].State() != canary.IncidentOpen || open[0].Conclusion == "" {
			in.Errorf("the leak's incidents are %+v, want one that is open and has a conclusion", open)
		}
		acceptances, err := s.Acceptances(ctx, now)
		must(in, err)
		if len(acceptances) != 1 || !states["accepted"].Accepts(canary.SharedCache, now) {
			in.Errorf("the shared cache is no longer accepted: %+v", acceptances)
		}
		silences, err := s.Silences(ctx, now)
		must(in, err)
		if len(silences) != 1 || silences[0].Target != "following" {
			in.Errorf("the silences are %+v, want that of following", silences)
		}
	})
}

func (in installation) wantKept(target string, state *canary.State, was known) {
	if state.Window != was.Window || len(state.FollowUps) != len(was.FollowUps) {
		in.Fatalf("%s has a window of %d and %d follow-ups, and had %d and %d", target, state.Window, len(state.FollowUps), was.Window, len(was.FollowUps))
	}
	for _, c := range was.Cells {
		key := canary.CellKey{Scenario: c.Scenario, Band: c.Band}
		if got := state.Cell(key).CleanAt; !got.Equal(c.CleanAt) {
			in.Errorf("%s of %s was clean at %s, and now at %s", key, target, c.CleanAt, got)
		}
	}
	for i, f := range was.FollowUps {
		if got := state.FollowUps[i]; got.Kind != f.Kind || got.Tokens != f.Tokens || got.Steps != f.Steps || len(got.Trials) != len(f.Trials) {
			in.Errorf("a follow-up of %s is %+v, and was %+v", target, got, f)
		}
	}
}

func TestProbingAndTheLedgerGoOn(t *testing.T) {
	eachInstallation(t, func(in installation) {
		old := in.verify("pack")
		if len(old.Notices) > 0 {
			in.Errorf("release 1's reports were not laid out again as they were: %q", old.Notices)
		}
		s, ctx, began := in.open(), in.Context(), time.Now()
		now := func() time.Time { return in.StoppedAt.Add(5*time.Minute + time.Since(began)) }
		prober, err := round.NewProber(in.config().Targets[0])
		must(in, err)
		defer prober.Close()

		must(in, s.HandOutSlots(ctx, now()))
		queued, err := s.OpenRounds(ctx, "passing")
		must(in, err)
		i := slices.IndexFunc(queued, func(r canary.Round) bool { return r.Kind == canary.ShortRound })
		if i < 0 {
			in.Fatal("the next short slot was not handed out")
		}
		runner := round.New(round.Config{Store: s, DataDir: in.where.DataDir, Now: now})
		must(in, runner.RunQueued(ctx, queued[i].ID, func(string) *round.Prober { return prober }))
		r, err := s.Round(ctx, queued[i].ID)
		must(in, err)
		summary, err := s.TargetSummary(ctx, "passing", now())
		must(in, err)
		if r.Verdict != canary.Pass || r.Probes == 0 || summary.Standing.Verdict != canary.Pass {
			in.Errorf("the first round is %+v, and leaves the target %+v; want both to pass", r, summary.Standing)
		}

		_, err = evidence.Write(ctx, s, evidence.Options{From: time.Unix(0, 0), To: now()}, filepath.Join(in.dir, "new"))
		must(in, err)
		if got, least := in.verify("new").Records, old.Records+r.Probes; got < least {
			in.Errorf("the new pack has %d records, want the old ones and the round's: at least %d", got, least)
		}
	})
}
