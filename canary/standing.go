package canary

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// Standing is a target's verdict: its worst cell's.
type Standing struct {
	Verdict Verdict `json:"verdict"`
	// Reason is empty only for Pass.
	Reason string `json:"reason,omitempty"`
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
		s.Verdict, s.Reason = Blind, "No round has completed in time: the last clean probes are stale."
	}
	return s
}

// gap is a reason why the probes could not have seen a leak.
type gap struct {
	reason string
	// expected is set when nobody needs telling: coverage is still being built,
	// a follow-up is at work on it, or a person paused it.
	expected bool
}

// Standing judges the target as of now.
func (s *State) Standing(now time.Time) Standing {
	st := Standing{Verdict: Pass, ShortAt: s.coveredAt(true), DeepAt: s.coveredAt(false), FreshUntil: s.freshUntil()}
	if g := s.gap(now); g.reason != "" {
		st.Verdict, st.Reason = Blind, g.reason
	}
	for _, kind := range Kinds() {
		i := slices.IndexFunc(s.Suspicions, func(x Suspicion) bool { return x.Kind == kind })
		if i >= 0 && !s.Accepts(kind, now) {
			st.Verdict, st.Reason = kind.Verdict(), s.Suspicions[i].Summary
			break
		}
	}
	return st
}

// CellVerdict judges one cell, with the reason unless it passes.
func (s *State) CellVerdict(c Cell, now time.Time) (Verdict, string) {
	verdict, reason := Pass, ""
	if g := s.cellGap(c, now); g.reason != "" {
		verdict, reason = Blind, g.reason
	}
	for _, x := range s.Suspicions {
		if v := x.Kind.Verdict(); x.Key() == c.Key() && !s.Accepts(x.Kind, now) && v.rank() > verdict.rank() {
			verdict, reason = v, x.Summary
		}
	}
	return verdict, reason
}

// gap returns the most telling reason why the target is blind, if it is.
func (s *State) gap(now time.Time) gap {
	switch {
	case s.Paused:
		return gap{"Probing is paused.", true}
	case s.Trouble != "":
		return gap{reason: s.Trouble}
	case len(s.Cells) == 0:
		return gap{"No round has completed yet.", true}
	case s.HoldsAll():
		return gap{"Every length is held until a person retests.", true}
	}
	for _, name := range slices.Sorted(maps.Keys(s.Tenants)) {
		if trouble := s.Tenants[name].Trouble; trouble != "" {
			return gap{reason: fmt.Sprintf("Tenant %s: %s", name, trouble)}
		}
	}
	var first gap
	for _, c := range s.Cells {
		g := s.cellGap(c, now)
		if g.reason != "" && (first.reason == "" || first.expected && !g.expected) {
			first = gap{capitalise(c.Key().String()) + ": " + g.reason, g.expected}
		}
	}
	if first.reason != "" && !first.expected {
		return first
	}
	for _, name := range slices.Sorted(maps.Keys(s.Backends)) {
		if trouble := s.Backends[name].Trouble; trouble != "" {
			return gap{reason: fmt.Sprintf("Backend %s: %s", name, trouble)}
		}
	}
	if first.reason == "" && s.tenantsRightSince(now.Add(-s.Cells[0].Within)) < 2 {
		return gap{reason: "Fewer than two tenants have answered correctly of late."}
	}
	return first
}

func (s *State) cellGap(c Cell, now time.Time) gap {
	switch {
	case c.Every == 0:
		return gap{}
	case s.HoldsCell(c.Key()):
		return gap{"Held until a person retests.", true}
	case c.OutOfReach != "":
		return gap{reason: c.OutOfReach}
	case c.Trouble != "":
		return gap{c.Trouble, !c.Key().Short() && s.Following(c.Key(), now)}
	case c.CleanAt.IsZero() && c.FaultAt.IsZero():
		return gap{"Not probed yet.", now.Sub(c.PlannedAt) <= c.Within}
	case !c.CleanAt.After(c.FaultAt):
		return gap{"No clean probe since its last finding.", true}
	case c.CleanAt.Before(s.RolloutAt) && !c.Key().Short() && now.Sub(c.CleanAt) <= c.Within:
		return gap{"Not probed since the last rollout.", true}
	case now.Sub(c.CleanAt) > c.Within:
		return gap{reason: "The last clean probe is stale: it ended " + c.CleanAt.UTC().Format("2006-01-02 15:04 UTC") + "."}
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
