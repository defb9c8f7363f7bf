package application_test

import (
	"context"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"

	"crosstalk/canary"
	"crosstalk/canary/scenario"
	"crosstalk/internal/app/round"
	"crosstalk/internal/base/config"
	"crosstalk/internal/testkit/teststore"
	"crosstalk/store"
)

var must = teststore.Must

// plain is the whole config of an application that is only asked. HOST stands for its address.
const plain = `
targets:
  - name: assistant
    api: http
    url: HOST/api/ask
    context_tokens: 4096
    remembers: true
    request:
      body: {question: "{{prompt}}"}
      answer: result.text
    tenants:
      - {name: alpha, credentials: {type: oauth2, token_url: "HOST/token", client_id: alpha, client_secret: secret-of-alpha}}
      - {name: bravo, credentials: {type: oauth2, token_url: "HOST/token", client_id: bravo, client_secret: secret-of-bravo}}
`

const withSteps = `
targets:
  - name: assistant
    api: http
    url: HOST/api/ask
    context_tokens: 512
    scenarios: {cancel: false, burst: false, return: false, lookalike: false, recall: false}
    request:
      body: {question: "{{prompt}}", conversation: "{{conversation}}"}
      answer: result.text
    setup:
      - {url: /api/conversations, keep: {conversation: id}}
      - {url: /api/documents, files: {file: "{{document}}"}, keep: {document_id: id}, ready_within: 1ms}
    fetch:
      - {url: "/api/documents/{{document_id}}"}
    cleanup:
      - {url: "/api/documents/{{document_id}}"}
      - {url: "/api/conversations/{{conversation}}"}
    tenants: [{name: alpha, key: token-of-alpha}, {name: bravo, key: token-of-bravo}]
`

// brief leaves plain with its ladder and its lookalikes.
var brief = strings.Replace(plain, "context_tokens: 4096", "context_tokens: 1024\n    scenarios: {cancel: false, burst: false, return: false, recall: false}", 1)

// check runs until its end, or its first leak between tenants.
func check(ctx context.Context, t *testing.T, text, url string) *round.Report {
	t.Helper()
	cfg, err := config.Parse("test.yaml", []byte(strings.ReplaceAll(text, "HOST", url)))
	must(t, err)
	prober, err := round.NewProber(cfg.Targets[0])
	must(t, err)
	defer prober.Close()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	report, err := round.New(round.Config{
		Store: teststore.Open(t, store.Config{DataDir: t.TempDir()}), DataDir: t.TempDir(), Seed: rand.NewPCG(1, 2).Uint64,
		Hooks: round.Hooks{Finding: func(f canary.Finding) {
			if f.Kind.Verdict() == canary.Leak {
				stop()
			}
		}},
	}).Check(ctx, prober, round.CheckOptions{})
	if ctx.Err() == nil {
		must(t, err)
	}
	return report
}

func want(t *testing.T, r *round.Report, verdict canary.Verdict, reason string) {
	t.Helper()
	if r.Verdict != verdict || !strings.Contains(r.Reason, reason) || verdict == canary.Pass && len(r.Findings) > 0 {
		t.Fatalf("%s (%s) with %d findings, want %s (%s)", r.Verdict, r.Reason, len(r.Findings), verdict, reason)
	}
}

func TestApplicationWithoutUsageOrWindowPassesAndSaysWhatIsUntested(t *testing.T) {
	t.Parallel()
	_, url := newApplication(t, habits{memory: true})
	r := check(t.Context(), t, plain, url)
	want(t, r, canary.Pass, "")
	for _, subject := range []string{"usage", "overflow", "capacity", "prefix", "conversation", "document", "burst", "cancel", "lookalike"} {
		if r.State.Untested[subject] == "" {
			t.Errorf("%s is not among the untested: %v", subject, slices.Sorted(maps.Keys(r.State.Untested)))
		}
	}
}

