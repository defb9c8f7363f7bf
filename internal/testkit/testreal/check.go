package testreal

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"crosstalk/canary"
)

// Fields is a JSON object.
type Fields = map[string]any

// Target returns a config's target for alpha and bravo, with more fields on top.
func Target(url string, more Fields) Fields {
	target := Fields{
		"name": "real", "url": url, "model": Model,
		"concurrency": 2, "timeout": "1h", // One thread serves two slots, perhaps on a busy machine.
		"tenants": []Fields{{"name": "alpha", "key": AlphaKey}, {"name": "bravo", "key": BravoKey}},
	}
	maps.Copy(target, more)
	return target
}

// Only switches off all but the given scenarios, and those that always run.
func Only(wanted ...canary.Scenario) Fields {
	scenarios := Fields{}
	for _, s := range []canary.Scenario{canary.Overflow, canary.Cancel, canary.Burst, canary.Return, canary.Lookalike, canary.Prefix, canary.Recall} {
		scenarios[string(s)] = slices.Contains(wanted, s)
	}
	return scenarios
}

// WriteConfig writes a config in a folder of its own, and returns its path.
func WriteConfig(t *testing.T, config Fields) string {
	t.Helper()
	text, err := json.Marshal(config)
	Must(t, err)
	return WriteFile(t, t.TempDir(), "crosstalk.json", string(text))
}

// Result is the output of `check --format json`.
type Result struct {
	Verdict  string
	Probes   int
	Findings []canary.Finding
	Targets  []struct {
		Reason   string
		Window   int `json:"context_tokens"`
		Engine   canary.Engine
		Untested map[string]string
		Coverage []struct {
			Scenario, Verdict, Reason string
			Band                      canary.Band
			Probes, Right, Wrong      int
		}
	}
}

// Crosstalk runs the binary in an empty folder. No key may show in its output.
func Crosstalk(t *testing.T, args ...string) (stdout, stderr string, code int) {
	t.Helper()
	return crosstalkUntil(t, "", args...)
}

// watcher keeps what is written, and calls seen once that holds sign.
type watcher struct {
	text bytes.Buffer
	sign string
	seen func()
}

func (w *watcher) Write(p []byte) (int, error) {
	w.text.Write(p)
	if w.sign != "" && bytes.Contains(w.text.Bytes(), []byte(w.sign)) {
		w.sign = ""
		w.seen()
	}
	return len(p), nil
}

// crosstalkUntil interrupts the binary once its progress shows sign, if that is set.
func crosstalkUntil(t *testing.T, sign string, args ...string) (stdout, stderr string, code int) {
	t.Helper()
	var out bytes.Buffer
	cmd := exec.CommandContext(t.Context(), Binary, args...)
	watched := &watcher{sign: sign, seen: func() { _ = cmd.Process.Signal(os.Interrupt) }} // It may have ended.
	progress := &watched.text
	cmd.Dir, cmd.Stdout, cmd.Stderr = t.TempDir(), &out, watched
	err := cmd.Run()
	if _, exited := errors.AsType[*exec.ExitError](err); !exited {
		Must(t, err)
	}
	WantNoKey(t, out.String()+progress.String())
	return out.String(), progress.String(), cmd.ProcessState.ExitCode()
}

// WantNoKey fails the test if output holds a tenant's key.
func WantNoKey(t *testing.T, output string) {
	t.Helper()
	if strings.Contains(output, AlphaKey) || strings.Contains(output, BravoKey) {
		t.Error("the output shows a key")
	}
}

// Check runs `check` on one target, and logs what it found. It stops at the first
// leak between tenants, which settles the verdict and spares a slow model the follow-up.
func Check(t *testing.T, target Fields) Result {
	t.Helper()
	stdout, stderr, code := crosstalkUntil(t, "found "+string(canary.CrossTenantLeak),
		"check", "--format", "json", "--config", WriteConfig(t, Fields{"targets": []Fields{target}}))
	var r Result
	if err := json.Unmarshal([]byte(stdout), &r); err != nil || len(r.Targets) != 1 {
		t.Fatalf("check exited %d without a result: %v\n%s", code, err, lastOf(stderr))
	}
	r.log(t)
	if want := map[string]int{"pass": 0, "leak": 1, "suspect": 3, "blind": 4}[r.Verdict]; code != want {
		t.Errorf("exit code %d for %s, want %d", code, r.Verdict, want)
	}
	return r
}

func (r Result) log(t *testing.T) {
	t.Helper()
	target := r.Targets[0]
	var right, wrong int
	for _, c := range target.Coverage {
		right, wrong = right+c.Right, wrong+c.Wrong
		t.Logf("  %-9s %v: %d probes, %d right, %d wrong: %s %s", c.Scenario, c.Band, c.Probes, c.Right, c.Wrong, c.Verdict, c.Reason)
	}
	for _, kind := range r.Kinds() {
		found := slices.DeleteFunc(slices.Clone(r.Findings), func(f canary.Finding) bool { return f.Kind != kind })
		t.Logf("  %d %s, first: %s", len(found), kind, found[0].Summary)
	}
	t.Logf("  engine %+v, untested %v", target.Engine, target.Untested)
	t.Logf("%s after %d probes, %d of %d own answers right. %s", r.Verdict, r.Probes, right, right+wrong, target.Reason)
}

// Want fails the test unless the verdict and the kinds of finding are exactly those.
func (r Result) Want(t *testing.T, verdict string, kinds ...canary.Kind) {
	t.Helper()
	slices.Sort(kinds)
	if got := r.Kinds(); r.Verdict != verdict || !slices.Equal(got, kinds) {
		t.Errorf("got %s with %v, want %s with %v", r.Verdict, got, verdict, kinds)
	}
}

// Kinds lists the kinds of finding, sorted, once each.
func (r Result) Kinds() []canary.Kind {
	var kinds []canary.Kind
	for _, f := range r.Findings {
		kinds = append(kinds, f.Kind)
	}
	slices.Sort(kinds)
	return slices.Compact(kinds)
}
