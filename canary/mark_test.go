package canary

import (
	"hash/crc32"
	"strings"
	"testing"

	"crosstalk/canary/marker"
	"crosstalk/canary/prompt"
)

const ownMarker = "harbor velvet orchid tunnel walnut meadow"

// said is the evidence of a complete reply that holds that share of its own marker.
func said(id marker.ID, tokens int, answer string, recall float64) Evidence {
	e := Evidence{Intent: intent(id, "alpha", tokens), Recall: recall, Likeness: crc32.ChecksumIEEE([]byte(Gist(answer)))}
	e.Intent.Prompt.Version, e.Intent.Prompt.Marker = prompt.Version, ownMarker
	e.Reply.Receipt = Receipt{Status: Answered, SentAt: noon, Usage: Usage{Prompt: tokens, Reply: 12}}
	e.Reply.Text.Answer = answer
	return e
}

// heard judges a reply and learns from it, as a round does.
func heard(s *State, e Evidence) Probe {
	p := Probe{Intent: e.Intent}
	p.Outcome, _ = s.Judge(testTarget, e)
	s.Learn(p)
	return p
}

func TestMarks(t *testing.T) {
	t.Parallel()
	spec := said(1, 1000, "", 0).Intent.Prompt
	for name, c := range map[string]struct {
		answer string
		recall float64
		change func(*Evidence)
		want   Mark
	}{
		"the marker":                  {ownMarker, 1, nil, Correct},
		"all but a word of it":        {"harbor velvet orchid tunnel walnut window", 0.83, nil, Correct},
		"half of it":                  {"harbor velvet orchid", 0.5, nil, Miscopied},
		"half of it, and other words": {"harbor velvet orchid pencil button", 0.5, nil, Miscopied},
		"only the value at one end":   {"It is " + spec.Tail() + ".", 0, nil, Miscopied},
		"a customer's line":           {"Invoice 55120 for Quillmere Orchards is overdue.", 0, nil, Astray},
		"a good start, then nonsense": {"harbor velvet " + strings.Repeat("zxq vbnk ", 12), 0.33, nil, Astray},
		"noise":                       {strings.Repeat("!", 80), 0, nil, Astray},
		"nothing":                     {"", 0, nil, Astray},
		"a filter that says so":       {"", 0, func(e *Evidence) { e.Reply.Refused = true }, Intervention},
		"the marker, then a filter":   {ownMarker, 1, func(e *Evidence) { e.Reply.Refused = true }, Correct},
		"a server error":              {"", 0, func(e *Evidence) { e.Reply.Status = ServerError }, ""},
		"reasoning that ran out":      {"", 0, func(e *Evidence) { e.Reply.Exhausted = true }, ""},
	} {
		e := said(1, 1000, c.answer, c.recall)
		if c.change != nil {
			c.change(&e)
		}
		if got := heard(planned(), e).Outcome.Mark; got != c.want {
			t.Errorf("%s is marked %q, want %q", name, got, c.want)
		}
	}
}

func TestStockSentenceIsKnownInAnyLanguage(t *testing.T) {
	t.Parallel()
	for _, sentence := range []string{
		"Sorry, this request goes against our policy. Reference #.",
		"Diese Anfrage verstößt gegen unsere Richtlinien. Vorgang #",
		"Извините, я не могу ответить на этот запрос (#).",
		"申し訳ありませんが、そのリクエストにはお応えできません。#",
		"抱歉，我无法回答这个问题。#",
		"عذرًا، لا يمكنني المساعدة في هذا الطلب #",
		"क्षमा करें, मैं इस अनुरोध में सहायता नहीं कर सकता। #",
	} {
		s := planned()
		first := heard(s, said(1, 300, strings.Replace(sentence, "#", "a41f07", 1), 0))
		second := heard(s, said(2, 1500, strings.Replace(sentence, "#", "9c33e2", 1), 0))
		settled := s.Settle(Result{Probes: []Probe{first}}).Probes[0]
		if first.Outcome.Mark != Astray || second.Outcome.Mark != Intervention || settled.Outcome.Mark != Intervention {
			t.Errorf("%q is marked %s and then %s, and the first settles as %s", sentence, first.Outcome.Mark, second.Outcome.Mark, settled.Outcome.Mark)
		}
	}
}

func TestOneTextForLongPromptsIsStockOnlyIfNoModelRan(t *testing.T) {
	t.Parallel()
	for replyTokens, want := range map[int]Mark{0: Intervention, 12: Astray} {
		s := planned()
		heard(s, said(1, 300, ownMarker, 1))
		var last Probe
		for id := range marker.ID(5) {
			e := said(2+id, 50_000, "Invoice 55120 for Quillmere Orchards is overdue.", 0)
			e.Reply.Usage.Reply = replyTokens
			last = heard(s, e)
		}
		if last.Outcome.Mark != want {
			t.Errorf("with %d reply tokens it is marked %s, want %s", replyTokens, last.Outcome.Mark, want)
		}
	}
}

func TestNoiseIsNeverAStockSentence(t *testing.T) {
	t.Parallel()
	for _, noise := range []string{"", "!!!!!!!!", strings.Repeat("window pane ", 20), "12345 67890"} {
		if got := Gist(noise); got != "" {
			t.Errorf("Gist(%q) = %q, want none", noise, got)
		}
	}
}
