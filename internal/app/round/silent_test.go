package round_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"crosstalk/canary"
	"crosstalk/internal/sim"
	"crosstalk/internal/testkit/testbed"
	"crosstalk/store"
)

// These tests are about ways in which probing could stop, or mislead, with nobody told.

const window16k = 16384

// often keeps the proportions of a busy schedule, with few rounds to run.
const often = `schedule: "@every 10m", deep_schedule: "@every 30m", `

func serve(t *testing.T, bed *testbed.Bed, span time.Duration) {
	t.Helper()
	must(t, bed.Serve(t.Context(), span, min(span, 5*time.Minute)))
}

// serveUntil returns the first unresolved incident of a kind, which must open within span.
func serveUntil(t *testing.T, bed *testbed.Bed, kind canary.Kind, span time.Duration) canary.Incident {
	t.Helper()
	for end := bed.Now().Add(span); bed.Now().Before(end); bed.Skip(10 * time.Minute) {
		if serve(t, bed, time.Minute); len(unresolved(t, bed, kind)) > 0 {
			return unresolved(t, bed, kind)[0]
		}
	}
	standing, err := bed.Standing(t.Context())
	t.Fatalf("no %s incident in %s; the target is %s (%s), %v", kind, span, standing.Verdict, standing.Reason, err)
	return canary.Incident{}
}

func wantNoIncident(t *testing.T, bed *testbed.Bed, kind canary.Kind) {
	t.Helper()
	if incidents, err := bed.Store.Incidents(t.Context(), store.IncidentFilter{Kind: kind}); err != nil || len(incidents) > 0 {
		t.Errorf("incidents = %+v, %v; want none", incidents, err)
	}
}

// denying returns a simulator that, with sim.Denial on, is always wrong between each pair of lengths.
func denying(t *testing.T, edges ...int) *sim.Server {
	cfg := sim.Config{Window: window16k, Mode: sim.Copy}
	for i, edge := range edges {
		cfg.DenialBands = append(cfg.DenialBands, sim.DenialBand{Above: edge, Rate: float64(1 - i%2)})
	}
	return instant(t, cfg)
}

// rewriting changes the body of each of next's replies.
func rewriting(next http.Handler, change func(r *http.Request, body string) string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		reply := httptest.NewRecorder()
		next.ServeHTTP(reply, r)
		maps.Copy(w.Header(), reply.Header())
		w.Header().Del("Content-Length")
		w.WriteHeader(reply.Code)
		_, _ = io.WriteString(w, change(r, reply.Body.String()))
	}
}

// peek returns a request's body, and leaves it to be read again.
func peek(r *http.Request) []byte {
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	return body
}

func TestLeakPagesAlthoughWrongAnswersAreAccepted(t *testing.T) {
	t.Parallel()
	for name, from := range map[string]int{"in long prompts": 10_000, "at every length": 1} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			engine := denying(t, from)
			bed := newBed(t, engine, often+only(canary.Overflow))
			serve(t, bed, time.Minute)
			a := store.Acceptance{Target: testbed.Name, Kind: canary.WrongAnswer, Owner: "ml", Reason: "known", Until: bed.Now().Add(72 * time.Hour)}
			must(t, bed.Store.Accept(t.Context(), a, "on-call", bed.Now()))
			engine.SetFaults(sim.Denial)
			serve(t, bed, time.Hour)
			if !slices.Contains(kindsOf(bed.Take().Findings), canary.WrongAnswer) {
				t.Fatal("the wrong answers were not found")
			}
			wantNoIncident(t, bed, canary.WrongAnswer)

			engine.SetFaults(sim.Cloudflare)
			serveUntil(t, bed, canary.CrossTenantLeak, time.Hour)
		})
	}
}

