package canary

import (
	"slices"
	"testing"
)

// surveyed locates a fault from a lead at that length, with a right answer just
// under the window, which is above what a follow-up may send.
func surveyed(t *testing.T, window, lead int, fails func(tokens int) bool) []Fault {
	trial := func(tokens int) Trial {
		if fails(tokens) {
			return Trial{Tokens: tokens, Answers: Tally{Wrong: 1, Astray: 1}}
		}
		return Trial{Tokens: tokens, Answers: Tally{Right: 1}}
	}
	f := FollowUp{
		Kind: WrongAnswer, Scenario: Ladder, Phase: Locating, Tokens: lead, Lengths: Band{High: window * 9 / 10},
		Seen: []Trial{trial(300), trial(lead), trial(window * 99 / 100)}, Trials: []Trial{trial(lead), trial(lead)},
	}
	for tokens, more := f.survey(window).next(); more; tokens, more = f.survey(window).next() {
		if f.Trials = append(f.Trials, trial(tokens)); len(f.Trials) > mostCheapTrials || tokens > max(lead, f.Lengths.High) {
			t.Fatalf("trial %d is of %d tokens", len(f.Trials), tokens)
		}
	}
	return f.located(window)
}

func TestSurveyFindsEachStretchAndNoMore(t *testing.T) {
	t.Parallel()
	const window = 16384
	for name, c := range map[string]struct {
		lead    int
		failing []Band
	}{
		"from one length on":           {16_000, []Band{{10_000, 0}}},
		"every length":                 {4000, []Band{{0, 0}}},
		"a narrow band":                {7800, []Band{{7500, 8300}}},
		"a narrow band, from its edge": {8193, []Band{{7500, 8300}}},
		"short prompts":                {1000, []Band{{700, 1300}}},
		"two bands":                    {3000, []Band{{2500, 4000}, {9000, 13_000}}},
	} {
		faults := surveyed(t, window, c.lead, func(tokens int) bool {
			return slices.ContainsFunc(c.failing, func(b Band) bool { return tokens > b.Low && (b.High == 0 || tokens <= b.High) })
		})
		around := func(f Fault, b Band) bool {
			got := f.Lengths
			return got.Low <= b.Low && got.Low >= b.Low*8/10 && got.High >= b.High && got.High <= b.High*12/10
		}
		if !slices.EqualFunc(faults, c.failing, around) {
			t.Errorf("%s: found %+v, want %v", name, faults, c.failing)
		}
	}
}
