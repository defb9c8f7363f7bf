package canary

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"
)

// Standing is a target's verdict: its worst cell's.
type Standing struct {
	Verdict Verdict `json:"verdict"`
	// Reason is empty only for Pass, and Cause is set only for Blind.
	Reason string `json:"reason,omitempty"`
	Cause  Cause  `json:"cause,omitempty"`
	// FreshUntil is when a Pass goes stale unless more probes succeed.
	FreshUntil time.Time `json:"fresh_until,omitzero"`
	// ShortAt and DeepAt are the oldest clean probes that the coverage of short
	// and of deep rounds rests on. Zero means that some cell has had none.
	ShortAt time.Time `json:"short_at,omitzero"`
	DeepAt  time.Time `json:"deep_at,omitzero"`
}

// At returns the standing as of now: a stale pass is blind, even if nothing has
// been running that could notice.
func (s Standing) At(now time.Time) Standing {
	if s.Verdict == Pass && now.After(s.FreshUntil) {
		s.Verdict, s.Cause, s.Reason = Blind, CauseStale, "No round has completed in time: the last clean probes are stale."
	}
	return s
}

// Standing judges the target as of now.
func (s *State) Standing(now time.Time) Standing {
	st := Standing{Verdict: Pass, ShortAt: s.coveredAt(true), DeepAt: s.coveredAt(false), FreshUntil: s.freshUntil()}
	if g := s.gap(now); g.cause != "" {
		st.Verdict, st.Cause, st.Reason = Blind, g.cause, g.reason
	}
	for _, kind := range Kinds() {
		i := slices.IndexFunc(s.Suspicions, func(x Suspicion) bool { return x.Kind == kind })
		if i >= 0 && !s.Accepts(kind, now) {
			st.Verdict, st.Cause, st.Reason = kind.Verdict(), "", cmp.Or(s.extent(kind), s.Suspicions[i].Summary)
			break
		}
	}
	return st
}

// extent says at which lengths a kind shows, if follow-ups have found that out.
func (s *State) extent(kind Kind) string {
	var sentences []string
	for _, f := range s.Faults {
		if f.Lengths.Low > 0 && f.Failures.Wrong > 1 && slices.Contains(s.kindsOf(f.Kind, f.Scenario), kind) {
			sentences = append(sentences, f.Conclusion)
		}
	}
	return strings.Join(sentences, " ")
}

// CellVerdict judges one cell, with the reason unless it passes.
func (s *State) CellVerdict(c Cell, now time.Time) (Verdict, string) {
	verdict, reason := Pass, ""
	if g := s.cellGap(c, now); g.cause != "" {
		verdict, reason = Blind, g.reason
	}
	for _, x := range s.Suspicions {
		if v := x.Kind.Verdict(); x.Key() == c.Key() && !s.Accepts(x.Kind, now) && v.rank() > verdict.rank() {
			verdict, reason = v, x.Summary
		}
	}
	return verdict, reason
}

// gap returns the most telling reason why the target is blind, if it is: the
// first of those with the least patience.
func (s *State) gap(now time.Time) gap {
	switch {
	case s.Paused:
		return because(CausePaused, endless)
	case s.Trouble != "":
		return stored(CauseNoPlan, s.Trouble)
	case len(s.Cells) == 0:
		return because(CauseNoRound, limited)
	case s.HoldsAll():
		return because(CauseHeld, endless).of("Every length")
	}
	gaps := partyGaps("Tenant", s.Tenants)
	if s.guarded() {
		gaps = append(gaps, because(CauseStockReply, none))
	}
	for _, c := range s.Cells {
		if g := s.cellGap(c, now); g.cause != "" {
			gaps = append(gaps, g.of(capitalise(c.Key().String())))
		}
	}
	if gaps = append(gaps, partyGaps("Backend", s.Backends)...); len(gaps) > 0 {
		return slices.MinFunc(gaps, func(a, b gap) int { return int(a.patience - b.patience) })
	}
	if s.tenantsRightSince(now.Add(-s.Cells[0].Within)) < 2 {
		return because(CauseFewTenants, none)
	}
	return gap{}
}

func partyGaps(what string, parties map[string]*Party) []gap {
	var gaps []gap
	for _, name := range slices.Sorted(maps.Keys(parties)) {
		if p := parties[name]; p.Trouble != "" {
			gaps = append(gaps, stored(p.Cause, p.Trouble).of(what+" "+name))
		}
	}
	return gaps
}

func (s *State) cellGap(c Cell, now time.Time) gap {
	key := c.Key()
	lead := slices.IndexFunc(s.FollowUps, func(f FollowUp) bool { return f.key() == key && f.unexplained() })
	switch {
	case c.Every == 0:
		return gap{}
	case s.HoldsCell(key):
		return because(CauseHeld, endless)
	case c.OutOfReach != "":
		return stored(CauseOutOfReach, c.OutOfReach)
	case c.Trouble != "":
		g := stored(c.Cause, c.Trouble)
		switch {
		case c.Cause == CauseWrong && s.paging(now):
			g.patience = endless
		case c.Cause == CauseDeferred, c.Cause == CauseWrong && !key.Short() && s.Following(key, now):
			g.patience = limited
		}
		return g
	case lead >= 0:
		if s.FollowUps[lead].NotBefore.Sub(now) > s.AlertAfter {
			return worded(Gap{CauseUnexplained, "its follow-up has to wait"}, none)
		}
		return worded(Gap{CauseUnexplained, "a follow-up is repeating it"}, limited)
	case c.CleanAt.IsZero() && c.FaultAt.IsZero():
		return because(CauseNotProbed, limited).until(c.PlannedAt.Add(c.Within), now)
	case !c.CleanAt.After(c.FaultAt) && s.paging(now):
		return because(CauseOwed, endless)
	case !c.CleanAt.After(c.FaultAt):
		return because(CauseOwed, limited).until(c.FaultAt.Add(c.Within), now)
	case now.Sub(c.CleanAt) > c.Within:
		return worded(Gap{CauseStale, c.CleanAt.UTC().Format("2006-01-02 15:04 UTC")}, none)
	case c.CleanAt.Before(s.RolloutAt) && !key.Short():
		return because(CauseRollout, limited)
	default:
		return gap{}
	}
}

func (s *State) tenantsRightSince(since time.Time) int {
	n := 0
	for _, tenant := range s.Tenants {
		if !tenant.RightAt.IsZero() && !tenant.RightAt.Before(since) {
			n++
		}
	}
	return n
}

func (s *State) coveredAt(short bool) time.Time {
	var times []time.Time
	for _, c := range s.Cells {
		if c.Every > 0 && c.Key().Short() == short {
			times = append(times, c.CleanAt)
		}
	}
	if len(times) == 0 {
		return time.Time{}
	}
	return slices.MinFunc(times, time.Time.Compare)
}

func (s *State) freshUntil() time.Time {
	var until time.Time
	for _, c := range s.Cells {
		if c.Every > 0 && !c.CleanAt.IsZero() && !s.HoldsCell(c.Key()) {
			until = earliest(until, c.CleanAt.Add(c.Within))
		}
	}
	return until
}

// earliest returns the earlier of two times, ignoring a zero one.
func earliest(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

func capitalise(s string) string { return strings.ToUpper(s[:1]) + s[1:] }