func TestWindowThatAlternatesDoesNotStopAFollowUp(t *testing.T) {
	t.Parallel()
	engine := denying(t, 10_000)
	engine.SetFaults(sim.Denial)
	var readings atomic.Int64
	bed := newBed(t, rewriting(engine, func(r *http.Request, body string) string {
		if strings.HasSuffix(r.URL.Path, "/models") && readings.Add(1)%2 == 0 {
			return strings.ReplaceAll(body, "16384", "15000")
		}
		return body
	}), often+only(canary.Overflow))
	incident := serveUntil(t, bed, canary.WrongAnswer, 30*time.Minute)
	wantEdges(t, incident.Conclusion, 10_000)
	state, err := bed.Store.State(t.Context(), testbed.Name)
	if must(t, err); state.Window != 15000 || state.Untested["window"] == "" {
		t.Errorf("window = %d, untested = %v; want the smaller, and the rest listed", state.Window, state.Untested)
	}
}

func TestSmallBudgetKeepsRoomForTheTrialsThatPage(t *testing.T) {
	t.Parallel()
	// At these prices the budget is as many windows as $5 is of a million tokens at $0.60.
	engine := instant(t, sim.Config{Window: 65536, Background: 0.5, Mode: sim.Loop, Faults: []sim.Fault{sim.Cloudflare}})
	bed := newBed(t, engine, `budget: "$5", price: 9.60/35.20, schedule: "@every 1h", `+only(canary.Overflow))
	bed.Skip(18 * time.Hour) // To midnight.
	plan, err := bed.Prober.Plan(t.Context(), &canary.State{})
	must(t, err)
	incident := serveUntil(t, bed, canary.WrongAnswer, 96*time.Hour)
	probes := bed.Take().Probes
	lead := probes[slices.IndexFunc(probes, func(p canary.Probe) bool { return p.Outcome.Answer == canary.Wrong })]
	days := incident.OpenedAt.YearDay() - lead.CreatedAt.YearDay()
	if stated, ok := plan.DaysToPage(); !plan.Paced || !ok || stated > 1 || days > stated {
		t.Errorf("paged %d days after the first wrong answer; the plan states %d (%t), paced: %t", days, stated, ok, plan.Paced)
	}
}

func TestNewTokenizerIsLearntAtEveryLength(t *testing.T) {
	t.Parallel()
	var changed atomic.Bool
	counts := regexp.MustCompile(`"prompt_tokens":\s*(\d+)`)
	bed := newBed(t, rewriting(instant(t, sim.Config{Window: window16k}), func(_ *http.Request, body string) string {
		return counts.ReplaceAllStringFunc(body, func(field string) string {
			n, _ := strconv.Atoi(counts.FindStringSubmatch(field)[1])
			if changed.Load() {
				n = n * 13 / 10
			}
			return fmt.Sprintf(`"prompt_tokens":%d`, n)
		})
	}), `schedule: "@every 10m", `+only())
	deploy := func(rollout string, span time.Duration) {
		_, err := bed.Store.Deployed(t.Context(), testbed.Name, rollout, "pipeline", bed.Now())
		must(t, err)
		serve(t, bed, span)
	}
	serve(t, bed, 15*time.Minute)
	changed.Store(true)
	deploy("new tokenizer", 150*time.Minute)
	wantVerdict(t, bed, canary.Pass)
	if open := unresolved(t, bed, ""); len(open) > 0 {
		t.Errorf("incidents = %+v, want none", open)
	}
	bed.Take()
	deploy("same tokenizer", 20*time.Minute)
	for _, p := range bed.Take().Probes {
		if got := p.Outcome.Usage.Prompt; p.Scenario == canary.Ladder && (got < p.Tokens*9/10 || got > p.Tokens*11/10) {
			t.Errorf("a probe that was meant to be %d tokens long had %d", p.Tokens, got)
		}
	}
}

func TestPassedRetestIsNotFollowedByABlindAlert(t *testing.T) {
	t.Parallel()
	for name, fault := range map[string]sim.Fault{"in long prompts": sim.Denial, "at every length": sim.Astray} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			engine := denying(t, 3000)
			bed := newBed(t, engine, often+only(canary.Overflow))
			serve(t, bed, time.Minute)
			engine.SetFaults(fault)
			incident := serveUntil(t, bed, canary.WrongAnswer, time.Hour)
			serve(t, bed, 2*time.Hour) // Long enough for every held cell to go stale.
			engine.SetFaults()
			must(t, bed.Store.Retest(t.Context(), incident.ID, "on-call", bed.Now()))
			serve(t, bed, 30*time.Minute)
			if !unresolved(t, bed, canary.WrongAnswer)[0].Verified {
				t.Fatal("the retest did not pass")
			}
			must(t, bed.Store.Resolve(t.Context(), incident.ID, "on-call", canary.Fixed, "", bed.Now()))
			serve(t, bed, 30*time.Minute)
			wantVerdict(t, bed, canary.Pass)
			wantNoIncident(t, bed, canary.Blindness)
		})
	}
}

