package canary

import "time"

// FollowUp takes a symptom toward its cause, one trial at a time: it repeats the
// failure until that cannot be chance, and then bisects on length.
type FollowUp struct {
	Kind     Kind     `json:"kind"`
	Scenario Scenario `json:"scenario"`
	Band     Band     `json:"band,omitzero"`
	// Confirmed is set once the symptom is a finding. Wrong answers start without.
	Confirmed bool `json:"confirmed,omitempty"`

	// These describe the lead: the probe that showed the symptom.
	Tokens  int    `json:"tokens,omitempty"`
	Tenant  string `json:"tenant,omitempty"`
	Stream  bool   `json:"stream,omitempty"`
	Backend string `json:"backend,omitempty"`
	Pinned  bool   `json:"pinned,omitempty"`
	// Lead tallies the answers of the lead's cell in its round.
	Lead Tally `json:"lead,omitzero"`
	// Below and Above are the nearest lengths that were clean in that round.
	Below int `json:"below,omitempty"`
	Above int `json:"above,omitempty"`

	// Baseline tallies the model's answers elsewhere. Between tallies the probes
	// that go with each trial for comparison: a shorter one, or for a scenario each
	// failed prompt's twin, sent alone.
	Baseline Tally `json:"baseline,omitzero"`
	Between  Tally `json:"between,omitzero"`
	// Recorded is set if the cell has a record of right answers.
	Recorded bool `json:"recorded,omitempty"`

	Trials []Trial `json:"trials,omitempty"`
	// Steps counts attempts, Voids those in a row that showed nothing either way,
	// and Spent their tokens.
	Steps     int       `json:"steps,omitempty"`
	Voids     int       `json:"voids,omitempty"`
	Spent     int       `json:"spent,omitempty"`
	NotBefore time.Time `json:"not_before,omitzero"`

	Retest *Retest `json:"retest,omitempty"`
}

// Trial is one fresh probe at a length, or one more run of a scenario.
type Trial struct {
	Tokens  int   `json:"tokens,omitempty"`
	Answers Tally `json:"answers,omitzero"`
	// Shown is set if the follow-up's own kind of symptom, or a leak, appeared.
	Shown   bool   `json:"shown,omitempty"`
	Backend string `json:"backend,omitempty"`
}

const (
	// pageOdds is the log of a million to one: what it takes to page on wrong
	// answers alone.
	pageOdds = 13.8
	// fumbleOdds ends a follow-up as a fumble. One right repeat reaches it.
	fumbleOdds = -1
	// leastFailures is the fewest fresh failures that confirm anything.
	leastFailures = 6
	mostTrials    = 60
	// mostCleanRepeats gives up on a finding that does not come back.
	mostCleanRepeats = 20
	mostReruns       = 8
	mostVoids        = 4
	// FollowUpWindows is the most that one follow-up spends, in windows of tokens.
	FollowUpWindows = 15
	// leastFollowUpTokens keeps small windows from starving scenario reruns.
	leastFollowUpTokens = 500_000
	// ShortestTokens is the length of the shortest probe.
	ShortestTokens = 256
)

func (f FollowUp) key() CellKey { return CellKey{f.Scenario, f.Band} }

// FollowUpTokens is the most that one follow-up spends on a target with that window.
func FollowUpTokens(window int) int { return max(FollowUpWindows*window, leastFollowUpTokens) }

// DonorTokens is the length of the fresh donor that goes before a trial. It is
// also the shorter probe that shows the model still answers.
func (f FollowUp) DonorTokens(trial int) int {
	known := f.Below
	if known == 0 {
		known = f.Tokens / 2
	}
	return max(ShortestTokens, min(known, trial/2, 32768))
}

// NextTokens is the length of the next trial. It means nothing for a scenario
// that does not work by length.
func (f FollowUp) NextTokens(window int) int {
	if f.Retest != nil {
		return f.Retest.Lengths[len(f.Trials)%len(f.Retest.Lengths)]
	}
	if f.steady() {
		if tokens, ok := f.nextInSearch(window); ok {
			return tokens
		}
	}
	return f.Tokens
}
