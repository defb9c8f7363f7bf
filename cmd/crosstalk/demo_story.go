package main

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"crosstalk/canary"
	"crosstalk/internal/base/wait"
	"crosstalk/internal/sim"
	"crosstalk/store"
)

// demoStory breaks the simulator, and says what the service makes of that. It
// only reads the store: the service is told nothing.
type demoStory struct {
	con         *console
	store       *store.Store
	engine      *sim.Server
	url, simURL string

	start time.Time
	// told holds each incident as it was last seen.
	told map[int64]canary.Incident
	// leak is the latest conclusion of a leak.
	leak string
}

// tell goes on until ctx ends.
func (d *demoStory) tell(ctx context.Context, faultAfter time.Duration) {
	d.start, d.told = time.Now(), map[int64]canary.Incident{}
	await := func(done func() bool) bool {
		for range wait.Ticks(ctx, 200*time.Millisecond) {
			if d.announce(ctx); done() {
				return true
			}
		}
		return false
	}
	var verdict canary.Verdict
	judged := func() bool {
		if state, err := d.store.State(ctx, "demo"); err == nil {
			verdict = state.Standing(time.Now()).Verdict
		}
		// A kept data folder may hold an earlier run's leak.
		return verdict == canary.Pass || verdict == canary.Leak
	}

	if !await(judged) {
		return
	}
	if verdict == canary.Pass {
		d.say("Healthy: every length passes, up to the window and past it.")
	}
	if !await(func() bool { return time.Since(d.start) >= faultAfter }) {
		return
	}
	d.engine.SetFaults(sim.Cloudflare)
	d.say("Fault switched on: the prefill pool now holds 681,280 tokens. Every reply is still HTTP 200.")
	if !await(func() bool { return d.leak != "" }) {
		return
	}
	fmt.Fprintf(d.con.out, "\nTo mend the simulator and try Retest on the incident's page:\n\n    curl -X DELETE %s/sim/faults\n\nCtrl-C stops the demo.\n", d.simURL)
	await(func() bool { return false })
}

// announce tells of each incident that has opened or ended, and of a leak's conclusion.
func (d *demoStory) announce(ctx context.Context) {
	incidents, err := d.store.Incidents(ctx, store.IncidentFilter{Limit: 100})
	if err != nil {
		return // The next look catches up.
	}
	for _, now := range slices.Backward(incidents) {
		before, known := d.told[now.ID]
		if !known && !now.ResolvedAt.IsZero() && now.ResolvedAt.Before(d.start) {
			continue
		}
		d.told[now.ID] = now
		if !known {
			d.say("%s: %s. %s\n      %s/incidents/%d", strings.ToUpper(string(now.Kind.Verdict())), now.Kind, now.Summary, d.url, now.ID)
		}
		if now.Kind.Verdict() == canary.Leak && now.Conclusion != before.Conclusion && now.Conclusion != d.leak {
			d.leak = now.Conclusion
			d.say("%s", now.Conclusion)
		}
		if !now.ResolvedAt.IsZero() && before.ResolvedAt.IsZero() {
			d.say("Resolved: %s, as %s.", now.Kind, now.Resolution)
		}
	}
}

func (d *demoStory) say(format string, args ...any) {
	fmt.Fprintf(d.con.out, "%3.0fs  %s\n", time.Since(d.start).Seconds(), fmt.Sprintf(format, args...))
}
