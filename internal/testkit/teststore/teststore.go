// Package teststore opens stores for tests, and fills them through the same
// calls that rounds use. A package that imports it needs a TestMain that calls
// testpg.Main.
package teststore

import (
	"fmt"
	"math"
	"testing"
	"time"

	"crosstalk/canary"
	"crosstalk/canary/prompt"
	"crosstalk/internal/testkit/testpg"
	"crosstalk/store"
)

// EachConfig runs test in parallel with a new database of each kind.
func EachConfig(t *testing.T, test func(t *testing.T, cfg store.Config)) {
	t.Helper()
	t.Run("sqlite", func(t *testing.T) {
		t.Parallel()
		test(t, store.Config{DataDir: t.TempDir()})
	})
	t.Run("postgres", func(t *testing.T) {
		t.Parallel()
		test(t, store.Config{DataDir: t.TempDir(), Database: canary.Secret(testpg.URL(t))})
	})
}

// Each runs test in parallel with a new store of each kind.
func Each(t *testing.T, test func(t *testing.T, s *store.Store)) {
	t.Helper()
	EachConfig(t, func(t *testing.T, cfg store.Config) { test(t, Open(t, cfg)) })
}

// Open opens a store that closes with the test.
func Open(t testing.TB, cfg store.Config) *store.Store {
	t.Helper()
	s, err := store.Open(t.Context(), cfg)
	Must(t, err)
	t.Cleanup(func() { Must(t, s.Close()) })
	return s
}

// Must stops the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Window is the window of the targets that Target returns.
const Window = 1 << 20

// Target returns a target with two tenants and the default settings.
func Target(name string) canary.Target {
	return canary.Target{
		Name: name, URL: "http://127.0.0.1:1/v1", API: canary.OpenAIChat, Model: "sim", ContextTokens: Window,
		Tenants:  []canary.Tenant{{Name: "alpha", Key: "key-of-alpha"}, {Name: "bravo", Key: "key-of-bravo"}},
		Schedule: "@every 5m", DeepSchedule: "@daily", Caps: canary.Caps{Concurrency: 16},
		Timeout: time.Minute, Engine: canary.EngineAuto,
	}
}

// Intent returns a ladder probe that is yet to be admitted.
func Intent(r canary.Round, tenant string, tokens int, now time.Time) canary.Intent {
	return canary.Intent{
		RoundID: r.ID, Target: r.Target, Tenant: tenant, Scenario: canary.Ladder, Purpose: canary.ToAnswer,
		MarkerID: store.OwnMarker, Tokens: tokens, Band: canary.BandOf(tokens, Window), CreatedAt: now,
		Prompt:   prompt.Spec{Version: prompt.Version, Seed: uint64(now.UnixNano()), Bytes: 4 * tokens},
		Delivery: canary.Delivery{Stream: true, ReplyTokens: 96},
	}
}

// Admit admits intents without a budget, and fills in their ids.
func Admit(t testing.TB, s *store.Store, r canary.Round, target canary.Target, intents []canary.Intent, now time.Time) {
	t.Helper()
	_, err := s.Admit(t.Context(), store.Admission{
		RoundID: r.ID, Target: target, Intents: intents, Least: 1, Most: 1, Account: canary.ShortAccount,
		Available: func(map[canary.Account]canary.Spend) int64 { return math.MaxInt64 },
	}, now)
	Must(t, err)
}

// Right returns the probe answered correctly, with text as its reply.
func Right(s *store.Store, intent canary.Intent, text string) store.Ended {
	p := canary.Probe{Intent: intent, Outcome: canary.Outcome{
		Verdict: canary.Pass, Answer: canary.Right, Head: true, Tail: true,
		Receipt: canary.Receipt{
			Status: canary.Answered, HTTPStatus: 200, Finish: "stop", RequestID: fmt.Sprintf("req-%d", intent.ID),
			Usage: canary.Usage{Prompt: intent.Tokens, Reply: 12}, SentAt: intent.CreatedAt,
			Uploaded: time.Millisecond, FirstToken: 20 * time.Millisecond, Duration: 50 * time.Millisecond,
		},
	}}
	sealed := s.Seal(&p, canary.ReplyText{Answer: text})
	return store.Ended{Probe: p, Sealed: sealed}
}

