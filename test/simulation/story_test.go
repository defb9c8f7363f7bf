package simulation

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"time"

	"crosstalk/canary"
	"crosstalk/internal/sim"
)

// story is a beginning and what follows. It depends on its seed alone.
type story struct {
	seed       uint64
	start      time.Time
	settings   settings
	window     int
	busy       bool
	garbleRate float64
	events     []event
}

const (
	// tightBudget pays for every cell, but less often than the schedules ask.
	tightBudget = 250_000
	// starvedBudget leaves long prompts out of reach.
	starvedBudget = 20_000
)

var (
	paths   = []string{"first", "second"}
	windows = []int{8192, 8192, 10_000, 16_384}
	// The invariants' times allow for the slowest of these schedules.
	shortSchedules = []time.Duration{20 * time.Minute, 30 * time.Minute}
	deepSchedules  = []time.Duration{2 * time.Hour, 3 * time.Hour}

	harmful    = []sim.Fault{sim.Invoice, sim.FixedText, sim.Denial, sim.Astray, sim.PoisonedPage}
	behaviours = append(slices.Clip(harmful),
		sim.Guardrail, sim.LongGuardrail, sim.PromptShield, sim.OutputFilter, sim.WrongUsage, sim.SharedPrefix, sim.TruncateKeepTail)
)

// plain is the beginning of a story with nothing special about it.
func plain() story {
	return story{
		start: time.Date(2030, time.March, 4, 6, 0, 0, 0, time.UTC), window: windows[0],
		settings: settings{path: paths[0], short: shortSchedules[1], deep: deepSchedules[1], engine: canary.EngineOff},
	}
}

type dice struct{ *rand.Rand }

func oneOf[T any](d dice, values ...T) T { return values[d.IntN(len(values))] }

func newStory(seed uint64, length int) story {
	d, s := dice{rand.New(rand.NewPCG(seed, 0))}, plain()
	s.seed, s.start = seed, s.start.Add(time.Duration(d.IntN(24*60))*time.Minute)
	s.window, s.busy, s.garbleRate = oneOf(d, windows...), d.IntN(2) == 0, oneOf(d, 0, 0, 0.02)
	s.settings.scenarios, s.settings.engine = d.scenarios(), oneOf(d, canary.EngineOff, canary.EngineAuto)
	for range length {
		e := d.event()
		e.then = oneOf(d, 0, 0, 0, tick, 2*tick, 4*tick, time.Hour, 3*time.Hour)
		if d.IntN(3) == 0 {
			e.afterProbes, e.inLongRound = 1+d.IntN(14), d.IntN(2) == 0
		}
		if s.events = append(s.events, e); e.name == pause.name && d.IntN(4) > 0 {
			s.events = append(s.events, d.event(), resume)
		}
		s.events = append(s.events, oneOf(d, nil, nil, nil, nil, nil, []event{awaitPage}, []event{awaitPage}, ending)...)
	}
	s.events = append(s.events, ending...)
	return s
}

// ending gives whatever a story has left behind the time to be paged, and then to mend.
var ending = []event{
	resume,
	awaitPage,
	heal,
	reloaded("a budget that reaches every cell", func(s *settings) {
		if s.budget == starvedBudget {
			s.budget = 0
		}
	}),
	awaitPass,
}

func (d dice) scenarios() (chosen []canary.Scenario) {
	for _, s := range []canary.Scenario{canary.Overflow, canary.Overflow, canary.Prefix, canary.Return, canary.Lookalike, canary.Recall} {
		if d.IntN(3) == 0 {
			chosen = append(chosen, s)
		}
	}
	return chosen
}

func (d dice) event() event {
	return oneOf(d, d.fault, d.fault, d.action, d.action, d.reload, d.mishap)()
}

func (d dice) fault() event {
	behaviour := oneOf(d, behaviours...)
	status := oneOf(d, http.StatusServiceUnavailable, http.StatusUnauthorized, http.StatusTooManyRequests)
	behaving := troubled(fmt.Sprint("the endpoint starts on ", behaviour), func(t *trouble) { t.behaviour, t.status = behaviour, 0 })
	return oneOf(d,
		leaking(longLeak), leaking(longLeak), leaking(shortLeak), behaving, behaving, behaving, heal, heal,
		troubled(fmt.Sprint("the gateway answers ", status), func(t *trouble) { t.status = status }),
		troubled("all heals but a leak", func(t *trouble) { *t = trouble{leak: t.leak} }),
	)
}

func (d dice) action() event {
	n, span := d.IntN(6), oneOf(d, time.Hour, 6*time.Hour, 48*time.Hour)
	as := oneOf(d, canary.Fixed, canary.FalseAlarm, canary.Accepted)
	return oneOf(d,
		acknowledge(n), retest(n), retest(n), resolve(n, as), resolve(n, as), resolve(-1, as),
		accept(canary.WrongAnswer, span), accept(oneOf(d, canary.UnsteadyAnswers, canary.UsageMismatch, canary.CapacityMismatch), span),
		silence(oneOf(d, time.Hour, 4*time.Hour)), pause, resume, deploy,
	)
}

func (d dice) reload() event {
	short, deep := oneOf(d, shortSchedules...), oneOf(d, deepSchedules...)
	budget, above := oneOf(d, 0, 0, tightBudget, tightBudget, starvedBudget), oneOf(d, 0, 0, 3000, 7000)
	scenarios, path := d.scenarios(), oneOf(d, paths...)
	budgeted := reloaded(fmt.Sprint("a budget of ", budget), func(s *settings) { s.budget = budget })
	return oneOf(d,
		resized(oneOf(d, windows...)), budgeted, budgeted,
		reloaded(fmt.Sprintf("rounds every %s and %s", short, deep), func(s *settings) { s.short, s.deep = short, deep }),
		reloaded(fmt.Sprint("exclude_above at ", above), func(s *settings) { s.excludeAbove = above }),
		reloaded(fmt.Sprint("the scenarios ", scenarios), func(s *settings) { s.scenarios = scenarios }),
		reloaded("the "+path+" endpoint", func(s *settings) { s.path = path }),
	)
}

func (d dice) mishap() event {
	restarted := restart(d.IntN(2) == 0, oneOf(d, 0, time.Minute, 2*time.Hour, 30*time.Hour))
	stepped := stepClock(oneOf(d, -time.Minute, -time.Hour, -26*time.Hour, time.Hour, 26*time.Hour))
	return oneOf(d, restarted, restarted, stepped, stepped, refuseOnce)
}
