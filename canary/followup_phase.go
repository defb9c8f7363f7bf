package canary

// Phase is where a follow-up stands.
//
//	proving ─→ repeating ─→ locating ─→ concluded
//	   │           └────────────────────────↑
//	   └─→ chance, filtered or undecided
//	retesting ─→ concluded
type Phase string

// The phases in which a follow-up takes trials.
const (
	Proving   Phase = "proving"   // Is a wrong answer more than chance?
	Repeating Phase = "repeating" // How often does a finding come back?
	Locating  Phase = "locating"  // At which lengths?
	Retesting Phase = "retesting" // Is it gone?
)

// The phases in which it ends.
const (
	byChance  Phase = "chance"    // A fault would have shown again.
	filtered  Phase = "filtered"  // The lead was a stock sentence.
	undecided Phase = "undecided" // It ran out of tokens, or its trials showed nothing.
	concluded Phase = "concluded"
)

const (
	mostTrials = 60
	// mostCheapTrials is for locating, and for meeting one backend among many.
	// Their tokens run out first, unless the prompts are short.
	mostCheapTrials = 150
	// mostCleanRepeats gives up on a finding that does not come back.
	mostCleanRepeats = 20
	mostReruns       = 8
	mostVoids        = 4
)

// phase is f's Phase. One that was made without has the phase that it starts in.
func (f FollowUp) phase() Phase {
	switch {
	case f.Phase != "":
		return f.Phase
	case f.Retest != nil:
		return Retesting
	case f.Confirmed:
		return Repeating
	default:
		return Proving
	}
}

// transition returns the phase that f's trials have brought it to. It may be one
// that is over at once, so ask again until it stays.
func (s *State) transition(f FollowUp) Phase {
	spent := f.spent(s.Window)
	switch phase := f.phase(); phase {
	case Proving:
		switch {
		case f.Confirmed:
			return Repeating
		case s.Sayings.stock(saying{likeness: f.Likeness}):
			return filtered
		case f.proof() != noProof:
			return Repeating
		case f.chance(), spent && f.stayedAway():
			return byChance
		case spent, f.nothingAnswers():
			return undecided
		}
	case Repeating:
		switch r := f.repeats(); {
		case f.Scenario.ByLength() && !f.Band.Past() && f.Tokens != ListenerTokens && failing(r):
			return Locating
		case spent, r.Wrong >= 3, r.Right >= mostCleanRepeats:
			return concluded
		}
	case Locating:
		if _, more := f.survey(s.Window).next(); spent || !more {
			return concluded
		}
	case Retesting:
		if result, _ := f.retestResult(s.Window); result != "" {
			return concluded
		}
	}
	return f.phase()
}

// spent reports whether f may take no further trial.
func (f FollowUp) spent(window int) bool {
	next, most := f.Spent/max(1, f.Steps), mostReruns
	if f.Scenario.ByLength() {
		tokens := f.NextTokens(window)
		next, most = tokens+f.DonorTokens(tokens), mostTrials
		if f.phase() == Locating || f.Backend != "" {
			most = mostCheapTrials
		}
	}
	return f.Voids >= mostVoids || len(f.Trials) >= most || f.Spent+next > FollowUpTokens(window)
}

// unexplained reports whether f follows a reply that may have been a customer's.
func (f FollowUp) unexplained() bool { return f.phase() == Proving && f.astray() }
