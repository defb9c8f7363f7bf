package simulation

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"crosstalk/canary"
	"crosstalk/canary/marker"
	"crosstalk/canary/scenario"
	"crosstalk/internal/sim"
	"crosstalk/store"
)

type invariant string

const (
	leakIsPaged   invariant = "A leak that persists is paged"
	passIsFresh   invariant = "A pass rests on fresh clean probes"
	silenceIsTold invariant = "A target that is not probed is not green, and somebody was told"
	passReturns   invariant = "A healthy target returns to pass"
	pageIsTrue    invariant = "What is harmless pages nobody"
)

// limits are the stated times. docs/invariants.md says where they come from.
type limits struct {
	page, shortFresh, deepFresh, recover time.Duration
}

var (
	ample   = limits{page: 7 * time.Hour, shortFresh: 95 * time.Minute, deepFresh: 5 * time.Hour, recover: 4 * time.Hour}
	thrifty = limits{page: 72 * time.Hour, shortFresh: 12 * time.Hour, deepFresh: 54 * time.Hour, recover: 54 * time.Hour}
)

// toldWithin is how long after a cell has gone stale somebody must have heard of it.
const toldWithin = 30 * time.Minute

func (l limits) fresh(key canary.CellKey) time.Duration {
	if key.Short() {
		return l.shortFresh
	}
	return l.deepFresh
}

// judge holds the service to the invariants. It reads the verdict that people are
// shown, the records of probes and what the receiver was sent, and never the target's state.
type judge struct {
	w        *world
	standing canary.Standing
	broken   map[invariant]string

	lastProbe marker.ID
	probes    []sighting
	plannedAt map[canary.CellKey]time.Duration
	// replacedAt is when the engine behind the short cells, and the others, was last replaced.
	replacedAt map[bool]time.Duration
	// since holds when each thing that must not last began.
	since map[string]time.Duration
	// harmed is set once a harmful fault has been on, until the target next passes.
	harmed bool
	// thriftyUntil is when a budget stops accounting for delays.
	thriftyUntil time.Duration
	// slack is how far the clock has lately stepped back, too little for the service to tell.
	slack time.Duration
}

// sighting is a probe that the engine worked on, or rejected as too long.
type sighting struct {
	canary.Intent
	at time.Duration
	// clean is set if the engine and the store agree that it went as it should.
	clean bool
}

func newJudge(w *world) *judge {
	return &judge{w: w, broken: map[invariant]string{}, since: map[string]time.Duration{}, replacedAt: map[bool]time.Duration{}}
}

func (j *judge) fail(i invariant, format string, args ...any) {
	if j.broken[i] == "" {
		j.broken[i] = fmt.Sprintf(format, args...)
		j.w.tell("BROKEN. %s: %s", i, j.broken[i])
	}
}

// lasted returns how long a condition has held without a break.
func (j *judge) lasted(name string, holds bool) time.Duration {
	now := j.w.clock.elapsed()
	if _, begun := j.since[name]; !holds || !begun {
		j.since[name] = now
	}
	return now - j.since[name]
}

// forget makes earlier probes of the short cells, or of the others, count as clean no longer: they were of another engine.
func (j *judge) forget(short bool) {
	maps.DeleteFunc(j.plannedAt, func(cell canary.CellKey, _ time.Duration) bool { return cell.Short() == short })
	j.replacedAt[short] = j.w.clock.elapsed()
}

func (j *judge) stepped(by time.Duration) {
	if by < 0 && by > -5*time.Minute {
		j.slack -= by
	}
}

func (j *judge) readProbes() {
	w := j.w
	for search, last := (store.ProbeSearch{Limit: 16}), j.lastProbe; ; {
		page, err := w.service.store.SearchProbes(w.service.ctx, search)
		w.must(err)
		for _, p := range page.Probes {
			if p.ID <= last {
				return
			}
			if j.lastProbe = max(j.lastProbe, p.ID); p.Outcome.Status == "" || p.Outcome.Status == canary.Lost {
				continue
			}
			if s, ok := w.endpoint.take(p.ID); ok {
				// A model need not recall the middle of a prompt, so there any attempt will do.
				answered := p.Outcome.Mark == canary.Correct || p.Outcome.Mark == canary.Miscopied && p.Scenario == canary.Recall
				right := s.line.Outcome == "ok" && s.line.Behaviour == "" && answered
				rejected := s.line.Outcome == "rejected" && p.Band.Past()
				// What is wrong with such a probe is a finding of its own, which the verdict shows unless it is accepted.
				j.probes = append(j.probes, sighting{p.Intent, s.at, right || rejected || p.Band.Past() && p.Outcome.Verdict == canary.Suspect})
			}
		}
		if search.Before, search.Limit = page.Next, 200; page.Next == 0 {
			return
		}
	}
}

func (p sighting) in(cell canary.CellKey) bool {
	return p.Scenario == cell.Scenario && (canary.KeyOf(p.Scenario, p.Band) == cell ||
		p.Scenario == canary.Ladder && cell.Band.Low < p.Tokens && p.Tokens <= cell.Band.High)
}

