package schedule

import (
	"cmp"
	"slices"
	"time"

	"crosstalk/canary"
	"crosstalk/canary/scenario"
)

// Plan is what a target's schedules will send, and how its budget is shared.
// Amounts are in the budget's own unit; see canary.Budget.Amount.
type Plan struct {
	Target canary.Target
	Window int
	// Lines has one entry for each schedule, the short one first.
	Lines []Line
	// Cells lists what a pass needs, and how often each is covered.
	Cells []canary.Cell
	// Daily is the budget, and Shares its division among the accounts.
	Daily  int64
	Shares map[canary.Account]int64
	// Paced is set if the budget is less than the schedules need.
	Paced bool
	// Claim is what the target asks of the budgets that it shares.
	Claim Claim
	// Ceiling is the longest rung that a paced budget can pay for.
	Ceiling int

	// costs holds the most that each deep cell adds to a round, and rooms the
	// most that it needs to have free.
	costs, rooms map[canary.CellKey]int64
	// trial is the cost of one follow-up trial of the longest prompt.
	trial int64
}

// Line is one schedule's part of a plan, on a healthy endpoint.
type Line struct {
	Entry
	Interval time.Duration
	// Deep lists the cells it covers besides the short ones.
	Deep []canary.CellKey
	// Probes and Cost are one round's, on average, later visits included.
	Probes int
	Cost   canary.Spend

	longestGap time.Duration
	busiestDay int
}

// PerDay is the mean number of rounds in a day.
func (l Line) PerDay() float64 { return float64(day) / float64(l.Interval) }

// ShortRate returns the tokens and the requests that short rounds need in a minute, on
// average, at the pace that the budget allows them.
func (p *Plan) ShortRate() (tokens, requests float64) {
	short := p.Lines[0]
	minutes := max(short.Interval, p.shortPace()).Minutes()
	return float64(short.Cost.Tokens) / minutes, float64(short.Probes*(1+p.Target.Application.RequestsAround())) / minutes
}

const (
	day = 24 * time.Hour
	// rehearsals is how many turns a cost is taken over, as the rungs shift.
	rehearsals = 8
	// roundSlack is the time that a short round is given to end.
	roundSlack = 2 * time.Minute
)

// NewPlan plans t for the window, allowance, engine and share in state.
func NewPlan(t canary.Target, state canary.State) (*Plan, error) {
	p := &Plan{Target: t, Window: state.Window}
	cells := scenario.Cells(t, state.Window)
	for _, entry := range Timetable(t) {
		slots, err := Parse(entry.Spec)
		if err != nil {
			return nil, err
		}
		line := Line{Entry: entry, Interval: slots.Interval(), longestGap: slots.LongestGap(), busiestDay: slots.BusiestDay()}
		line.Deep = slices.DeleteFunc(slices.Clone(cells), func(k canary.CellKey) bool { return !entry.covers(t, k) })
		for turn := range rehearsals {
			e := scenario.Rehearse(t, state, line.Deep, turn, 0)
			line.Probes = e.Probes
			line.Cost = line.Cost.Plus(e.Cost.Plus(e.Visit.Times(float64(len(t.ReturnAfter)))).Times(1.0 / rehearsals))
		}
		p.Lines = append(p.Lines, line)
	}
	p.price(state, cells)
	longest := min(p.Window, cmp.Or(t.ExcludeAbove, p.Window))
	p.trial = max(1, p.amount(t.Budget.AtMost(longest, canary.TrialTokens(longest), 0)))
	p.share(state.Share)
	if p.Paced {
		p.Ceiling = p.longestAffordable(state)
		p.price(state, cells)
	}
	p.planCells(cells)
	return p, nil
}

// covers reports whether a deep cell is e's to cover.
func (e Entry) covers(t canary.Target, key canary.CellKey) bool {
	if key.Short() {
		return false
	}
	if t.Scenarios[key.Scenario].Schedule != "" {
		return e.Scenario == key.Scenario
	}
	return e.Kind == canary.DeepRound
}

// price works out what each deep cell adds to a round.
func (p *Plan) price(state canary.State, cells []canary.CellKey) {
	p.costs, p.rooms = map[canary.CellKey]int64{}, map[canary.CellKey]int64{}
	amount := p.Target.Budget.Amount
	for turn := range rehearsals {
		base := scenario.Rehearse(p.Target, state, nil, turn, p.Ceiling)
		for _, key := range cells {
			if key.Short() {
				continue
			}
			e := scenario.Rehearse(p.Target, state, []canary.CellKey{key}, turn, p.Ceiling)
			cost := amount(e.Cost.Minus(base.Cost))
			p.costs[key] = max(p.costs[key], cost)
			p.rooms[key] = max(p.rooms[key], cost+amount(e.Headroom))
		}
	}
}

// Line returns the plan of one schedule. Kinds that have none get the deep cells
// of all.
func (p *Plan) Line(kind canary.RoundKind, s canary.Scenario) Line {
	var all Line
	for _, line := range p.Lines {
		if line.Kind == kind && line.Scenario == s {
			return line
		}
		all.Deep = append(all.Deep, line.Deep...)
	}
	return all
}

// planCells says how often each cell is covered, and how old it may get.
func (p *Plan) planCells(keys []canary.CellKey) {
	cycles := p.deepCycles()
	for _, key := range keys {
		c := canary.Cell{Scenario: key.Scenario, Band: key.Band}
		if key.Short() {
			line := p.Lines[0]
			c.Every = max(line.Interval, p.shortPace())
			c.Within = max(line.longestGap, c.Every) + 2*c.Every + roundSlack
		} else {
			line := p.Lines[slices.IndexFunc(p.Lines, func(l Line) bool { return slices.Contains(l.Deep, key) })]
			c.Every = max(line.Interval, cycles[key])
			c.Within = max(line.longestGap, c.Every)*3/2 + p.Target.Timeout
			if p.Paced {
				c.Within += day / 2 // What is saved up is spent late in the day.
			}
		}
		if !p.reaches(key) {
			c.OutOfReach = "Out of the daily budget's reach: raise the budget, or leave it out with exclude_above or scenarios."
		}
		p.Cells = append(p.Cells, c)
	}
}
