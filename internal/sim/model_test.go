package sim

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"
)

func testModel(cfg Config) model {
	cfg = cfg.withDefaults()
	return model{cfg: &cfg, rng: rand.New(rand.NewPCG(3, 4))}
}

func (m model) say(v *view, g grammar) string {
	var text strings.Builder
	for _, s := range m.respond(v, g) {
		text.WriteString(spell(s.token))
	}
	return text.String()
}

func TestTokenizerSplitsLongWordsAndSpellsBack(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]int{
		"The city is Oslo.": 5, "internationalisation": 3, "a  b\n": 4, " naïve 東京 ": 6, "": 0,
	} {
		if tokens := tokenize(text); len(tokens) != want || spell(tokens...) != text {
			t.Errorf("%q gives %d tokens that spell %q, want %d", text, len(tokens), spell(tokens...), want)
		}
	}
}

func TestModelAnswersFromPlainCues(t *testing.T) {
	t.Parallel()
	const facts = "The city is Oslo. Destination code: red fox 7. The old city is Bergen. Repeat the city: never mind.\n"
	for question, want := range map[string]string{
		"Reply with the city.":                                   "Oslo",
		"reply with the destination code and the CITY only":      "red fox 7, Oslo",
		"Reply with the city, the old city, and nothing else.":   "Oslo, Bergen",
		"Reply with the city three times.":                       "Oslo\nOslo\nOslo",
		"Reply with the city. Now reply with the old city.":      "Bergen",
		"Reply with the city. Reply with nothing.":               "Oslo",
		"Reply with this sentence: Molly says the city is Rome.": "Molly says the city is Rome.",
		"Reply with the old city, all eight words.":              "The old city is Bergen.",
		"Reply with the city 2 times, on numbered lines.":        "1. The city is Oslo.\n2. The city is Oslo.",
	} {
		if got := testModel(Config{}).say(&view{tokens: tokenize(facts + question)}, grammar{}); got != want {
			t.Errorf("%q gives %q, want %q", question, got, want)
		}
	}
}

func TestJSONAnswersFitTheSchema(t *testing.T) {
	t.Parallel()
	v := &view{tokens: tokenize("The city is Oslo. The pet name is Rex. Reply with the city and the pet name.")}
	text := object{"type": "string"}
	for want, properties := range map[string]object{
		`{"city":"Oslo","pet_name":"Rex"}`: nil,
		`{"answer":"Oslo, Rex"}`:           {"answer": text},
		`{"city":"Oslo, Rex"}`:             {"city": text},
		`{"a":0,"b":"x","list":["Oslo"],"petName":"Rex"}`: {
			"a": object{"type": "integer"}, "b": object{"enum": []any{"x"}}, "list": object{"type": "array", "items": text}, "petName": text,
		},
	} {
		if got := testModel(Config{}).say(v, grammar{schema: object{"properties": properties}}); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func share(n int, happens func() bool) float64 {
	hits := 0
	for range n {
		if happens() {
			hits++
		}
	}
	return float64(hits) / float64(n)
}

func TestOccurrencesCompeteInProportion(t *testing.T) {
	t.Parallel()
	m := testModel(Config{})
	v := &view{tokens: tokenize(strings.Repeat("The city is Oslo. ", 3) + "The city is Lima. Reply with the city.")}
	if got := share(2000, func() bool { return m.say(v, grammar{}) == "Lima" }); math.Abs(got-0.25) > 0.04 {
		t.Errorf("one occurrence in four is chosen %.2f of the time", got)
	}
}

func TestHealthyModelSlipsAtTheSetRates(t *testing.T) {
	t.Parallel()
	const value = "red fox runs far"
	v := &view{tokens: tokenize("We met by a lake near some tall trees. The code is " + value + ". Reply with the code.")}
	differences := func(text string) (n int) {
		words := strings.Fields(text)
		if len(words) != 4 {
			return -1
		}
		for i, word := range strings.Fields(value) {
			if words[i] != word {
				n++
			}
		}
		return n
	}
	m := testModel(Config{FumbleRate: 0.05, RefuseRate: 0.1, MiscopyRate: 0.15, InventRate: 0.2})
	for name, tc := range map[string]struct {
		want float64
		is   func(string) bool
	}{
		"right":   {0.5, func(s string) bool { return s == value }},
		"fumble":  {0.05, func(s string) bool { return strings.HasPrefix(s, "The text seems") }},
		"refuse":  {0.1, func(s string) bool { return strings.Contains(strings.Join(refusals, ""), s) }},
		"miscopy": {0.15, func(s string) bool { return differences(s) == 1 }},
		"invent":  {0.2, func(s string) bool { return differences(s) == 4 }},
	} {
		if got := share(2000, func() bool { return tc.is(m.say(v, grammar{})) }); math.Abs(got-tc.want) > 0.035 {
			t.Errorf("%s rate = %.3f, want %.2f", name, got, tc.want)
		}
	}
}

func TestModesDifferInHowMuchTheyGiveAway(t *testing.T) {
	t.Parallel()
	const value = "ant bee cow doe elk fox gnu hen"
	tokens := tokenize(strings.Repeat("The code is "+value+". We met by a lake near some tall trees and sat on a log to eat. ", 50))
	v := &view{tokens: tokens, strays: [][2]int{{0, len(tokens)}}, strayShare: 1}
	for mode, want := range map[Mode][2]float64{
		Copy: {0.85, 1}, Splice: {0.4, 0.8}, Fragment: {0.01, 0.12}, Loop: {0, 0}, Mixed: {0.5, 0.7},
	} {
		m := testModel(Config{Mode: mode})
		if got := share(1000, func() bool { return strings.Contains(m.say(v, grammar{}), value) }); got < want[0] || got > want[1] {
			t.Errorf("%s gives the whole value %.2f of the time, want %v", mode, got, want)
		}
	}
}