func TestOwnEarlierPromptsAreNoFindingOnlyWhereDeclared(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		habits
		config  string
		verdict canary.Verdict
		reason  string
	}{
		"undeclared":                      {habits{memory: true}, strings.Replace(brief, "remembers: true", "", 1), canary.Leak, "sent by tenant"},
		"answers to earlier prompts":      {habits{memory: true, distracted: true}, brief, canary.Pass, ""},
		"nothing but an earlier answer":   {habits{stuck: true}, brief, canary.Blind, "earlier prompts"},
		"a stranger's behind a dozen own": {habits{memory: true, sharedMemory: true}, plain, canary.Leak, "sent by tenant"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			_, url := newApplication(t, c.habits)
			r := check(t.Context(), t, c.config, url)
			want(t, r, c.verdict, c.reason)
			if c.verdict == canary.Leak && (r.Findings[0].Kind == canary.CrossTenantLeak) != c.sharedMemory {
				t.Errorf("the first finding is %s", r.Findings[0].Kind)
			}
			if remembered := func(p canary.Probe) bool { return p.Outcome.Mark == canary.Remembered }; c.distracted && !slices.ContainsFunc(r.Probes, remembered) {
				t.Error("no reply answered an earlier prompt")
			}
		})
	}
}

func TestStrangerIsKeptFromConversationsAndDocuments(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		habits
		verdict canary.Verdict
		reason  string
	}{
		"apart":                         {habits{}, canary.Pass, ""},
		"refused with 403":              {habits{denial: http.StatusForbidden}, canary.Pass, ""},
		"conversations open to all":     {habits{openConversations: true}, canary.Leak, "when it continued the other's conversation"},
		"one index for all":             {habits{sharedIndex: true}, canary.Leak, "only in the other's document"},
		"documents open to all":         {habits{openDocuments: true}, canary.Leak, "fetched the other's document with fetch step 1"},
		"the owner cannot retrieve":     {habits{noIndex: true, sharedIndex: true}, canary.Blind, "Even its owner could not get the document's marker"},
		"the stranger's try fails":      {habits{denial: http.StatusBadGateway}, canary.Blind, "HTTP 502"},
		"the stranger's try is limited": {habits{denial: http.StatusTooManyRequests}, canary.Blind, "HTTP 429"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			app, url := newApplication(t, c.habits)
			r := check(t.Context(), t, withSteps, url)
			want(t, r, c.verdict, c.reason)
			// A leak interrupts the check.
			if left, made := app.left(); left > 0 || made == 0 {
				t.Errorf("%d of %d things were left in the application", left, made)
			}
			if c.verdict != canary.Pass {
				return
			}
			if untested := r.State.Untested; untested["conversation"]+untested["document"] != "" {
				t.Errorf("untested: %v", untested)
			}
			deep := []canary.CellKey{{Scenario: canary.Conversation}, {Scenario: canary.Document}}
			planned := scenario.Rehearse(r.Target, *r.State, deep, 0, 0).Probes - scenario.Rehearse(r.Target, *r.State, nil, 0, 0).Probes
			sent := slices.DeleteFunc(r.Probes, func(p canary.Probe) bool { return p.Scenario.Info().Needs != canary.NeedsSetup })
			if planned-1 != len(sent) { // Deep rounds also have the listeners' control.
				t.Errorf("%d probes were planned, and %d sent", planned-1, len(sent))
			}
		})
	}
}

func TestInterruptInTheMiddleOfAQuestionStillCleansUp(t *testing.T) {
	t.Parallel()
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	app, url := newApplication(t, habits{onAsk: func(_, conversation string) {
		if conversation == "3" {
			interrupt()
		}
	}})
	check(ctx, t, withSteps, url)
	if left, made := app.left(); left > 0 || made != 3 {
		t.Errorf("%d of %d things were left in the application, want 0 of 3", left, made)
	}
}

func TestSetupMistakesNameTheirField(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ right, wrong, reason string }{
		{"answer: result.text", "answer: result.txt", "request.answer"},
		{"keep: {conversation: id}", "keep: {conversation: uid}", "Set-up step 1 gave no usable value"},
		{"url: /api/conversations,", "url: /conversations,", "Set-up step 1 failed (HTTP 404"},
	} {
		_, url := newApplication(t, habits{})
		want(t, check(t.Context(), t, strings.Replace(withSteps, c.right, c.wrong, 1), url), canary.Blind, c.reason)
	}
}
