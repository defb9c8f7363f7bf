package canary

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
	o := p.Outcome
	if o.Answer == Exhausted {
		s.ReplyTokens = max(s.ReplyTokens, min(mostReplyTokens, max(2048, 4*p.Delivery.ReplyTokens)))
	}
	if o.Answer != Right || !p.fresh() {
		return
	}
	if p.measurable() {
		s.Calibration.Learn(p.Prompt.Len(), o.Usage.Prompt)
	}
	if p.Scenario == Ladder && p.Band.Short() {
		if s.Ends.add(!o.Head || !o.Tail); s.Ends.Total() >= recordSpan {
			s.Ends = Tally{s.Ends.Right / 2, s.Ends.Wrong / 2}
		}
	}
	if o.Verdict == Pass && o.Wait() > 0 && p.Scenario.ByLength() {
		c := s.cell(KeyOf(p.Scenario, p.Band))
		c.Pace = max(c.Pace, float64(int(float64(p.Tokens)/o.Wait().Seconds())))
	}
}
