package main

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"crosstalk/canary"
	"crosstalk/internal/sim"
	"crosstalk/internal/testkit/teststore"
)

// interruptedCheck runs a check, and interrupts it two requests after its progress
// has said due.
func interruptedCheck(t *testing.T, cfg sim.Config, format, due string) (code int, stdout string) {
	t.Helper()
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	var out, errs output
	var since atomic.Int32
	engine, _ := simulator(t, cfg)
	url := serveHandler(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(errs.String(), due) && since.Add(1) == 2 {
			interrupt()
		}
		engine.ServeHTTP(w, r)
	}))
	path := writeConfig(t, embedded(t), url, "")
	code = status(run(ctx, []string{"check", "--config", path, "--format", format}, &out, &errs), &errs)
	wantAll(t, errs.String(), "was interrupted")
	return code, out.String()
}

func TestInterruptedCheckShowsWhatItDidAndNeverPasses(t *testing.T) {
	t.Parallel()
	code, stdout := interruptedCheck(t, sim.Config{}, "text", "prod: cancel")
	wantAll(t, stdout, "SCENARIO", "2 of 2", "Cut short.", "Not probed yet.", "BLIND", "did not finish")
	if wantNone(t, stdout, "PASS", "no cached tokens"); code != couldNotRun {
		t.Errorf("exit %d, want 2", code)
	}

	code, stdout = interruptedCheck(t, sim.Config{}, "json", "prod: cancel")
	var result jsonResult
	teststore.Must(t, json.Unmarshal([]byte(stdout), &result))
	halfDone := func(row cellRow) bool {
		return row.Scenario == canary.Cancel && row.Probes > 0 && row.Verdict == canary.Blind
	}
	if code != couldNotRun || result.Verdict != canary.Blind || !slices.ContainsFunc(result.Targets[0].Coverage, halfDone) {
		t.Errorf("exit %d, want 2, with the check and its half-done scenario blind:\n%s", code, stdout)
	}
}

func TestInterruptedCheckExitsWithTheLeakItFound(t *testing.T) {
	t.Parallel()
	code, stdout := interruptedCheck(t, sim.Config{Mode: sim.Copy, Faults: []sim.Fault{sim.Cloudflare}}, "text", "_leak")
	if wantAll(t, stdout, "LEAK", "Findings"); code != 1 {
		t.Errorf("exit %d, want 1", code)
	}
}
