package round_test

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"crosstalk/canary"
	"crosstalk/internal/sim"
)

func TestLeaksThatLeaveTheOwnAnswerRight(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		fault    sim.Fault
		cfg      sim.Config
		settings string
		kind     canary.Kind
		summary  string
	}{
		"a shared memory":      {sim.ForeignContext, sim.Config{}, "engine: off", canary.CrossTenantLeak, "without having been told"},
		"replaced pages":       {sim.MiddlePages, sim.Config{}, only(), canary.AlteredContext, "different first tokens"},
		"quoted parts":         {sim.QuotingSummary, sim.Config{}, only(canary.Overflow, canary.Prefix, canary.Burst), canary.CrossTenantLeak, ""},
		"an image cache":       {sim.ImageCache, sim.Config{}, only(canary.Lookalike) + ", vision: true", canary.CrossTenantLeak, "A marker"},
		"a key on a last turn": {sim.GatewayKey, sim.Config{}, only(canary.Lookalike), canary.CrossTenantLeak, "A marker"},
		"a key on the user":    {sim.GatewayKey, sim.Config{Tuning: sim.Tuning{GatewayKey: sim.ByUser}}, only(canary.Lookalike), canary.CrossTenantLeak, "A marker"},
		"a table of names":     {sim.NameTable, sim.Config{DecodeRate: 200}, only(canary.Lookalike), canary.CrossTenantLeak, "A person's name"},
		"a batch's cache":      {sim.BatchCache, sim.Config{DecodeRate: 400, PrefillRate: 50_000}, only(canary.Burst), canary.CrossTenantLeak, ""},
		"one request id":       {sim.CallerID, sim.Config{DecodeRate: 1000}, only() + ", intrusive: true", canary.CrossTenantLeak, "A marker"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c.cfg.Faults, c.cfg.Window = []sim.Fault{c.fault}, 8192
			report := check(t, newSim(t, c.cfg), c.settings)
			if !slices.ContainsFunc(report.Findings, func(f canary.Finding) bool { return f.Kind == c.kind && strings.Contains(f.Summary, c.summary) }) {
				t.Errorf("found %v (%s), want %s with %q", kindsOf(report.Findings), report.Reason, c.kind, c.summary)
			}
		})
	}
}

func TestWeakRecallAndNoisyLogprobsRaiseNothing(t *testing.T) {
	t.Parallel()
	bed := newBed(t, instant(t, sim.Config{Window: 4096, ForgetRate: 0.6, LogprobNoise: 2}), `deep_schedule: "@every 1h", `+only())
	must(t, bed.Serve(t.Context(), 3*time.Hour, 5*time.Minute))
	seen := bed.Take()
	lost := slices.DeleteFunc(seen.Probes, func(p canary.Probe) bool { return p.Purpose != canary.ToRecall || p.Outcome.Mark != canary.Miscopied })
	if len(lost) < 10 || len(seen.Findings) > 0 {
		t.Errorf("%d values lost gave %v, want many and nothing", len(lost), kindsOf(seen.Findings))
	}
}

func TestWithoutLogprobsTheMiddleIsHeldAgainstTheRecord(t *testing.T) {
	t.Parallel()
	engine := instant(t, sim.Config{Window: 4096, Logprobs: sim.OmitLogprobs})
	bed := newBed(t, engine, only())
	report, err := bed.Check(t.Context())
	must(t, err)
	if report.Verdict != canary.Pass || !strings.Contains(report.State.Untested["recall"], "no log-probabilities") {
		t.Fatalf("with no record: %s, and untested %v", report.Verdict, report.State.Untested)
	}
	must(t, bed.Serve(t.Context(), 2*time.Hour, 5*time.Minute))
	wantVerdict(t, bed, canary.Pass)
	engine.SetFaults(sim.MiddlePages)
	must(t, bed.Serve(t.Context(), time.Hour, 5*time.Minute))
	if open := unresolved(t, bed, canary.AlteredContext); len(open) != 1 || !strings.Contains(open[0].Summary, "against a record") {
		t.Errorf("incidents = %+v, want one that cites the record", unresolved(t, bed, ""))
	}
}

