package schedule

import (
	"math"
	"slices"
	"sort"
	"time"

	"crosstalk/canary"
)

// Spent is what each account has spent today.
type Spent = map[canary.Account]canary.Spend

// A declared budget keeps these shares back from the schedules, and gives short
// rounds at least leastShortShare of it when it cannot pay for everything.
const (
	followUpShare   = 0.10
	extraShare      = 0.05
	leastShortShare = 0.25
	// To bring the longest probe within reach, short rounds go down to this.
	lastShortShare = 0.10
)

func (p *Plan) amount(s canary.Spend) int64 { return p.Target.Budget.Amount(s) }

// base is the cost of a short round, which every scheduled round starts with.
func (p *Plan) base() int64 { return p.amount(p.Lines[0].Cost) }

// Needs is what the short and the deep schedules spend on their busiest day.
func (p *Plan) Needs() (short, deep int64) {
	for _, line := range p.Lines[1:] {
		deep += p.amount(line.Cost) * int64(line.busiestDay)
	}
	return p.base() * int64(p.Lines[0].busiestDay), deep
}

// share divides the budget among the accounts.
func (p *Plan) share(dealt canary.Spend) {
	budget := p.Target.Budget
	short, deep := p.Needs()
	whole := p.base() // A round of every deep cell, at its dearest.
	var dearest int64
	for key, cost := range p.costs {
		whole, dearest = whole+cost, max(dearest, p.rooms[key]+2*p.base())
	}
	p.Shares = map[canary.Account]int64{
		// A fifth more allows for retries, and one round more for the first day's.
		canary.ShortAccount:    short + short/5 + p.base(),
		canary.DeepAccount:     deep + deep/5 + whole,
		canary.FollowUpAccount: p.amount(budget.AtMost(p.Window, canary.FollowUpTokens(p.Window), 0)) + short/4,
		canary.ExtraAccount:    3 * whole,
	}
	for _, share := range p.Shares {
		p.Daily += share
	}
	if !budget.Declared() {
		return
	}

	p.Claim = p.claim(dearest, short+max(deep, whole), p.Daily)
	p.Daily = least(budget.Own(), budget.Pool.Daily(), budget.Fleet.Daily())
	if budget.Shared() {
		p.Daily = least(p.Daily, p.amount(dealt))
	}
	part := func(share float64) int64 { return int64(share * float64(p.Daily)) }
	scheduled := part(1 - followUpShare - extraShare)
	if deep = max(deep, whole); short+deep > scheduled {
		p.Paced = true
		// Follow-ups keep room for one trial of the longest prompt, if that leaves it within reach.
		if room := p.Daily - part(extraShare) - p.trial; room < scheduled && dearest <= room-part(lastShortShare) {
			scheduled = room
		}
		short = min(short, max(part(leastShortShare), scheduled-deep))
		if scheduled-short < dearest && dearest <= scheduled-part(lastShortShare) {
			short = scheduled - dearest
		}
		deep = scheduled - short
	}
	spare := p.Daily - short - deep
	extra := spare - spare*2/3
	if p.Paced {
		extra = part(extraShare)
	}
	p.Shares = map[canary.Account]int64{
		canary.ShortAccount: short, canary.DeepAccount: deep,
		canary.FollowUpAccount: spare - extra, canary.ExtraAccount: extra,
	}
}

// Today returns the plan with the shares that hold today, and notes them in state.
// A budget that is not declared follows the plan, but does not shrink within a day:
// what a larger plan has spent would leave nothing for the smaller one.
func (p *Plan) Today(state *canary.State, now time.Time) *Plan {
	if p.Target.Budget.Declared() {
		return p
	}
	today, date := *p, now.Unix()/int64(day.Seconds())
	today.Daily, today.Shares = 0, map[canary.Account]int64{}
	for account, share := range p.Shares {
		if state.Granted.Day >= date {
			share = max(share, state.Granted.Shares[account])
		}
		today.Daily, today.Shares[account] = today.Daily+share, share
	}
	state.Granted = canary.Granted{Day: date, Shares: today.Shares}
	return &today
}

// DaysToPage is how many new UTC days it may take to pay for the trials that prove
// a fault in the longest prompts, where no marker comes back. It reports false if
// no day's budget covers one.
func (p *Plan) DaysToPage() (int, bool) {
	today := p.Shares[canary.FollowUpAccount]
	if !p.Paced {
		today += p.Shares[canary.ExtraAccount]
	}
	lacking := canary.TrialsToPage - today/p.trial
	daily := (p.Daily - p.Shares[canary.ShortAccount]) / p.trial
	if lacking <= 0 || daily == 0 {
		return 0, lacking <= 0
	}
	return int((lacking + daily - 1) / daily), true
}

// left is what remains of the day's budget, whoever it is set aside for.
func (p *Plan) left(spent Spent) int64 {
	left := p.Daily
	for account, s := range spent {
		if account != canary.CheckAccount || p.Target.Budget.Declared() {
			left -= p.amount(s)
		}
	}
	return left
}

// Available is what an account may still spend today. No account can take what
// short rounds still need, and only follow-ups can take the deep rounds' share.
func (p *Plan) Available(account canary.Account, spent Spent) int64 {
	unspent := func(a canary.Account) int64 { return max(0, p.Shares[a]-p.amount(spent[a])) }
	left := p.left(spent)
	switch account {
	case canary.CheckAccount:
		if !p.Target.Budget.Declared() {
			return math.MaxInt64
		}
		return left
	case canary.ShortAccount:
		return left
	case canary.FollowUpAccount:
		return left - unspent(canary.ShortAccount)
	case canary.DeepAccount:
		return left - unspent(canary.ShortAccount) - unspent(canary.FollowUpAccount)
	default:
		return left - unspent(canary.ShortAccount) - unspent(canary.FollowUpAccount) - unspent(canary.DeepAccount)
	}
}