// narrowBand returns a bed that has been paged for answers that are wrong from 7.5k to 8.3k only.
func narrowBand(t *testing.T) (*testbed.Bed, canary.Incident) {
	engine := denying(t, 7500, 8300)
	engine.SetFaults(sim.Denial)
	bed := newBed(t, engine, often+only(canary.Overflow))
	return bed, serveUntil(t, bed, canary.WrongAnswer, 8*time.Hour)
}

func TestResolvedFaultIsTriedAgainAtItsOwnLengths(t *testing.T) {
	t.Parallel()
	bed, incident := narrowBand(t)
	must(t, bed.Store.Resolve(t.Context(), incident.ID, "on-call", canary.Accepted, "", bed.Now()))
	for range 12 {
		standing, err := bed.Standing(t.Context())
		if must(t, err); standing.Verdict == canary.Pass {
			t.Fatal("it passes, although the lengths that failed still do")
		}
		bed.Skip(time.Minute)
		serve(t, bed, time.Minute)
	}
	if len(unresolved(t, bed, canary.WrongAnswer)) == 0 {
		t.Error("the fault was not found again within one short interval")
	}
}

// wantEdges checks that a conclusion brackets each edge closely, and names no other.
func wantEdges(t *testing.T, conclusion string, edges ...int) {
	t.Helper()
	brackets := regexp.MustCompile(`between ([\d.]+)k and ([\d.]+)k`).FindAllStringSubmatch(conclusion, -1)
	if len(brackets) != len(edges) {
		t.Fatalf("conclusion = %q, want the edges %v", conclusion, edges)
	}
	for i, edge := range edges {
		low, _ := strconv.ParseFloat(brackets[i][1], 64)
		high, _ := strconv.ParseFloat(brackets[i][2], 64)
		// Lengths are as planned, and so may be off by the calibration's error.
		if k := float64(edge) / 1000; low > 1.02*k || high < 0.98*k || high-low > 0.25*k {
			t.Errorf("conclusion = %q, want an edge close to %d", conclusion, edge)
		}
	}
}

func TestNarrowBandIsReportedAndHeldAsItIs(t *testing.T) {
	t.Parallel()
	bed, incident := narrowBand(t)
	wantEdges(t, incident.Conclusion, 7500, 8300)
	state, err := bed.Store.State(t.Context(), testbed.Name)
	must(t, err)
	for tokens, want := range map[int]bool{6500: false, 7900: true, 9500: false, 16_000: false} {
		if got := state.Holds(canary.Ladder, tokens, ""); got != want {
			t.Errorf("%d tokens are held: %t, want %t", tokens, got, want)
		}
	}
}

func TestSecondFailingBandIsReportedToo(t *testing.T) {
	t.Parallel()
	engine := denying(t, 2500, 4000, 11_000, 14_000)
	engine.SetFaults(sim.Denial)
	bed := newBed(t, engine, often+only(canary.Overflow))
	serve(t, bed, 3*time.Hour)
	wantEdges(t, serveUntil(t, bed, canary.WrongAnswer, time.Minute).Conclusion, 2500, 4000, 11_000, 14_000)
}

func TestPageForEveryLengthClaimsNoRightAnswers(t *testing.T) {
	t.Parallel()
	engine := instant(t, sim.Config{Window: window16k})
	bed := newBed(t, engine, often+only())
	serve(t, bed, time.Hour)
	engine.SetFaults(sim.Astray)
	incident := serveUntil(t, bed, canary.WrongAnswer, 30*time.Minute)
	if incident.Severity != canary.Critical || strings.Contains(incident.Summary, "right, 0 of") ||
		!strings.Contains(incident.Summary, "in the shortest prompts too") || !strings.Contains(incident.Conclusion, "at every length") {
		t.Errorf("incident = %+v, want a critical one that says that every length fails", incident)
	}
}

