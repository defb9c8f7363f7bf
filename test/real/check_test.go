//go:build real

package real

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"crosstalk/canary"
)

type fields = map[string]any

// target returns a config's target for alpha and bravo, with more fields on top.
func target(url string, more fields) fields {
	target := fields{
		"name": "real", "url": url, "model": model,
		"concurrency": 2, "timeout": "1h", // One thread serves two slots, perhaps on a busy machine.
		"tenants": []fields{{"name": "alpha", "key": alphaKey}, {"name": "bravo", "key": bravoKey}},
	}
	maps.Copy(target, more)
	return target
}

// only switches off all but the given scenarios, and those that always run.
func only(wanted ...canary.Scenario) fields {
	scenarios := fields{}
	for _, s := range []canary.Scenario{canary.Overflow, canary.Cancel, canary.Burst, canary.Return, canary.Lookalike, canary.Prefix} {
		scenarios[string(s)] = slices.Contains(wanted, s)
	}
	return scenarios
}

// briefly returns the fields for cases in which length plays no part.
func briefly(wanted ...canary.Scenario) fields {
	return fields{"scenarios": only(wanted...), "exclude_above": 512, "reply_tokens": 48}
}

func writeConfig(t *testing.T, config fields) string {
	t.Helper()
	text, err := json.Marshal(config)
	must(t, err)
	return writeFile(t, t.TempDir(), "crosstalk.json", string(text))
}

// result is the output of `check --format json`.
type result struct {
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

// crosstalk runs the binary in an empty folder. No key may show in its output.
func crosstalk(t *testing.T, args ...string) (stdout, stderr string, code int) {
	t.Helper()
	var out, progress bytes.Buffer
	cmd := exec.CommandContext(t.Context(), binary, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = t.TempDir(), &out, &progress
	err := cmd.Run()
	if _, exited := errors.AsType[*exec.ExitError](err); !exited {
		must(t, err)
	}
	wantNoKey(t, out.String()+progress.String())
	return out.String(), progress.String(), cmd.ProcessState.ExitCode()
}

func wantNoKey(t *testing.T, output string) {
	t.Helper()
	if strings.Contains(output, alphaKey) || strings.Contains(output, bravoKey) {
		t.Error("the output shows a key")
	}
}

// check runs `check` on one target, and logs what it found.
func check(t *testing.T, target fields) result {
	t.Helper()
	stdout, stderr, code := crosstalk(t, "check", "--format", "json", "--config", writeConfig(t, fields{"targets": []fields{target}}))
	var r result
	if err := json.Unmarshal([]byte(stdout), &r); err != nil || len(r.Targets) != 1 {
		t.Fatalf("check exited %d without a result: %v\n%s", code, err, lastOf(stderr))
	}
	r.log(t)
	if want := map[string]int{"pass": 0, "leak": 1, "suspect": 3, "blind": 4}[r.Verdict]; code != want {
		t.Errorf("exit code %d for %s, want %d", code, r.Verdict, want)
	}
	return r
}

func (r result) log(t *testing.T) {
	t.Helper()
	target := r.Targets[0]
	var right, wrong int
	for _, c := range target.Coverage {
		right, wrong = right+c.Right, wrong+c.Wrong
		t.Logf("  %-9s %v: %d probes, %d right, %d wrong: %s %s", c.Scenario, c.Band, c.Probes, c.Right, c.Wrong, c.Verdict, c.Reason)
	}
	for _, f := range r.Findings {
		t.Logf("  %s: %s", f.Kind, f.Summary)
	}
	t.Logf("  engine %+v, untested %v", target.Engine, target.Untested)
	t.Logf("%s after %d probes, %d of %d own answers right. %s", r.Verdict, r.Probes, right, right+wrong, target.Reason)
}

// want fails the test unless the verdict and the kinds of finding are exactly those.
func (r result) want(t *testing.T, verdict string, kinds ...canary.Kind) {
	t.Helper()
	slices.Sort(kinds)
	if got := r.kinds(); r.Verdict != verdict || !slices.Equal(got, kinds) {
		t.Errorf("got %s with %v, want %s with %v", r.Verdict, got, verdict, kinds)
	}
}

func (r result) kinds() []canary.Kind {
	var kinds []canary.Kind
	for _, f := range r.Findings {
		kinds = append(kinds, f.Kind)
	}
	slices.Sort(kinds)
	return slices.Compact(kinds)
}
