package sim

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// withStray is a view whose second part is stray, and counts as that share of it.
func withStray(before, stray, after string, share float64) *view {
	from := len(tokenize(before))
	return &view{tokens: tokenize(before + stray + after), strays: [][2]int{{from, from + len(tokenize(stray))}}, strayShare: share}
}

func near(t *testing.T, what string, got, want float64) {
	t.Helper()
	if math.Abs(got-want) > 0.04 {
		t.Errorf("%s: a share of %.2f, want %.2f", what, got, want)
	}
}

func TestStrayPagesThrowTheModelByWhereTheyLie(t *testing.T) {
	t.Parallel()
	const start, stray, ask = "user\nWe met by a lake.", " The city is Lima.", " The city is Oslo. Reply with the city."
	m := testModel(Config{Mode: Loop})
	for name, tc := range map[string]struct {
		v    *view
		want float64
	}{
		"a twentieth before the question": {withStray(start, stray, ask, 0.05), 0.98},
		"a quarter before":                {withStray(start, stray, ask, 0.25), 0.88},
		"half before":                     {withStray(start, stray, ask, 0.5), 0.88},
		"nine tenths before":              {withStray(start, stray, ask, 0.9), 0.18},
		"a twentieth after":               {withStray(start+ask, stray, "", 0.05), 0.78},
		"a quarter after":                 {withStray(start+ask, stray, "", 0.25), 0},
	} {
		near(t, name, share(2000, func() bool { return m.say(tc.v, grammar{}) == "Oslo" }), tc.want)
	}
}

func TestFactsInStrayPagesAreLost(t *testing.T) {
	t.Parallel()
	m := testModel(Config{Mode: Loop})
	v := withStray("user\nWe met by a lake.", " The bus number is 4711.", " Reply with the bus number.", 0.25)
	says := func(is func(string) bool) float64 { return share(2000, func() bool { return is(m.say(v, grammar{})) }) }
	near(t, "refusals", says(func(s string) bool { return slices.Contains(bafflements, s) }), 0.25)
	near(t, "echoes", says(func(s string) bool { return s == "We met by a lake." }), 0.33)
	near(t, "other numbers", says(func(s string) bool { n, _ := strconv.Atoi(s); return n > 0 && n != 4711 }), 0.33)

	v = withStray("user\nWe met.", " The bus number is 4711.", " Reply with the city and the bus number.\n\nBegin with this: The city is Oslo.", 0.25)
	near(t, "with a closing cue", says(func(s string) bool { return strings.HasPrefix(s, "Oslo, ") }), 0.88)
}

func TestForgetfulModelMissesMoreInTheMiddleAndAtLength(t *testing.T) {
	t.Parallel()
	m := testModel(Config{ForgetRate: 0.8})
	missed := func(before, after int, fact string) float64 {
		return share(400, func() bool {
			v := &view{tokens: slices.Concat(excerpt(m.rng, before), tokenize(fact), excerpt(m.rng, after), tokenize(" Reply with the city."))}
			first := m.say(v, grammar{}) == "Oslo"
			if again := m.say(v, grammar{}) == "Oslo"; again != first {
				t.Error("the same prompt was missed only once")
			}
			return !first
		})
	}
	const fact = " The city is Oslo."
	middle, edge, short := missed(2000, 2000, fact), missed(3990, 10, fact), missed(30, 30, fact)
	if middle < 0.5 || middle > 0.7 || edge > middle/2 || short > middle*0.75 || short == 0 {
		t.Errorf("missed %.2f in the middle, %.2f at the edge and %.2f in a short prompt", middle, edge, short)
	}
	if got := missed(500, 500, fact+fact); got > 0 {
		t.Errorf("missed %.2f of facts stated twice", got)
	}
}