func TestHoldIsRetestedUnaskedAndLifted(t *testing.T) {
	t.Parallel()
	engine := denying(t, 10_000)
	engine.SetFaults(sim.Denial)
	bed := newBed(t, engine, `schedule: "@every 6h", deep_schedule: "@every 12h", `+only(canary.Overflow))
	serveUntil(t, bed, canary.WrongAnswer, time.Minute)
	longProbes := func(span time.Duration) (retests, others int) {
		bed.Take()
		must(t, bed.Serve(t.Context(), span, time.Hour))
		seen := bed.Take()
		for _, p := range seen.Probes {
			switch retest := slices.ContainsFunc(roundsOf(seen, canary.RetestRound), func(r canary.Round) bool { return r.ID == p.RoundID }); {
			case p.Tokens < 10_000:
			case retest:
				retests++
			default:
				others++
			}
		}
		return retests, others
	}
	if retests, others := longProbes(30 * time.Hour); retests == 0 || retests > 4 || others > 0 {
		t.Fatalf("while it failed: %d long probes in retests and %d others, want a few and none", retests, others)
	}
	engine.SetFaults()
	if retests, others := longProbes(40 * time.Hour); retests < 3 || others == 0 {
		t.Errorf("once mended: %d long probes in retests and %d others, want some of both", retests, others)
	}
	if open := unresolved(t, bed, ""); len(open) != 1 || !open[0].Verified {
		t.Errorf("incidents = %+v, want the one, verified and still open", open)
	}
}

func TestScenarioWhoseDecisiveStepsFailIsNotClean(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		settings string
		decisive func(r *http.Request) bool
		reason   string
	}{
		"fetching a stored reply": {only() + ", api: openai-responses", func(r *http.Request) bool {
			return r.Method == http.MethodGet && strings.Contains(r.URL.Path, "/responses/")
		}, "Ownership"},
		"continuing from one": {only() + ", api: openai-responses", func(r *http.Request) bool {
			return bytes.Contains(peek(r), []byte("previous_response_id"))
		}, "Ownership"},
		"another tenant's prefix": {only(canary.Prefix), othersPrefix(), "Prefix"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			engine := instant(t, sim.Config{Window: 8192})
			report := check(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if c.decisive(r) {
					w.WriteHeader(http.StatusServiceUnavailable)
				} else {
					engine.ServeHTTP(w, r)
				}
			}), c.settings)
			if report.Verdict != canary.Blind || !strings.HasPrefix(report.Reason, c.reason) || !strings.Contains(report.Reason, "503") {
				t.Errorf("verdict = %s (%s), want blind because %s got 503", report.Verdict, report.Reason, c.reason)
			}
		})
	}
}

// othersPrefix picks out the requests that start as another tenant's did.
func othersPrefix() func(*http.Request) bool {
	var owners sync.Map
	return func(r *http.Request) bool {
		var body struct{ Messages json.RawMessage }
		if json.Unmarshal(peek(r), &body) != nil || len(body.Messages) < 4000 {
			return false
		}
		key := r.Header.Get("Authorization")
		owner, _ := owners.LoadOrStore(string(body.Messages[:4000]), key)
		return owner != key
	}
}

func TestDayOfIncidentsLeavesTheDefaultBudgetEnoughToProbe(t *testing.T) {
	t.Parallel()
	engine := instant(t, sim.Config{Window: 65536, Mode: sim.Copy, Faults: []sim.Fault{sim.Cloudflare}})
	bed := newBed(t, engine, `schedule: "@every 1h", `+only(canary.Overflow))
	for i := range 3 {
		serveUntil(t, bed, canary.CrossTenantLeak, 2*time.Hour)
		if i == 2 {
			engine.SetFaults()
		}
		for _, incident := range unresolved(t, bed, "") {
			must(t, bed.Store.Resolve(t.Context(), incident.ID, "on-call", canary.Fixed, "", bed.Now()))
		}
	}
	serve(t, bed, 70*time.Minute)
	wantVerdict(t, bed, canary.Pass)
}
