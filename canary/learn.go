package canary

import (
	"slices"
	"time"
)

const (
	// firstReplyTokens is room for a marker, two words and some chat.
	firstReplyTokens = 96
	mostReplyTokens  = 16384
)

// Allowance is how many tokens a reply may take.
func (s *State) Allowance(t Target) int {
	if t.ReplyTokens > 0 {
		return t.ReplyTokens
	}
	return max(firstReplyTokens, min(s.ReplyTokens, s.Window/4))
}

// Learn takes from one probe what later ones are sized and timed by.
func (s *State) Learn(p Probe) {
	s.hear(p)
	s.notePart(p)
	s.noteRecall(p)
	o := p.Outcome
	if o.Answer == Exhausted {
		s.ReplyTokens = max(s.ReplyTokens, min(mostReplyTokens, max(2048, 4*p.Delivery.ReplyTokens)))
	}
	if o.Answer != Right || !p.fresh() {
		return
	}
	if p.measurable() && p.Prompt.Version > max(1, s.PromptVersion) {
		// Another wording has other bytes to a token.
		s.PromptVersion, s.Calibration = p.Prompt.Version, Calibration{}
	}
	if p.measurable() {
		known := s.Calibration.ready()
		if s.Calibration.Learn(p.Prompt.Len(), o.Usage.Prompt); known && !s.Calibration.ready() {
			s.tokenizerChanged(o.EndedAt())
		}
	}
	if p.Scenario == Ladder && p.Band.Short() {
		if s.Ends.add(!o.Head || !o.Tail); s.Ends.Total() >= recordSpan {
			s.Ends = s.Ends.halved()
		}
	}
	if o.Verdict == Pass && o.Wait() > 0 && p.Scenario.ByLength() {
		c := s.cell(KeyOf(p.Scenario, p.Band))
		c.Pace = max(c.Pace, float64(int(float64(p.Tokens)/o.Wait().Seconds())))
	}
}

// tokenizerChanged has the long bands that the old calibration misjudged probed
// again, and judged by the new one. Short rounds soon clear their own.
func (s *State) tokenizerChanged(now time.Time) {
	misjudged := func(kind Kind, key CellKey) bool {
		return (kind == UsageMismatch || kind == CapacityMismatch && key.Scenario.ByLength()) && !key.Short()
	}
	for _, x := range s.Suspicions {
		if misjudged(x.Kind, x.Key()) {
			s.cell(x.Key()).owe(now)
		}
	}
	s.drop(Recalibrated, func(x Suspicion) bool { return misjudged(x.Kind, x.Key()) })
	s.FollowUps = slices.DeleteFunc(s.FollowUps, func(f FollowUp) bool { return misjudged(f.Kind, f.key()) })
	s.dropEndedFaults()
}
