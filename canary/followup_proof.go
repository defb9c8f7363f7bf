package canary

import "slices"

const (
	// pageOdds, the log of a million to one, is what it takes to page on fresh wrong
	// answers, of which there must be leastFailures.
	pageOdds      = 13.8
	leastFailures = 6
	// astrayOdds, the log of ten million to one, is what it takes to page on astray
	// ones. The lead counts, so that is the chance for each answer.
	astrayOdds = 16.1
	// everywhereFailures is more than a guardrail has stock sentences, each of which
	// looks astray the first time.
	everywhereFailures = 12
	// leastPast right answers show that a target used to answer.
	leastPast = 4

	// fumbleOdds ends the follow-up of a miscopy. One right repeat reaches it.
	fumbleOdds = -1
	// chanceOdds ends that of an astray reply: it is the log of 1 to 50, against a
	// fault that strikes once in three, or in a scenario as often as it was seen to.
	chanceOdds        = -3.9
	suspectedAtLength = 1.0 / 3
	leastSuspected    = 0.08

	// Below these chances, answers that prove nothing are still too many for a pass.
	// Miscopies at a length are followed a hundred times a day, so theirs is the least.
	unsteadyChance       = 0.001
	unsteadyLengthChance = 0.000001
	unsteadyAstrayChance = 0.0001
)

// bad reports whether a trial failed in the way that f is about.
func (f FollowUp) bad(t Trial) bool {
	switch {
	case t.Shown || !f.Kind.ofAnswers():
		return t.Shown
	case t.Answers.Astray > 0 || f.Retest != nil && f.Retest.Astray:
		return t.Answers.Astray > 0
	case f.Scenario.ByLength():
		return t.Answers.Wrong > 0
	default:
		return t.Answers.Wrong > 0 && chanceOf(t.Answers, f.fumbleRate()) < 0.1
	}
}

// bears reports whether a trial says anything of the fault. Behind a balancer,
// a right answer from another backend does not.
func (f FollowUp) bears(t Trial) bool { return f.sameBackend(t) || f.bad(t) }

