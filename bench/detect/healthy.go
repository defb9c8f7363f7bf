package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"

	"crosstalk/canary"
	"crosstalk/canary/marker"
	"crosstalk/canary/prompt"
	"crosstalk/internal/base/keys"
	"crosstalk/internal/sim"
	"crosstalk/internal/testkit/testbed"
)

// healthyReplies scans replies of a model that often miscopies, refuses and
// invents. A fifth answer listeners. It counts any foreign marker that the key
// accepts, which is stricter than the product: that also requires the marker to
// have been sent.
func (b bench) healthyReplies(ctx context.Context) error {
	engine, err := sim.New(sim.Config{
		Window: 4096, Seed: 1, PrefillRate: sim.Instant, DecodeRate: sim.Instant,
		MiscopyRate: 0.3, InventRate: 0.3, RefuseRate: 0.1, FumbleRate: 0.05,
	})
	if err != nil {
		return err
	}
	key := marker.NewKey(keys.New())
	recent := marker.NewRecent(key, 4096)
	var exact, leaks, fragments, decoys, listeners, heard, heardDecoys int
	for id := marker.ID(1); id <= marker.ID(b.replies); id++ {
		spec := prompt.Spec{Version: prompt.Latest, Seed: uint64(id), Bytes: 600, Marker: key.Spell(id)}
		if id%5 == 0 {
			spec.Form, spec.Marker = prompt.Listener, ""
		}
		var own []marker.ID
		if spec.HasMarker() {
			recent.Add(id)
			own = append(own, id)
		}
		text, err := answer(ctx, engine, spec)
		if err != nil {
			return err
		}
		for _, sighting := range key.Scan(text) {
			if slices.Contains(own, sighting.ID) {
				exact++
			} else {
				leaks++
			}
		}
		parts := recent.Scan(text, own...)
		fragments, decoys = fragments+len(parts)-count(parts, decoy), decoys+count(parts, decoy)
		if spec.Form == prompt.Listener {
			matches := recent.Hear(text)
			listeners++
			heard, heardDecoys = heard+len(matches)-count(matches, decoy), heardDecoys+count(matches, decoy)
		}
	}
	fmt.Printf("\n%d healthy replies, of which %d gave their own marker exactly: %d leaks, %d fragments, %d decoy hits. "+
		"In the %d that answered listeners, %d markers and %d decoys were heard.\n",
		b.replies, exact, leaks, fragments, decoys, listeners, heard, heardDecoys)
	return nil
}

func decoy(f marker.Fragment) bool { return f.Decoy }

// answer asks the simulator directly, without a socket.
func answer(ctx context.Context, engine http.Handler, spec prompt.Spec) (string, error) {
	text, err := io.ReadAll(spec.Reader())
	if err != nil {
		return "", err
	}
	body := fmt.Appendf(nil, `{"model":"sim","max_tokens":96,"messages":[{"role":"user","content":%q}]}`, text)
	request := httptest.NewRequestWithContext(ctx, http.MethodPost, "/v1/chat/completions", bytes.NewReader(body))
	request.Header.Set("Authorization", "Bearer tenant")
	request.Header.Set("Content-Type", "application/json")
	recorder := httptest.NewRecorder()
	engine.ServeHTTP(recorder, request)
	var reply struct {
		Choices []struct{ Message struct{ Content string } }
	}
	if err := json.Unmarshal(recorder.Body.Bytes(), &reply); err != nil || len(reply.Choices) == 0 {
		return "", fmt.Errorf("the simulator answered HTTP %d", recorder.Code)
	}
	return reply.Choices[0].Message.Content, nil
}

// month serves a healthy million-token target on the default schedules.
func (b bench) month(ctx context.Context) error {
	return serveHealthy(ctx, sim.Config{FumbleRate: 0.05}, b.days, "at a 5% fumble rate")
}

// yearWindow keeps a year affordable.
const yearWindow = 16384

// year serves one target throughout, so that evidence carries over.
func (b bench) year(ctx context.Context) error {
	return serveHealthy(ctx, sim.Config{Window: yearWindow, GarbleRate: 0.05, AstrayRate: 0.001}, b.yearDays,
		fmt.Sprintf("on a window of %d tokens, of a model that miscopies 5%% of answers and goes astray once in 1,000", yearWindow))
}

func serveHealthy(ctx context.Context, cfg sim.Config, days int, what string) error {
	cfg.Seed, cfg.PrefillRate, cfg.DecodeRate = 1, sim.Instant, sim.Instant
	return withBed(ctx, cfg, testbed.Options{}, func(bed *testbed.Bed, _ *sim.Server) error {
		var probes, wrong, steps, findings int
		for range days {
			if err := bed.Serve(ctx, day, tick); err != nil {
				return err
			}
			bed.Skip(tick)
			seen := bed.Take()
			probes, findings = probes+len(seen.Probes), findings+len(seen.Findings)
			wrong += count(seen.Probes, notRight)
			steps += count(seen.Rounds, func(r canary.Round) bool { return r.Kind == canary.FollowUpRound })
		}
		opened, err := incidents(ctx, bed)
		fmt.Printf("\n%d days %s: %d probes, %d answers that were not right, %d follow-up steps, %d findings, %d critical incidents and %d others. By kind: %s.\n",
			days, what, probes, wrong, steps, findings, count(opened, critical), len(opened)-count(opened, critical),
			tallies(each(opened, func(i canary.Incident) string { return "`" + string(i.Kind) + "`" })))
		return err
	})
}

func notRight(p canary.Probe) bool { return p.Outcome.Answer != "" && p.Outcome.Answer != canary.Right }
