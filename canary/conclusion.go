package canary

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

// conclude turns a finished follow-up into faults, one for each stretch of lengths.
// The conclusion tells of all that one cause accounts for, not only the latest.
func (s *State) conclude(f FollowUp, now time.Time) *Conclusion {
	found := f.located(s.Window)
	if len(found) == 0 {
		found = []Fault{f.unlocated()}
	}
	// A wrong answer after a leak may be a fumble; it takes more to stop probing.
	reproduced := failing(f.repeats()) || slices.ContainsFunc(f.Trials, func(t Trial) bool { return t.Shown })
	c := &Conclusion{Kinds: s.kindsOf(f.Kind, f.Scenario)}
	for _, fault := range found {
		fault.Kind, fault.Scenario, fault.Stream = f.Kind, f.Scenario, f.Stream
		if f.Backend != "" && !f.fleetWide() && f.Scenario.ByLength() && (f.Pinned || len(s.Backends) > 1) {
			fault.Backend, fault.Pinned = f.Backend, f.Pinned
			fault.Conclusion += ", on backend " + f.Backend
		}
		fault.Conclusion += "."
		if _, paged := s.pagedFor(fault, now); paged && reproduced {
			fault.Held, c.Held = true, true
			fault.scheduleRetest(now)
			s.owe(fault, now)
		}
		s.Faults = append(s.Faults, fault)
	}

	told := slices.DeleteFunc(slices.Clone(s.Faults[:len(s.Faults)-len(found)]), func(x Fault) bool {
		return !x.Held || !f.Kind.Grave() || !sameFamily(x.Scenario, f.Scenario)
	})
	told = append(told, s.Faults[len(s.Faults)-len(found):]...)
	slices.SortStableFunc(told, func(a, b Fault) int { return cmp.Compare(a.Lengths.Low, b.Lengths.Low) })
	var sentences []string
	for _, x := range told {
		sentences, c.Held = append(sentences, x.Conclusion), c.Held || x.Held
	}
	c.Text = strings.Join(sentences, " ")
	return c
}

// located returns the stretches of lengths in which f's symptom shows. Each is
// bounded by lengths that were seen to be right.
func (f FollowUp) located(window int) (faults []Fault) {
	if f.Lengths == (Band{}) {
		return nil // It never came to locating.
	}
	v, what := f.survey(window), f.Kind.Info().symptom
	for _, s := range v.stretches {
		failures := v.tally(s.first, s.last)
		if failures.Wrong < 2 {
			continue
		}
		first, last := v.points[s.first].tokens, v.points[s.last].tokens
		surest := slices.MaxFunc(v.points[s.first:s.last+1], func(a, b point) int { return a.Wrong - b.Wrong }).tokens
		low, below := v.cleanBeside(s.first, -1)
		high, above := v.cleanBeside(s.last, +1)

		text := fmt.Sprintf("%s from between %s and %s tokens", what, FormatTokens(low), FormatTokens(first))
		if low == 0 {
			text = fmt.Sprintf("%s at every length tried from %s tokens", what, FormatTokens(first))
		}
		if high > 0 {
			text += fmt.Sprintf(" to between %s and %s", FormatTokens(last), FormatTokens(high))
		} else if last > first {
			text += " up to " + FormatTokens(last)
		}
		text += fmt.Sprintf(", %d of %d", failures.Wrong, failures.Total())
		if low > 0 {
			text += fmt.Sprintf("; right below, %d of %d", below.Right, below.Total())
		}
		if high > 0 {
			text += fmt.Sprintf("; right above, %d of %d", above.Right, above.Total())
		}
		faults = append(faults, Fault{
			Lengths: Band{Low: max(low, f.Lengths.Low), High: high}, Tokens: slices.Compact([]int{first, surest}),
			Failures: failures, Conclusion: text,
		})
	}
	return faults
}

// unlocated returns what is known of a symptom that was only repeated.
func (f FollowUp) unlocated() Fault {
	what, r := f.Kind.Info().symptom, f.repeats()
	fault := Fault{Lengths: f.Band, Tokens: []int{f.Tokens}, Failures: r}
	switch {
	case r.Total() == 0:
		fault.Conclusion = fmt.Sprintf("It could not be tried again: none of %d attempts reached the same engine", f.Steps)
	case r.Wrong > 0 && f.Band.Past() && f.Kind.Verdict() != Leak:
		fault.Conclusion = fmt.Sprintf("%s for prompts past the window, %d of %d", what, r.Wrong, r.Total())
	case r.Wrong > 0 && f.Band.Past():
		fault.Conclusion = fmt.Sprintf("Foreign text comes back for prompts past the window, %d of %d", r.Wrong, r.Total())
	case f.Scenario.ByLength() && f.Tokens == ListenerTokens:
		fault.Conclusion = fmt.Sprintf("A prompt with no marker of its own got another's in %d of %d more tries", r.Wrong, r.Total())
	case r.Wrong == 0 && f.Scenario.ByLength():
		fault.Conclusion = fmt.Sprintf("It did not come back in %d fresh probes of %s tokens", r.Total(), FormatTokens(f.Tokens))
	case r.Wrong == 0:
		fault.Conclusion = fmt.Sprintf("It did not come back in %d more runs of the %s scenario", r.Total(), f.Scenario)
	case f.Scenario.ByLength():
		fault.Conclusion = fmt.Sprintf("%s now and then at %s tokens, %d of %d: too seldom to find where it starts",
			what, FormatTokens(f.Tokens), r.Wrong, r.Total())
	default:
		fault.Conclusion = fmt.Sprintf("%s in the %s scenario, %d of %d runs", what, f.Scenario, r.Wrong, r.Total())
	}
	return fault
}