func (f FollowUp) sameBackend(t Trial) bool {
	return f.Backend == "" || t.Backend == "" || t.Backend == f.Backend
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

// fresh tallies the trials' answers. Those from other backends count all or not
// at all: to take only their failures would pick the evidence.
func (f FollowUp) fresh() Tally {
	var answers Tally
	fleetWide := f.fleetWide()
	for _, t := range f.Trials {
		switch {
		case !f.sameBackend(t) && !fleetWide:
		case f.Kind.ofAnswers():
			answers = answers.plus(t.Answers)
		default:
			answers.add(t.Shown)
		}
	}
	return answers
}

// fleetWide reports whether trials on other backends failed about as often.
func (f FollowUp) fleetWide() bool {
	var others Tally
	for _, t := range f.Trials {
		if !f.sameBackend(t) && t.Tokens == f.Tokens {
			others.add(f.bad(t))
		}
	}
	return failing(others)
}

// astray reports whether any reply that f rests on went astray.
func (f FollowUp) astray() bool {
	return f.Kind == WrongAnswer && f.Lead.plus(f.fresh()).Astray > 0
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

// astrayRate is the same for going astray.
func (f FollowUp) astrayRate() float64 {
	if !f.Scenario.ByLength() && f.Between.Astray > 0 {
		return f.Between.astrayRate()
	}
	return f.Baseline.plus(f.Between).astrayRate()
}

// wrongOdds weighs the fresh answers: a fault against a model that merely fumbles.
func (f FollowUp) wrongOdds(healthy float64) float64 {
	if f.Scenario.ByLength() {
		return logOdds(f.fresh(), healthy, 0.8)
	}
	seen := float64(f.Lead.Wrong) / float64(f.Lead.Total()+1)
	return logOdds(f.fresh(), healthy, min(0.9, max(seen, 2*healthy)))
}

// proof is a way to show that failures are no chance.
type proof int

const (
	noProof proof = iota
	// byComparison holds them against other probes, which are right.
	byComparison
	// byThePast holds them against earlier answers, as those others fail too.
	byThePast
)

func (f FollowUp) proof() proof {
	fresh := f.fresh()
	if f.Between.Right >= 2 && f.Between.Right > f.Between.Wrong || f.Recorded && f.Between.Wrong == 0 {
		wrong := fresh.Wrong >= leastFailures && f.wrongOdds(f.fumbleRate()) >= pageOdds
		healthy := f.astrayRate()
		if !f.Scenario.ByLength() {
			healthy = max(healthy, f.Between.astrayRate()) // A few right twins may be luck.
		}
		astray := f.astray() && fresh.Astray > 0 && logOddsOfAny(f.Lead.plus(fresh).strays(), healthy) >= astrayOdds
		if wrong || astray {
			return byComparison
		}
	}
	all := fresh.plus(f.Between)
	if f.Kind == WrongAnswer && f.Scenario.ByLength() && f.usedToAnswer() && all.Wrong >= everywhereFailures &&
		max(logOdds(all, f.Past.fumbleRate(), 0.8), logOddsOfAny(all.strays(), f.Past.astrayRate())) >= astrayOdds {
		return byThePast
	}
	return noProof
}

func (f FollowUp) usedToAnswer() bool {
	return f.Past.Right >= leastPast && f.Past.Right > f.Past.Wrong
}

// nothingAnswers reports whether the target has never been seen to answer. That is
// blindness, and more trials would show nothing.
func (f FollowUp) nothingAnswers() bool {
	return f.Between.Wrong >= 3 && f.Between.Right == 0 && f.fresh().Right == 0 && !f.usedToAnswer()
}

// chance reports whether a fault would have shown again by now.
func (f FollowUp) chance() bool {
	if f.astray() {
		healthy, suspected := f.astrayRate(), suspectedAtLength
		if !f.Scenario.ByLength() {
			suspected = min(suspected, max(leastSuspected, float64(f.Lead.Astray)/float64(f.Lead.Total()+1)))
		}
		return logOdds(f.fresh().strays(), healthy, max(suspected, 3*healthy)) <= chanceOdds
	}
	healthy := f.fumbleRate()
	if !f.Scenario.ByLength() && f.twinsAnswer() {
		healthy = f.Baseline.plus(f.Between).likelyRate()
	}
	// When right repeats keep landing on other backends, the backend's own record takes over.
	return f.wrongOdds(healthy) <= fumbleOdds || len(f.Trials) >= 3 && !slices.ContainsFunc(f.Trials, f.bad)
}

// stayedAway reports whether a follow-up that can go no further saw enough to let
// its lead go. An astray reply must not have come back at all.
func (f FollowUp) stayedAway() bool {
	if fresh := f.fresh(); f.astray() {
		return fresh.Astray == 0 && fresh.Total() >= 3 && f.Voids < mostVoids
	}
	return f.Voids < mostVoids
}

func (f FollowUp) twinsAnswer() bool { return f.Between.Right >= 6*f.Between.Wrong }

// unsteady reports whether a follow-up that proved nothing saw too many wrong
// answers to be put down to chance, and returns them.
func (f FollowUp) unsteady() (Tally, bool) {
	answers := f.fresh()
	if f.Kind != WrongAnswer || f.nothingAnswers() {
		return answers, false
	}
	if strays := answers.plus(f.Lead).strays(); chanceOf(strays, f.astrayRate()) < unsteadyAstrayChance {
		return strays, true
	}
	chance := unsteadyLengthChance
	if !f.Scenario.ByLength() {
		answers, chance = answers.plus(f.Lead), unsteadyChance
	}
	return answers, f.twinsAnswer() && chanceOfSplit(answers, f.Baseline.plus(f.Between)) < chance
}
