package canary

import "slices"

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
