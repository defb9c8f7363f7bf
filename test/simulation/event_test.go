package simulation

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"crosstalk/canary"
	"crosstalk/store"
)

// event is one thing that happens in a story.
type event struct {
	name string
	do   func(*world)
	// afterProbes, if set, makes it strike as that probe arrives, in mid-round.
	afterProbes int
	// inLongRound leaves the probes of short rounds out of that count.
	inLongRound bool
	// then is the time until the next event.
	then time.Duration
}

const person = "on-call"

func troubled(name string, change func(*trouble)) event {
	return event{name: name, do: func(w *world) {
		change(&w.trouble)
		w.judge.harmed = w.judge.harmed || w.trouble.harmful()
		w.endpoint.set(w.trouble)
	}}
}

func leaking(l leak) event {
	return troubled("a leak begins: "+string(l), func(t *trouble) { t.leak = l })
}

var heal = troubled("the endpoint heals", func(t *trouble) { *t = trouble{} })

var refuseOnce = event{name: "one reply asks for a day's wait", do: func(w *world) { w.endpoint.refuseOnce() }}

func reloaded(name string, change func(*settings)) event {
	return event{name: "reload with " + name, do: func(w *world) {
		before := w.settings
		if change(&w.settings); w.settings.path != before.path {
			w.judge.forget(true)
			w.judge.forget(false)
		}
		w.reload()
	}}
}

func resized(window int) event {
	e := reloaded(fmt.Sprint("a new engine, and its window of ", window), func(s *settings) { s.declared = window })
	return event{name: e.name, do: func(w *world) {
		w.window = window
		w.must(w.endpoint.deploy(window))
		e.do(w)
	}}
}

var deploy = event{name: "a deploy", do: func(w *world) {
	w.must(w.endpoint.deploy(w.window))
	_, err := w.service.store.Deployed(w.service.ctx, target, w.clock.elapsed().String(), person, w.clock.wall())
	w.must(err)
	w.judge.forget(false)
}}

func (w *world) unresolved() []canary.Incident {
	incidents, err := w.service.store.Incidents(w.service.ctx, store.IncidentFilter{Unresolved: true})
	w.must(err)
	return incidents
}

// onIncident acts on the nth unresolved incident, counting round, or on all if n is negative.
func onIncident(name string, n int, act func(w *world, id int64) error) event {
	return event{name: name, do: func(w *world) {
		incidents := w.unresolved()
		if len(incidents) > 0 && n >= 0 {
			incidents = incidents[n%len(incidents):][:1]
		}
		for _, i := range incidents {
			w.tell("    that is incident %d, %s", i.ID, i.Kind)
			if err := act(w, i.ID); errors.Is(err, store.ErrInvalid) {
				w.tell("    refused: %v", err)
			} else {
				w.must(err)
			}
		}
	}}
}

func acknowledge(n int) event {
	return onIncident("acknowledge", n, func(w *world, id int64) error {
		return w.service.store.Acknowledge(w.service.ctx, id, person, w.clock.wall())
	})
}

func retest(n int) event {
	return onIncident("retest", n, func(w *world, id int64) error {
		return w.service.store.Retest(w.service.ctx, id, person, w.clock.wall())
	})
}

func resolve(n int, as canary.Resolution) event {
	return onIncident("resolve as "+string(as), n, func(w *world, id int64) error {
		return w.service.store.Resolve(w.service.ctx, id, person, as, "", w.clock.wall())
	})
}

func accept(kind canary.Kind, span time.Duration) event {
	return event{name: fmt.Sprintf("accept %s for %s", kind, span), do: func(w *world) {
		w.acceptedUntil[kind] = w.clock.wall().Add(span)
		a := store.Acceptance{Target: target, Kind: kind, Owner: person, Reason: "known", Until: w.acceptedUntil[kind]}
		w.must(w.service.store.Accept(w.service.ctx, a, person, w.clock.wall()))
	}}
}

func silence(span time.Duration) event {
	return event{name: fmt.Sprint("silence for ", span), do: func(w *world) {
		m := store.Silence{Target: target, Until: w.clock.wall().Add(span), Author: person, Reason: "maintenance"}
		w.silencedUntil = slices.MaxFunc([]time.Time{w.silencedUntil, m.Until}, time.Time.Compare)
		_, err := w.service.store.AddSilence(w.service.ctx, m, w.clock.wall())
		w.must(err)
	}}
}

func setPaused(name string, paused bool) event {
	return event{name: name, do: func(w *world) {
		w.paused = paused
		w.must(w.service.store.SetPaused(w.service.ctx, target, paused, person, "", w.clock.wall()))
	}}
}

var pause, resume = setPaused("pause", true), setPaused("resume", false)

// stepClock also does the chores of the seconds around the step, which is when a server notices it.
func stepClock(by time.Duration) event {
	return event{name: fmt.Sprint("the clock steps by ", by), do: func(w *world) {
		for _, d := range []time.Duration{0, by, 0} {
			w.clock.step(d)
			w.must(w.service.store.HandOutSlots(w.service.ctx, w.clock.wall()))
			w.clock.pass(7 * time.Second)
		}
		w.judge.stepped(by)
	}}
}

func restart(killed bool, downFor time.Duration) event {
	return event{name: fmt.Sprintf("stop for %s, killed: %t", downFor, killed), do: func(w *world) {
		if w.downFor = downFor; killed {
			w.downFor += 2 * store.Lease // Nothing would end a wait for the permits that it held.
			w.must(w.service.kill())
		}
		w.service.stop()
	}}
}

// awaitPage serves until no page is owed, or an invariant is broken.
var awaitPage = event{name: "wait for a page, if one is owed", do: func(w *world) {
	w.serve(2*thrifty.page, func() bool { return !w.judge.pageOwed() || len(w.judge.broken) > 0 })
}}

// awaitPass resolves what only a person can, until the target passes. Warnings must clear by themselves.
var awaitPass = event{name: "resolve critical incidents until it passes", do: func(w *world) {
	w.serve(2*thrifty.recover, func() bool {
		for _, i := range slices.DeleteFunc(w.unresolved(), func(i canary.Incident) bool { return !critical(i) }) {
			w.must(w.service.store.Resolve(w.service.ctx, i.ID, person, canary.Fixed, "", w.clock.wall()))
		}
		return w.judge.passes() || len(w.judge.broken) > 0
	})
	if !w.judge.passes() && len(w.judge.broken) == 0 {
		w.judge.fail(passReturns, "an incident does not stay away: %s", w.judge.standing.Reason)
	}
}}