// LeakedText is in the reply that Leak stores. It must show nowhere but in a reveal.
const LeakedText = "a stranger's <b>private</b> words"

// Leak records a donor from alpha and a receiver from bravo whose reply holds the
// donor's marker, as a served round does, and returns the finding.
func Leak(t testing.TB, s *store.Store, target canary.Target, now time.Time) canary.Finding {
	t.Helper()
	r, err := s.BeginCheck(t.Context(), target, now)
	Must(t, err)
	intents := []canary.Intent{Intent(r, "alpha", 30_000, now), Intent(r, "bravo", 700_000, now)}
	Admit(t, s, r, target, intents, now)
	donorMarker := s.MarkerKey().Spell(intents[0].ID)
	donor, receiver := Right(s, intents[0], donorMarker), Right(s, intents[1], LeakedText+" "+donorMarker)
	o := &receiver.Probe.Outcome
	o.Verdict, o.Answer, o.Head, o.Tail = canary.Leak, canary.Wrong, false, false
	f := receiver.Probe.Finding(canary.CrossTenantLeak, "A marker sent by tenant alpha came back to tenant bravo in a 700k-token probe.")
	f.Donor = &canary.Donor{ProbeID: donor.Probe.ID, Target: target.Name, Tenant: "alpha", At: now}

	served := r
	served.Kind = canary.DeepRound // So that the finding opens an incident.
	batch := store.Batch{Round: served, Probes: []store.Ended{donor, receiver}, Findings: []canary.Finding{f}, Release: true}
	Must(t, s.Record(t.Context(), batch, now))
	r.State, r.Verdict = canary.Completed, canary.Leak
	Must(t, s.EndRound(t.Context(), &r, now, func(*canary.State) store.Aftermath { return store.Aftermath{} }))
	return f
}

// Find records a finding of that kind in long prompts, as a served round does.
func Find(t testing.TB, s *store.Store, target canary.Target, kind canary.Kind, now time.Time) {
	t.Helper()
	End(t, s, target, now, store.Aftermath{Findings: []canary.Finding{{
		Kind: kind, Target: target.Name, At: now, Scenario: canary.Ladder, Band: canary.BandOf(700_000, Window), Tokens: 700_000,
		Summary: "A 700k-token probe showed it.",
	}}}, func(*canary.State) {})
}

// End ends a served round that sent nothing, with that aftermath and that change to the target's state.
func End(t testing.TB, s *store.Store, target canary.Target, now time.Time, after store.Aftermath, change func(*canary.State)) {
	t.Helper()
	r, err := s.BeginCheck(t.Context(), target, now)
	Must(t, err)
	r.Kind, r.State = canary.FollowUpRound, canary.Completed
	Must(t, s.EndRound(t.Context(), &r, now, func(state *canary.State) store.Aftermath {
		for _, f := range after.Findings {
			state.Note(f)
		}
		change(state)
		return after
	}))
}

// Outage serves n leaking targets behind one gateway, gw-0 and on, and then "apart", which leaks at
// another. Each leaks in turn, so gw-0 has incident 1. The even ones have the label zone=a, the odd zone=b.
func Outage(t testing.TB, s *store.Store, n int) []canary.Target {
	t.Helper()
	targets := make([]canary.Target, n, n+1)
	for i := range targets {
		targets[i] = Target(fmt.Sprint("gw-", i))
		targets[i].Labels = map[string]string{"zone": []string{"a", "b"}[i%2]}
	}
	targets = append(targets, Target("apart"))
	targets[n].URL = "http://127.0.0.1:2/v1"
	Must(t, s.ServeTargets(t.Context(), targets, time.Now().Add(-time.Hour)))
	for _, target := range targets {
		Leak(t, s, target, time.Now().Add(-time.Minute))
	}
	return targets
}
