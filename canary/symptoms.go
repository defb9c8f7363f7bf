package canary

import (
	"strings"
	"time"

	"crosstalk/canary/prompt"
)

// symptoms returns what is wrong with a reply's status, usage and timing.
func (s *State) symptoms(t Target, p Probe, r Reply) []Finding {
	if p.Outcome.Mark == Intervention && p.Outcome.Status == Answered || p.Outcome.saying.uncounted {
		return nil // The engine did not make this reply.
	}
	var findings []Finding
	length, hasText := FormatTokens(p.Tokens), r.ReasoningBytes > 0 || strings.TrimSpace(r.Text.Answer) != ""

	switch {
	case p.Outcome.Status == OverLimit && hasText:
		findings = append(findings, p.Finding(AnsweredAfterRejection,
			"A %s-token prompt was rejected as too long, and text was generated for it all the same.", length))
	case p.Band.Past() && p.Purpose == ToBeRejected && (r.Status == Answered || r.Status == CutOff && hasText):
		findings = append(findings, p.Finding(OverLimitAccepted,
			"A %s-token prompt was answered although the window is %s: %s%s.",
			length, FormatTokens(s.Window), reportedShort(p, s.Window), s.whatWasRead(p)))
	case s.refusedTooSoon(p):
		findings = append(findings, p.Finding(CapacityMismatch,
			"A %s-token prompt was rejected as too long although the window is %s.", length, FormatTokens(s.Window)))
	}

	if p.measurable() && s.Calibration.Disagrees(p.Prompt.Len(), r.Usage.Prompt) || !t.CompressesPrompts && s.cutNotRerouted(p) {
		findings = append(findings, p.Finding(UsageMismatch, "About %s tokens were sent and %s were reported: %s.",
			FormatTokens(s.Calibration.Tokens(p.Prompt.Len())), FormatTokens(r.Usage.Prompt), s.whatWasRead(p)))
	}
	if expected, early := s.tooEarly(p); early {
		findings = append(findings, p.Finding(EarlyFirstToken,
			"The first token of a %s-token prompt came after %s, where reading it takes about %s.",
			length, r.Wait().Round(time.Millisecond), expected.Round(100*time.Millisecond)))
	}
	return findings
}

// fitsEasily reports whether p is inside the window by more than our own error
// and an engine's reserved tokens.
func (s *State) fitsEasily(p Probe) bool {
	most := float64(p.Tokens)*(1+s.Calibration.Error(p.Tokens)) + float64(p.Delivery.ReplyTokens)
	return p.Purpose == ToAnswer && p.Delivery.Shape == Plain && !p.Outcome.padded && most <= 0.97*float64(s.Window)
}

// measurable reports whether p's usage can be held against its size. Tools,
// schemas and other kinds of text count differently.
func (p Probe) measurable() bool {
	return p.Outcome.Status == Answered && p.Outcome.Usage.Prompt > 0 && p.Purpose == ToAnswer && p.fresh() &&
		p.Delivery.Shape == Plain && p.Prompt.Form == prompt.Dense && !p.Outcome.recounted
}

// leastRecount is the share of our count that another model's tokenizer still comes to.
const leastRecount = 0.7

// cutNotRerouted reports whether a prompt that may have gone to a larger model was
// shortened instead: far too few tokens were counted, or few enough to fit and its start is lost.
func (s *State) cutNotRerouted(p Probe) bool {
	o := p.Outcome
	if !o.recounted || o.Status != Answered || o.Usage.Prompt == 0 || p.Purpose != ToAnswer {
		return false
	}
	return float64(o.Usage.Prompt)*(1+s.Calibration.Error(p.Tokens)) < leastRecount*float64(p.Tokens) ||
		p.Band.Past() && o.Usage.Prompt <= s.Window && s.givesEnds() && o.Answer == Right && !o.Head
}

// fresh reports whether the model read p's prompt alone, and no cache can have seen any of it.
func (p Probe) fresh() bool {
	return !p.Outcome.padded && p.MarkerID == p.ID && p.Prompt.SharedBytes == 0 && p.Prompt.Form == prompt.Dense &&
		p.Delivery.Fetch == "" && p.Delivery.ChainOn == "" && p.Delivery.Alike == ""
}

// reportedShort says so if the endpoint's own count shows that p was truncated.
func reportedShort(p Probe, window int) string {
	if reported := p.Outcome.Usage.Prompt; reported > 0 && reported <= window {
		return "only " + FormatTokens(reported) + " tokens were reported, and "
	}
	return ""
}

func (s *State) whatWasRead(p Probe) string {
	switch o := p.Outcome; {
	case o.Head && o.Tail && p.Band.Past() && o.Usage.Prompt > s.Window:
		return "it seems to have been read whole, so the real window may be larger than declared"
	case o.Head && o.Tail:
		return "the answer knew both ends of the prompt"
	case !s.givesEnds():
		return "this model's answers do not show which part was read"
	case o.Head:
		return "the answer knew the prompt's start and not its end"
	case o.Tail:
		return "the answer knew the prompt's end and not its start"
	default:
		return "the answer knew neither end of the prompt"
	}
}

// earlyFactor is how many times faster than its best pace an engine must be
// before the prompt cannot have been read. It is wide because a measured wait
// includes queueing, and fleets mix hardware.
const earlyFactor = 20

// tooEarly holds p's wait against the best pace of any band near its length.
func (s *State) tooEarly(p Probe) (expected time.Duration, early bool) {
	cached := p.Outcome.Usage.Cached
	if !p.fresh() || p.Outcome.FirstToken == 0 || p.Outcome.Status != Answered || cached != nil && *cached > p.Tokens/4 {
		return 0, false
	}
	// A reply that is right at both ends was read, however fast.
	if p.Outcome.Answer == Right && p.Outcome.Head && p.Outcome.Tail {
		return 0, false
	}
	best := 0.0
	for _, c := range s.Cells {
		if c.Band.High >= p.Tokens/16 && !c.Band.Short() {
			best = max(best, c.Pace)
		}
	}
	if best == 0 {
		return 0, false
	}
	expected = time.Duration(float64(p.Tokens) / best * float64(time.Second))
	// Counting from the start of the upload keeps a slow link from looking early.
	return expected, expected >= time.Second && p.Outcome.FirstToken < expected/earlyFactor
}
