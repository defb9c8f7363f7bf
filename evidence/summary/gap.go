package summary

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"crosstalk/canary"
	"crosstalk/canary/schedule"
	"crosstalk/evidence/ledger"
)

// Gap is a run of one schedule's slots that could not have seen a leak, all for
// one reason.
type Gap struct {
	// Schedule is short, deep or a scenario's name; empty for all of them.
	Schedule string `json:"schedule"`
	// From and To are the first and the last slot, or the ends of a stretch without any.
	From ledger.Time `json:"from"`
	To   ledger.Time `json:"to"`
	// Cause is a round's state, blind, or one of the causes below.
	Cause  string `json:"cause"`
	Reason string `json:"reason"`
	Slots  int    `json:"slots"`
	// Clean counts the clean probes of its rounds: a round is blind if any part of it is.
	Clean int `json:"clean_probes,omitempty"`
}

// The causes of a stretch without rounds.
const (
	Unserved   = "unserved"
	Unrecorded = "unrecorded"
	Expired    = "expired"
)

var causeReasons = map[string]string{
	Unserved:   "The target was not on a schedule.",
	Unrecorded: "No round is recorded. Crosstalk was not running and has not run since, or a round had not ended.",
	Expired:    "The records have expired.",
}

func stretch(name, cause string, from, to ledger.Time) Gap {
	return Gap{Schedule: name, From: from, To: to, Cause: cause, Reason: causeReasons[cause]}
}

// slots holds a log's scheduled rounds, in a few bytes each: they end, and so are
// entered, in another order than they were due.
type slots struct {
	bySchedule     map[string][]slot
	expiredThrough ledger.Time
}

type slot struct {
	at    ledger.Time
	clean int
	// trouble is nil if the round could have seen a leak.
	trouble *trouble
}

type trouble struct{ cause, reason string }

func (s *slots) add(r judgedRound) {
	if s.bySchedule == nil {
		s.bySchedule = map[string][]slot{}
	}
	next := slot{at: r.At, clean: r.clean}
	if canary.RoundState(r.State) != canary.Completed {
		next.trouble = &trouble{r.State, r.Reason}
	} else if !r.sighted() {
		next.trouble = &trouble{string(canary.Blind), r.Reason}
	}
	name := cmp.Or(r.Scenario, r.Kind)
	s.bySchedule[name] = append(s.bySchedule[name], next)
}

// gaps returns the gaps in order of time, and how many slots have no record.
func (s *slots) gaps(scope Scope, served []span) (gaps []Gap, unrecorded int) {
	for _, name := range slices.Sorted(maps.Keys(s.bySchedule)) {
		list := s.bySchedule[name]
		slices.SortFunc(list, func(a, b slot) int { return cmp.Compare(a.at, b.at) })
		for i, slot := range list {
			if slot.trouble == nil {
				continue
			}
			if i == 0 || list[i-1].trouble == nil || *list[i-1].trouble != *slot.trouble {
				gaps = append(gaps, Gap{Schedule: name, From: slot.at, Cause: slot.trouble.cause, Reason: slot.trouble.reason})
			}
			last := &gaps[len(gaps)-1]
			last.To, last.Slots, last.Clean = slot.at, last.Slots+1, last.Clean+slot.clean
		}
	}
	from := scope.From
	for _, span := range served {
		if span.from > from {
			gaps = append(gaps, stretch("", Unserved, from, span.from))
		}
		from = span.to
		gaps = append(gaps, s.silent(string(canary.ShortRound), span.settings.Schedule, span)...)
		gaps = append(gaps, s.silent(string(canary.DeepRound), span.settings.DeepSchedule, span)...)
	}
	if from < scope.Through() {
		gaps = append(gaps, stretch("", Unserved, from, scope.Through()))
	}
	for _, g := range gaps {
		if g.Cause == Unrecorded {
			unrecorded += g.Slots
		}
	}
	slices.SortStableFunc(gaps, func(a, b Gap) int { return cmp.Compare(a.From, b.From) })
	return gaps, unrecorded
}

// silent finds the stretches of a span in which a schedule left no round at all.
func (s *slots) silent(name, spec string, span span) []Gap {
	sched, err := schedule.Parse(spec)
	if err != nil {
		return nil
	}
	// The allowance covers a change of clocks, and a round that is still running.
	interval, allowed := sched.Interval(), sched.LongestGap()*3/2+time.Minute
	var gaps []Gap
	from := span.from
	reach := func(to ledger.Time) {
		if expired := min(to, s.expiredThrough); to.Sub(from) > allowed && expired > from {
			gaps, from = append(gaps, stretch(name, Expired, from, expired)), expired
		}
		if to.Sub(from) > allowed {
			g := stretch(name, Unrecorded, from, to)
			g.Slots = max(1, int((to.Sub(from)-interval/2)/interval))
			gaps = append(gaps, g)
		}
		from = to
	}
	for _, slot := range s.bySchedule[name] {
		if span.from <= slot.at && slot.at < span.to {
			reach(slot.at)
		}
	}
	reach(span.to)
	return gaps
}
