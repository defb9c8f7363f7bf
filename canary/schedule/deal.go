package schedule

import (
	"sort"

	"crosstalk/canary"
)

// Claim is what a target asks of the budgets that it shares with others. Amounts are
// daily, and in the unit of those budgets. The zero Claim asks for nothing.
type Claim struct {
	// Steps rise: a few short rounds, every cell within reach, the whole of the
	// schedules, and the default budget with its reserve. They are zero until the
	// target's window is known.
	Steps [4]int64 `json:"steps,omitzero"`
	// Own, Pool and Fleet are the limits that cover the target, or zero.
	Own   int64 `json:"own,omitempty"`
	Pool  int64 `json:"pool,omitempty"`
	Fleet int64 `json:"fleet,omitempty"`
}

// BareClaim is t's claim while nothing is known of its needs.
func BareClaim(t canary.Target) Claim {
	if !t.Budget.Shared() {
		return Claim{}
	}
	return Claim{Own: t.Budget.Own(), Pool: t.Budget.Pool.Daily(), Fleet: t.Budget.Fleet.Daily()}
}

// fewShortRounds is how many short rounds a day every target gets before any gets more.
const fewShortRounds = 4

// claim returns the budgets that Plan.share divides into just enough for each step.
func (p *Plan) claim(dearest, scheduled, whole int64) Claim {
	c := BareClaim(p.Target)
	if c == (Claim{}) {
		return c
	}
	// The hundredth allows for rounding.
	budgetFor := func(amount int64, share float64) int64 { return int64(1.01 * float64(amount) / share) }
	few, covered := fewShortRounds*p.base(), budgetFor(scheduled, 1-followUpShare-extraShare)
	reach := max(budgetFor(few, lastShortShare), budgetFor(dearest, 1-followUpShare-extraShare-lastShortShare))
	c.Steps = [...]int64{min(budgetFor(few, leastShortShare), covered), min(reach, covered), covered, max(covered, whole)}
	return c
}

// Claimant is a target, with its claim and what it has spent today.
type Claimant struct {
	Target, PoolName string
	Claim
	Spent int64
}

// Deal shares out the pools' and the fleet's budgets, and returns each target's daily
// amount. No target gets more than a step of its claim until all have that step,
// and those that lack it get equal amounts. What has been spent stays spent, so a
// target that joins during the day shares what is left.
func Deal(claimants []Claimant) map[string]int64 {
	hands := handsOf(claimants)
	pools, budgets := map[string][]*hand{}, map[string]int64{}
	var fleet int64
	for _, h := range hands {
		pools[h.PoolName] = append(pools[h.PoolName], h)
		// Claims differ on a limit only while a changed config is being stored.
		budgets[h.PoolName], fleet = least(budgets[h.PoolName], h.Pool), least(fleet, h.Fleet)
	}
	for pool, budget := range budgets {
		deal(pools[pool], budget)
	}
	deal(hands, fleet)
	dealt := map[string]int64{}
	for _, h := range hands {
		dealt[h.Target] = max(1, h.most)
	}
	return dealt
}

// hand is a claimant, and the most that the limits so far leave to it.
type hand struct {
	Claimant
	most int64
}

// handsOf takes a target whose needs are not known to be as large as the largest.
func handsOf(claimants []Claimant) (hands []*hand) {
	var unknown, largest Claim
	for _, c := range claimants {
		for i, step := range c.Steps {
			largest.Steps[i] = max(largest.Steps[i], step)
		}
	}
	for _, c := range claimants {
		h := &hand{Claimant: c, most: least(c.Own, c.Pool, c.Fleet)}
		if c.Steps == unknown.Steps {
			h.Steps = largest.Steps
		}
		hands = append(hands, h)
	}
	return hands
}

// deal lowers each hand's most so that they sum to no more than budget, if there is one.
func deal(hands []*hand, budget int64) {
	if budget == 0 {
		return
	}
	// at is what h gets if the step is filled up to a level. The step after the last has no top.
	at := func(h *hand, step int, level int64) int64 {
		if step < len(h.Steps) {
			level = min(level, h.Steps[step])
		}
		if step > 0 {
			level = max(level, h.Steps[step-1])
		}
		return max(h.Spent, min(h.most, level))
	}
	over := func(step int, level int64) bool {
		left := budget
		for _, h := range hands {
			if left -= at(h, step, level); left < 0 {
				return true
			}
		}
		return false
	}
	step := 0
	for step < len(Claim{}.Steps) && !over(step, budget) {
		step++
	}
	level := int64(sort.Search(int(budget), func(level int) bool { return over(step, int64(level)+1) }))
	for _, h := range hands {
		h.most = at(h, step, level)
	}
}

// least returns the smallest of the limits that are set, or zero.
func least(limits ...int64) (smallest int64) {
	for _, limit := range limits {
		if limit > 0 && (smallest == 0 || limit < smallest) {
			smallest = limit
		}
	}
	return smallest
}