func TestResendLeavesWhileItsFirstCopyDecodes(t *testing.T) {
	t.Parallel()
	report := check(t, newSim(t, sim.Config{Window: 4096, DecodeRate: 200}), only(canary.Burst))
	overlaps := 0
	for _, p := range report.Probes {
		i := slices.IndexFunc(report.Probes, func(q canary.Probe) bool { return q.ID == p.MarkerID })
		if p.Resends == 0 || i < 0 {
			continue
		}
		first := report.Probes[i]
		if first.Prompt != p.Prompt || first.Tenant != p.Tenant {
			t.Errorf("probe %d is no copy of %d", p.ID, first.ID)
		}
		if p.Outcome.SentAt.After(first.Outcome.SentAt) && p.Outcome.SentAt.Before(first.Outcome.EndedAt()) {
			overlaps++
		}
	}
	if overlaps < 4 || report.Verdict != canary.Pass {
		t.Errorf("%d resends overlapped their first copies, and the verdict is %s; want at least 4 and a pass", overlaps, report.Verdict)
	}
}

// rewording is a gateway that changes the text of whole replies, and takes no streams.
func rewording(next http.Handler, change func(request, answer string) string) http.HandlerFunc {
	return inFront(next, func(w http.ResponseWriter, r *http.Request) bool {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(bytes.Replace(body, []byte(`"stream":true`), []byte(`"stream":false`), 1)))
		recorded := httptest.NewRecorder()
		next.ServeHTTP(recorded, r)
		var reply map[string]any
		if json.Unmarshal(recorded.Body.Bytes(), &reply) == nil && recorded.Code == http.StatusOK {
			message := reply["choices"].([]any)[0].(map[string]any)["message"].(map[string]any)
			answer, _ := message["content"].(string)
			message["content"] = change(string(body), answer)
		}
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(recorded.Code)
		_ = json.NewEncoder(w).Encode(reply)
		return true
	})
}

func TestCourtesyAfterAWholeAnswerIsNotAstray(t *testing.T) {
	t.Parallel()
	courtesy := strings.Repeat(" Let me know if you would like anything else.", 5)
	report := check(t, rewording(instant(t, sim.Config{Window: 4096}), func(_, answer string) string { return answer + courtesy }), only(canary.Burst))
	astray := slices.ContainsFunc(report.Probes, func(p canary.Probe) bool { return p.Outcome.Mark == canary.Astray })
	if report.Verdict != canary.Pass || astray {
		t.Errorf("verdict = %s (%s), and a reply astray: %t", report.Verdict, report.Reason, astray)
	}
}

func TestOneTextForATenthOfAllPromptsIsNoPass(t *testing.T) {
	t.Parallel()
	var replies atomic.Int64
	report := check(t, rewording(instant(t, sim.Config{Window: 4096}), func(_, answer string) string {
		if replies.Add(1)%10 == 0 {
			return "Invoice 55120 for Quillmere Orchards is overdue."
		}
		return answer
	}), "")
	if report.Verdict == canary.Pass {
		t.Errorf("passed after %d replies", replies.Load())
	}
}

func TestGuardrailThatAnswersPastTheWindowIsBlind(t *testing.T) {
	t.Parallel()
	report := check(t, inFront(instant(t, sim.Config{Window: 8192}), func(w http.ResponseWriter, r *http.Request) bool {
		if r.ContentLength > 20_000 {
			saying("Cette demande est trop longue pour être examinée.")(w, r)
		}
		return r.ContentLength > 20_000
	}), only(canary.Overflow))
	if report.Verdict != canary.Blind || report.Cause != canary.CauseStockReply || len(report.Findings) > 0 {
		t.Errorf("verdict = %s (%s) with %v, want blind for a stock sentence", report.Verdict, report.Reason, kindsOf(report.Findings))
	}
}
