package canary

import "time"

// FollowUp takes a symptom toward its cause, one trial at a time. See Phase.
type FollowUp struct {
	Kind     Kind     `json:"kind"`
	Scenario Scenario `json:"scenario"`
	Band     Band     `json:"band,omitzero"`
	Phase    Phase    `json:"phase,omitempty"`
	// Confirmed is set once the symptom is a finding. Wrong answers start without.
	Confirmed bool `json:"confirmed,omitempty"`

	// These describe the lead: the probe that showed the symptom.
	Tokens   int    `json:"tokens,omitempty"`
	Tenant   string `json:"tenant,omitempty"`
	Stream   bool   `json:"stream,omitempty"`
	Backend  string `json:"backend,omitempty"`
	Pinned   bool   `json:"pinned,omitempty"`
	Likeness uint32 `json:"likeness,omitempty"`
	// Evidence names the lead, for a finding that has no later probe to show.
	Evidence *Finding `json:"evidence,omitempty"`
	// Lead tallies the answers of the lead's cell in its round, and Seen holds what
	// that round showed at each length.
	Lead Tally   `json:"lead,omitzero"`
	Seen []Trial `json:"seen,omitempty"`
	// Below and Above are the nearest lengths that were clean in that round.
	Below int `json:"below,omitempty"`
	Above int `json:"above,omitempty"`
	// Lengths is the range that it may search: what is planned, and not held.
	Lengths Band `json:"lengths,omitzero"`

	// Past tallies the model's short answers before the lead's round, and Baseline
	// those and its answers elsewhere. Between tallies the probes that go with each
	// trial for comparison: shorter ones, or for a scenario each failed prompt's
	// twin, sent alone.
	Past     Tally `json:"past,omitzero"`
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
	// FollowUpWindows is the most that one follow-up spends, in windows of tokens.
	FollowUpWindows = 15
	// leastFollowUpTokens keeps small windows from starving scenario reruns.
	leastFollowUpTokens = 500_000
	// ShortestTokens is the length of the shortest probe.
	ShortestTokens = 256
	// ListenerTokens is the length of a listener. A follow-up or a retest at this
	// length sends listeners.
	ListenerTokens = 48
	// TrialsToPage is how many trials it takes to page for long prompts that always
	// go astray.
	TrialsToPage = 2

	mostDonorTokens = 32768
	// enoughComparisons of right short answers earn a model the least allowance
	// that matters, and each step sends at least leastComparisons.
	enoughComparisons = 100
	leastComparisons  = 2
)

func (f FollowUp) key() CellKey { return CellKey{f.Scenario, f.Band} }

// FollowUpTokens is the most that one follow-up spends on a target with that window.
func FollowUpTokens(window int) int { return max(FollowUpWindows*window, leastFollowUpTokens) }

// TrialTokens is the most that one trial of a prompt of that length sends.
func TrialTokens(tokens int) int {
	f := FollowUp{Kind: WrongAnswer, Tokens: tokens, Lead: Tally{Wrong: 1, Astray: 1}}
	return tokens + f.DonorTokens(tokens) + (1+f.Comparisons())*ShortestTokens
}

// DonorTokens is the length of the fresh donor that goes before a trial. It is
// also the shorter probe that shows the model still answers.
func (f FollowUp) DonorTokens(trial int) int {
	known := f.Below
	if known == 0 {
		known = f.Tokens / 2
	}
	if f.phase() == Locating && f.Kind == WrongAnswer {
		known = min(known, trial/8) // Longer ones have had their chance to come back.
	}
	return max(ShortestTokens, min(known, trial/2, mostDonorTokens))
}

// Comparisons is how many of the shortest probes to send after a trial that
// fails. They show that no guardrail has taken over, and how seldom the model goes
// astray by itself: for an eighth of a long trial's tokens, that spares several.
func (f FollowUp) Comparisons() int {
	switch {
	case f.phase() != Proving || f.Kind != WrongAnswer:
		return 0
	case !f.astray():
		return leastComparisons
	}
	lacking := enoughComparisons - f.Baseline.plus(f.Between).Total()
	return max(leastComparisons, min(lacking, f.Tokens/8/ShortestTokens))
}

// NextTokens is the length of the next trial. It means nothing for a scenario
// that does not work by length.
func (f FollowUp) NextTokens(window int) int {
	switch f.phase() {
	case Retesting:
		return f.Retest.Lengths[len(f.Trials)%len(f.Retest.Lengths)]
	case Locating:
		if tokens, ok := f.survey(window).next(); ok {
			return tokens
		}
	}
	return f.Tokens
}