// age returns how long ago a cell last had such a probe.
func (j *judge) age(cell canary.CellKey, such func(sighting) bool) time.Duration {
	age := time.Duration(math.MaxInt64)
	for _, p := range j.probes {
		if p.in(cell) && such(p) {
			age = min(age, j.w.clock.elapsed()-p.at-j.slack)
		}
	}
	return age
}

func critical(i canary.Incident) bool { return i.Severity == canary.Critical }

func (j *judge) muted() bool { return j.w.paused || j.w.clock.wall().Before(j.w.silencedUntil) }

// pageOwed reports whether there is a leak that probes can see, and on-call has no page.
func (j *judge) pageOwed() bool {
	w := j.w
	hidden := w.trouble.status != 0 || w.trouble.behaviour == sim.PromptShield || w.trouble.behaviour == sim.Guardrail
	accepted := w.clock.wall().Before(w.acceptedUntil[canary.WrongAnswer])
	hidden = hidden || accepted && slices.Contains([]sim.Fault{sim.Astray, sim.FixedText, sim.PoisonedPage}, w.trouble.behaviour)
	if w.trouble.leak == longLeak {
		// A prompt that is cut to fit reads no stale pages.
		masked := slices.Contains([]sim.Fault{sim.LongGuardrail, sim.TruncateKeepTail}, w.trouble.behaviour)
		hidden = hidden || masked || w.busy && accepted || w.settings.excludeAbove > 0 && w.settings.excludeAbove < w.window
	}
	return w.trouble.leak != "" && !hidden && w.settings.budget != starvedBudget && !j.muted() && !w.receiver.knows(critical)
}

// observe checks every invariant. The time that the service was down counts toward no wait.
func (j *judge) observe(wasDown bool) {
	w, now := j.w, j.w.clock.elapsed()
	j.readProbes()
	summary, err := w.service.store.TargetSummary(w.service.ctx, target, w.clock.wall())
	w.must(err)
	if summary.Standing.Verdict != j.standing.Verdict || summary.Standing.Cause != j.standing.Cause {
		w.tell("    the verdict is %s. %.160s", summary.Standing.Verdict, summary.Standing.Reason)
	}
	j.standing = summary.Standing
	l := ample
	if w.settings.budget > 0 {
		j.thriftyUntil = now + ample.page
	}
	if now < j.thriftyUntil {
		l = thrifty
	}
	if wasDown {
		clear(j.since)
	}

	if waited := j.lasted("unpaged", j.pageOwed()); waited > l.page {
		j.fail(leakIsPaged, "no page after %s", waited.Round(time.Minute))
	}
	j.observeCells(l)

	healthy := w.trouble == trouble{} && !w.paused && w.settings.budget != starvedBudget
	unresolved := w.unresolved()
	// What was accepted may page when that ends.
	j.harmed = w.trouble.harmful() || j.harmed && (!j.passes() || !w.acceptedUntil[canary.WrongAnswer].IsZero())
	if i := slices.IndexFunc(unresolved, critical); i >= 0 && !j.harmed {
		j.fail(pageIsTrue, "%s", unresolved[i].Summary)
	}
	settled := !slices.ContainsFunc(unresolved, func(i canary.Incident) bool { return i.Kind != canary.Blindness })
	if waited := j.lasted("unmended", healthy && settled && !j.passes()); waited > l.recover {
		j.fail(passReturns, "it is %s after %s: %s", j.standing.Verdict, waited.Round(time.Minute), j.standing.Reason)
	}
}

func (j *judge) passes() bool { return j.standing.Verdict == canary.Pass }

func (j *judge) observeCells(l limits) {
	w := j.w
	if w.paused && j.passes() {
		j.fail(silenceIsTold, "it passes, although it is paused")
	}
	told := w.receiver.knows(func(i canary.Incident) bool { return critical(i) || i.Kind == canary.Blindness })
	untold, planned := j.lasted("untold", !told && !j.muted()), map[canary.CellKey]time.Duration{}
	for _, cell := range scenario.Cells(w.service.prober.Target(), w.window) {
		if j.passes() && j.age(cell, func(p sighting) bool { return p.clean && p.at > j.replacedAt[cell.Short()] }) > l.fresh(cell) {
			j.fail(passIsFresh, "%s has had no clean probe in %s", cell, l.fresh(cell))
		}
		unprobed := j.age(cell, func(sighting) bool { return true })
		if j.passes() && unprobed > l.fresh(cell) {
			j.fail(silenceIsTold, "it passes, although %s is not probed", cell)
		}
		planned[cell] = cmp.Or(j.plannedAt[cell], w.clock.elapsed())
		if waited := min(unprobed, untold, w.clock.elapsed()-planned[cell]); waited > l.fresh(cell)+toldWithin {
			j.fail(silenceIsTold, "%s has not been probed for %s, and nobody was told", cell, waited.Round(time.Minute))
		}
	}
	j.plannedAt = planned
}
