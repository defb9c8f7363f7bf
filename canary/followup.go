package canary

import (
	"math"
	"slices"
	"time"
)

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

// bad reports whether a trial failed in the way that f is about.
func (f FollowUp) bad(t Trial) bool {
	if t.Shown || !f.Kind.ofAnswers() {
		return t.Shown
	}
	if f.Scenario.ByLength() {
		return t.Answers.Wrong > 0
	}
	return t.Answers.Wrong > 0 && chanceOf(t.Answers, f.fumbleRate()) < 0.1
}

// bears reports whether a trial says anything of the fault. Behind a balancer,
// a right answer from another backend does not.
func (f FollowUp) bears(t Trial) bool {
	return f.Backend == "" || t.Backend == "" || t.Backend == f.Backend || f.bad(t)
}

// repeats tallies the trials at the lead's length, the failed ones as wrong.
func (f FollowUp) repeats() Tally {
	var tally Tally
	for _, t := range f.Trials {
		if f.bears(t) && (t.Tokens == f.Tokens || !f.Scenario.ByLength()) {
			tally.add(f.bad(t))
		}
	}
	return tally
}

// fumbleRate is how often the trials' answers would be wrong with no fault. Twins
// that fail when sent alone show that the prompts are hard, not the engine broken.
func (f FollowUp) fumbleRate() float64 {
	rate := f.Baseline.plus(f.Between).fumbleRate()
	if !f.Scenario.ByLength() {
		rate = max(rate, f.Between.fumbleRate())
	}
	return rate
}

// odds weighs the fresh answers: a fault against a model that merely fumbles.
func (f FollowUp) odds(healthy float64) (Tally, float64) {
	if f.Scenario.ByLength() {
		// Repeats that landed on other backends are left out only if right, so
		// they cannot count as failures here: that would pick the evidence.
		var answers Tally
		for _, t := range f.Trials {
			if f.Backend == "" || t.Backend == "" || t.Backend == f.Backend || f.fleetWide() {
				answers.add(f.bad(t))
			}
		}
		return answers, logOdds(answers, healthy, 0.8)
	}
	var answers Tally
	for _, t := range f.Trials {
		answers = answers.plus(t.Answers)
	}
	seen := float64(f.Lead.Wrong) / float64(f.Lead.Total()+1)
	return answers, logOdds(answers, healthy, min(0.9, max(seen, 2*healthy)))
}

// fleetWide reports whether most trials on other backends failed as well.
func (f FollowUp) fleetWide() bool {
	var others Tally
	for _, t := range f.Trials {
		if t.Backend != f.Backend && t.Backend != "" && t.Tokens == f.Tokens {
			others.add(f.bad(t))
		}
	}
	return others.Wrong >= 2 && others.Wrong > others.Right
}

// proven reports whether the fresh failures cannot be fumbles, while the model
// shows elsewhere that it can answer.
func (f FollowUp) proven() bool {
	answers, odds := f.odds(f.fumbleRate())
	canAnswer := f.Between.Right >= 2 && f.Between.Right > f.Between.Wrong || f.Recorded
	return canAnswer && answers.Wrong >= leastFailures && odds >= pageOdds
}

func (f FollowUp) twinsAnswer() bool { return f.Between.Right >= 6*f.Between.Wrong }

// unsteadyChance is the chance below which wrong answers that cannot be proven
// are still too many to call a pass.
const unsteadyChance = 0.001

// unsteady reports whether a follow-up that proved nothing saw too many wrong
// answers to be put down to fumbles, and returns them.
func (f FollowUp) unsteady() (Tally, bool) {
	answers, _ := f.odds(f.fumbleRate())
	if !f.Scenario.ByLength() {
		answers = answers.plus(f.Lead)
	}
	return answers, f.Kind == WrongAnswer && f.twinsAnswer() && chanceOfSplit(answers, f.Baseline.plus(f.Between)) < unsteadyChance
}

// steady reports whether the symptom comes back reliably enough to bisect on.
func (f FollowUp) steady() bool {
	r := f.repeats()
	return f.Confirmed && f.Scenario.ByLength() && !f.Band.Past() && r.Wrong >= 2 && r.Wrong >= 2*r.Right
}

