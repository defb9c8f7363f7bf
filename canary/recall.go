package canary

import (
	"fmt"
	"math"
	"slices"

	"crosstalk/canary/prompt"
)

// A model gives its own marker back with half of its middle pages replaced, since
// the marker is everywhere. A value that is stated once is lost with its page.

// Recalls is a target's record at giving back values from the middle of a prompt,
// by length, depth and the number of values.
type Recalls map[string]Tally

// recallKey groups prompts that are equally hard. Several values lie at all depths at once.
func recallKey(band Band, spec prompt.Spec) string {
	if spec.Facts > 1 {
		return fmt.Sprintf("%d/%d values", band.High, spec.Facts)
	}
	return fmt.Sprintf("%d/third %d", band.High, min(3, 1+spec.Depth*3/100))
}

// Of returns the record for such a prompt.
func (r Recalls) Of(band Band, spec prompt.Spec) Tally { return r[recallKey(band, spec)] }

// markRecall marks the reply to a prompt that asks for its values.
func (s *State) markRecall(p *Probe, e Evidence) {
	said := wordsOf(e.Reply.Text.Answer)
	switch o := &p.Outcome; {
	case o.Status != Answered:
	case !slices.ContainsFunc(p.Prompt.Numbers(), func(n string) bool { return !slices.Contains(said, n) }):
		o.Mark = Correct
	case e.Reply.Refused, s.Sayings.stock(saying{likeness: e.Likeness}):
		o.Mark = Intervention
	case e.Reply.Exhausted:
		o.Answer = Exhausted
	default:
		o.Mark = Miscopied
	}
}

// noteRecall adds p to the record, unless it repeats another or the record is in doubt.
func (s *State) noteRecall(p Probe) {
	m := p.Outcome.Mark
	if p.Purpose != ToRecall || p.Role == AsRepeat || m != Correct && m != Miscopied || s.Suspects(AlteredContext) {
		return
	}
	if s.Recalls == nil {
		s.Recalls = Recalls{}
	}
	key := recallKey(p.Band, p.Prompt)
	record := s.Recalls[key]
	if record.count(m); record.Total() >= recordSpan {
		record = record.halved()
	}
	s.Recalls[key] = record
}

// recallChance is the chance below which lost values are not the model's own doing.
const recallChance = 1e-6

// WorseThan reports whether t has too many wrong answers to have come from the
// model that made record.
func (t Tally) WorseThan(record Tally) bool { return chanceOfSplit(t, record) < recallChance }

// unlikelyLogprob stands in for anything less likely. APIs report such tokens as they please.
const unlikelyLogprob = -20

// Shift is how far the log-probability of any first token differs between two
// replies, at most. A token that one leaves out is as likely as the last it lists.
func (a Alternatives) Shift(b Alternatives) float64 {
	shift := 0.0
	for _, pair := range [][2]Alternatives{{a, b}, {b, a}} {
		last := 0.0
		for _, logprob := range pair[1] {
			last = min(last, logprob)
		}
		for token, logprob := range pair[0] {
			other, listed := pair[1][token]
			if !listed {
				other = min(last, logprob)
			}
			shift = max(shift, math.Abs(max(logprob, unlikelyLogprob)-max(other, unlikelyLogprob)))
		}
	}
	return shift
}