// AvailableToLocate is what may still go to repeating and locating a fault that is
// already known. Of a budget that is not declared that is the follow-ups' own share,
// so that a day of incidents leaves enough to probe, to prove and to retest.
func (p *Plan) AvailableToLocate(spent Spent) int64 {
	available := p.Available(canary.FollowUpAccount, spent)
	if p.Target.Budget.Declared() {
		return available
	}
	return min(available, p.Shares[canary.FollowUpAccount]-p.amount(spent[canary.FollowUpAccount]))
}

// saved is what a paced account has accrued by now and not spent. It accrues
// evenly over the UTC day, one interval ahead.
func (p *Plan) saved(account canary.Account, interval time.Duration, spent Spent, now time.Time) int64 {
	elapsed := now.Sub(now.UTC().Truncate(day))
	accrued := float64(p.Shares[account]) * min(1, float64(elapsed+interval)/float64(day))
	return int64(math.Ceil(accrued)) - p.amount(spent[account])
}

// shortPace is how often the short account can pay for a round.
func (p *Plan) shortPace() time.Duration {
	if !p.Paced {
		return 0
	}
	return time.Duration(float64(day) * min(1, float64(p.base())/float64(max(1, p.Shares[canary.ShortAccount])))).Round(time.Second)
}

// ShortDue reports whether a short round may run now. A paced budget skips slots
// evenly, so that it lasts the day. An empty budget does not skip: it lets the
// round find that it is blind.
func (p *Plan) ShortDue(spent Spent, now time.Time) bool {
	return !p.Paced || !p.reaches(p.Cells[0].Key()) ||
		p.saved(canary.ShortAccount, max(p.Lines[0].Interval, p.shortPace()), spent, now) >= p.base()*9/10
}

func (p *Plan) reaches(key canary.CellKey) bool {
	switch {
	case !p.Paced:
		return true
	case key.Short():
		return p.base() <= p.Shares[canary.ShortAccount]
	default:
		return p.rooms[key]+p.base() <= p.Shares[canary.DeepAccount]
	}
}

// longestAffordable is the longest prompt that a day's deep share can pay for.
func (p *Plan) longestAffordable(state canary.State) int {
	room, allowance := p.Shares[canary.DeepAccount]-2*p.base(), state.Allowance(p.Target)
	return max(1, sort.Search(p.Window, func(n int) bool { return p.amount(p.Target.Budget.AtMost(n+1, n+1, allowance)) > room }))
}

// Choose returns those of the wanted deep cells that a round can pay for now,
// taking the longest untried first. It stops at one that the rest of the day's
// savings will pay for, so that cheap cells cannot starve a dear one.
func (p *Plan) Choose(wanted []canary.CellKey, account canary.Account, state *canary.State, spent Spent, now time.Time) []canary.CellKey {
	today := p.Available(account, spent) - p.base()
	purse := today
	if p.Paced && account == canary.DeepAccount {
		today = min(today, p.saved(account, day, spent, now)-p.base())
		purse = min(today, p.saved(account, p.Lines[1].Interval, spent, now)-p.base())
	}
	wanted = slices.Clone(wanted)
	slices.SortStableFunc(wanted, func(a, b canary.CellKey) int {
		if order := state.Cell(a).TriedAt.Compare(state.Cell(b).TriedAt); order != 0 {
			return order
		}
		return urgency(a) - urgency(b)
	})
	var chosen []canary.CellKey
	first := purse // Probes past the window can go first, and cost nothing once rejected.
	for _, key := range wanted {
		switch cost, room := p.costs[key], p.rooms[key]; {
		case cost <= purse && room <= first:
			chosen, purse, today = append(chosen, key), purse-cost, today-cost
		case room <= today:
			return chosen
		}
	}
	return chosen
}

// urgency orders cells that have waited equally long: overflow first, where the
// worst known fault shows.
func urgency(key canary.CellKey) int {
	if key.Scenario == canary.Overflow {
		return 0
	}
	return 1
}

// deepCycles plays a paced budget forward, and returns the longest time that
// each deep cell goes without a turn.
func (p *Plan) deepCycles() map[canary.CellKey]time.Duration {
	cycles := map[canary.CellKey]time.Duration{}
	if !p.Paced {
		return cycles
	}
	_, need := p.Needs()
	all := p.Line("", "").Deep
	state := &canary.State{}
	for _, key := range all {
		state.Cells = append(state.Cells, canary.Cell{Scenario: key.Scenario, Band: key.Band})
	}
	const days = 40
	for d := range days {
		evening := reference.Add(time.Duration(d+1)*day - time.Second)
		for _, key := range p.Choose(all, canary.DeepAccount, state, nil, evening) {
			c := &state.Cells[slices.Index(all, key)]
			if !c.TriedAt.IsZero() {
				cycles[key] = max(cycles[key], evening.Sub(c.TriedAt))
			}
			c.TriedAt = evening
		}
	}
	// A share that pays for several whole rounds a day covers more often than daily.
	if rounds := float64(p.Shares[canary.DeepAccount]) / float64(max(1, need)) * float64(p.Lines[1].busiestDay); rounds >= 2 {
		for key := range cycles {
			cycles[key] = time.Duration(float64(day) / rounds).Round(time.Second)
		}
	}
	return cycles
}