// over reports whether there is nothing more to learn, or to spend.
func (f FollowUp) over(window int) bool {
	r := f.repeats()
	next := f.Spent / max(1, f.Steps)
	if f.Scenario.ByLength() {
		next = f.NextTokens(window) + f.DonorTokens(f.NextTokens(window))
	}
	switch {
	case f.Voids >= mostVoids, f.Spent+next > FollowUpTokens(window):
		return true
	case !f.Scenario.ByLength() && len(f.Trials) >= mostReruns, len(f.Trials) >= mostTrials:
		return true
	case !f.Confirmed:
		healthy := f.fumbleRate()
		if !f.Scenario.ByLength() && f.twinsAnswer() {
			healthy = f.Baseline.plus(f.Between).likelyRate()
		}
		_, odds := f.odds(healthy)
		nothingWorks := f.Between.Wrong >= 3 && f.Between.Right == 0 && !f.Recorded
		return odds <= fumbleOdds || nothingWorks || f.unlikelyToMeetBackend()
	case f.steady():
		_, more := f.nextInSearch(window)
		return !more
	default:
		return r.Wrong >= 3 || r.Right >= mostCleanRepeats
	}
}

// unlikelyToMeetBackend ends the follow-up of a mere wrong answer when right
// repeats keep landing on other backends. The backend's own record takes over.
func (f FollowUp) unlikelyToMeetBackend() bool {
	return len(f.Trials) >= 3 && !slices.ContainsFunc(f.Trials, f.bad)
}

// NextFollowUp returns the follow-up that should take a step now.
func (s *State) NextFollowUp(now time.Time) (FollowUp, bool) {
	s.FollowUps = slices.DeleteFunc(s.FollowUps, func(f FollowUp) bool { return f.Retest == nil && s.explained(f) })
	i := slices.IndexFunc(s.FollowUps, func(f FollowUp) bool { return !now.Before(f.NotBefore) })
	if i < 0 || s.Paused {
		return FollowUp{}, false
	}
	return s.FollowUps[i], true
}

// Following reports whether a follow-up that may explain a deep cell is under way.
func (s *State) Following(key CellKey, now time.Time) bool {
	return slices.ContainsFunc(s.FollowUps, func(f FollowUp) bool {
		return sameFamily(f.Scenario, key.Scenario) && !f.Band.Short() && !f.NotBefore.After(now)
	})
}

func (s *State) followUpIndex(f FollowUp) int {
	return slices.IndexFunc(s.FollowUps, func(x FollowUp) bool {
		return x.key() == f.key() && x.Kind == f.Kind && x.Steps == f.Steps && (x.Retest == nil) == (f.Retest == nil)
	})
}

// Postpone puts f off, as when its round was cut short.
func (s *State) Postpone(f FollowUp, until time.Time) {
	if i := s.followUpIndex(f); i >= 0 {
		s.FollowUps[i].NotBefore = until
	}
}

// voidPause is the wait after a trial that showed nothing, doubled for each in a row.
const voidPause = 30 * time.Second

// Advance adds the step in r to f, which must have come from NextFollowUp. It
// returns a finding if that step confirmed the symptom, and a conclusion if it
// was the last.
func (s *State) Advance(f FollowUp, r Result, now time.Time) (*Finding, *Conclusion) {
	i := s.followUpIndex(f)
	if i < 0 {
		return nil, nil // A person resolved it meanwhile.
	}
	f = s.FollowUps[i]
	last, ok := s.addTrial(&f, r)
	if f.NotBefore = (time.Time{}); !ok {
		f.NotBefore = now.Add(voidPause * time.Duration(math.Exp2(float64(f.Voids-1))))
	}
	if r.BrokeUntil.After(f.NotBefore) {
		f.NotBefore = r.BrokeUntil
	}
	if !ok && !f.Confirmed && f.Kind == WrongAnswer && (f.Voids >= mostVoids || !r.BrokeUntil.IsZero()) {
		// Another right answer in the cell must not stand in for the one that was wrong.
		s.cell(f.key()).Trouble = "A wrong answer could not be repeated, so it is not known to be a fumble."
	}
	s.FollowUps[i] = f
	if f.Retest != nil {
		return nil, s.judgeRetest(i)
	}

	var finding *Finding
	if !f.Confirmed && ok && f.proven() {
		f.Confirmed = true
		finding = f.finding(last)
	}
	s.FollowUps[i] = f
	over := f.over(s.Window)
	if answers, unsteady := f.unsteady(); over && !f.Confirmed && unsteady && len(r.Probes) > 0 {
		finding = f.unsteadyFinding(r.Probes[0], answers, now)
	}
	if finding != nil {
		s.Note(*finding)
	}
	if over {
		s.FollowUps = slices.Delete(s.FollowUps, i, i+1)
	}
	if !over || !f.Confirmed {
		return finding, nil
	}
	return finding, s.conclude(f, now)
}
