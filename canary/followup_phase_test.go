package canary

import (
	"slices"
	"testing"
)

func TestPhaseTransitions(t *testing.T) {
	t.Parallel()
	const tokens, stockSentence = 100_000, 7
	right, miscopied, astray := Tally{Right: 1}, Tally{Wrong: 1}, Tally{Wrong: 1, Astray: 1}
	trials := func(n int, answers Tally) []Trial {
		return slices.Repeat([]Trial{{Tokens: tokens, Answers: answers}}, n)
	}
	retest := &Retest{Lengths: []int{tokens}, Rate: 0.8}
	for name, c := range map[string]struct {
		f    FollowUp
		want Phase
	}{
		"a miscopy, and a right repeat":        {FollowUp{Lead: miscopied, Trials: trials(1, right)}, byChance},
		"miscopies that are still few":         {FollowUp{Lead: miscopied, Trials: trials(4, miscopied)}, Proving},
		"miscopies every time":                 {FollowUp{Lead: miscopied, Trials: trials(6, miscopied)}, Repeating},
		"an astray reply, and a right repeat":  {FollowUp{Lead: astray, Trials: trials(1, right)}, Proving},
		"an astray reply, and ten right ones":  {FollowUp{Lead: astray, Trials: trials(10, right)}, byChance},
		"astray once more":                     {FollowUp{Lead: astray, Trials: trials(TrialsToPage-1, astray)}, Proving},
		"astray each time":                     {FollowUp{Lead: astray, Trials: trials(TrialsToPage, astray)}, Repeating},
		"a lead that was a stock sentence":     {FollowUp{Lead: astray, Likeness: stockSentence}, filtered},
		"trials that show nothing":             {FollowUp{Lead: astray, Voids: mostVoids}, undecided},
		"no tokens left, after too few trials": {FollowUp{Lead: astray, Trials: trials(1, right), Spent: FollowUpTokens(testWindow)}, undecided},
		"a finding that comes back":            {FollowUp{Confirmed: true, Trials: trials(2, astray)}, Locating},
		"a finding that has not come back yet": {FollowUp{Confirmed: true, Trials: trials(3, right)}, Repeating},
		"a finding that stays away":            {FollowUp{Confirmed: true, Trials: trials(mostCleanRepeats, right)}, concluded},
		"edges that are still to be found":     {FollowUp{Phase: Locating, Trials: trials(2, astray)}, Locating},
		"no tokens left to find them":          {FollowUp{Phase: Locating, Trials: trials(2, astray), Spent: FollowUpTokens(testWindow)}, concluded},
		"a retest with too few trials":         {FollowUp{Retest: retest, Trials: trials(2, right)}, Retesting},
		"a retest with enough":                 {FollowUp{Retest: retest, Trials: trials(3, right)}, concluded},
		"a retest in which the fault is back":  {FollowUp{Retest: retest, Trials: trials(2, astray)}, concluded},
	} {
		s, f := planned(), c.f
		s.Sayings = Sayings{{Likeness: stockSentence, Seen: 2, Shortest: 2}}
		f.Kind, f.Scenario, f.Tokens, f.Band = WrongAnswer, Ladder, tokens, BandOf(tokens, testWindow)
		f.Baseline, f.Between = Tally{Right: 200}, Tally{Right: 4}
		if got := s.transition(f); got != c.want {
			t.Errorf("%s: the next phase is %s, want %s", name, got, c.want)
		}
	}
}
