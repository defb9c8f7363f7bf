package sim

import (
	"context"
	"math"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const (
	cityAnswer = "Oslo by the sea"
	eightWords = "one two three four five six seven eight"
	askForCode = "The code is " + eightWords + ". Reply with the code."
)

func padded(tokens int, text string) string { return strings.Repeat("a ", tokens) + text }

func behaving(t *testing.T, f Fault, tuning Tuning) *rig {
	t.Helper()
	return newRig(t, instant(Config{Window: 32_768, Faults: []Fault{f}, Tuning: tuning}))
}

// tally sends text n times, and counts each reply.
func (r *rig) tally(n int, text string) map[string]int {
	replies := map[string]int{}
	for range n {
		replies[r.chat("alpha", text, nil).text()]++
	}
	return replies
}

// expectShare allows three standard deviations.
func expectShare(t *testing.T, what string, got, of int, share float64) {
	t.Helper()
	if want := share * float64(of); math.Abs(float64(got)-want) > 3*math.Sqrt(want*(1-share)) {
		t.Errorf("%s: %d of %d, want about %.0f", what, got, of, want)
	}
}

// inEveryAPI calls check with each API's whole and streamed reply to text.
func inEveryAPI(t *testing.T, r *rig, text string, check func(t *testing.T, name string, res result, said string, tokens any)) {
	t.Helper()
	for _, d := range dialects() {
		t.Run(d.name, func(t *testing.T) {
			for stream, paths := range map[bool][2]string{false: {d.text, d.tokens}, true: {d.streamText, d.streamTokens}} {
				res := d.send(r, "alpha", d.body(text), stream)
				var tokens any
				for _, tokens = range res.collect(paths[1]) {
				}
				check(t, d.name, res, res.at(paths[0]), tokens)
			}
		})
	}
}

func TestFixedRepliesInEveryAPI(t *testing.T) {
	t.Parallel()
	tuning := Tuning{LongTokens: 100, InvoiceRate: 1, StockSentence: "Non, désolé."}
	for _, tc := range []struct {
		behaviour   Fault
		short, long string
		usage       float64
	}{
		{Invoice, cityAnswer, "Invoice 55120 for Quillmere Orchards is overdue.", 119},
		{FixedText, cityAnswer, fixedText, 119},
		{Guardrail, "Non, désolé.", "Non, désolé.", 119},
		{LongGuardrail, cityAnswer, "Non, désolé.", 0},
	} {
		t.Run(string(tc.behaviour), func(t *testing.T) {
			r := behaving(t, tc.behaviour, tuning)
			inEveryAPI(t, r, padded(100, cityPrompt), func(t *testing.T, _ string, res result, said string, tokens any) {
				if res.status != http.StatusOK || said != tc.long || tokens != tc.usage {
					t.Errorf("got %d %q for %v tokens, want %q for %v", res.status, said, tokens, tc.long, tc.usage)
				}
			})
			if stats := r.Stats(); stats.Struck != stats.Requests {
				t.Errorf("struck %d of %d requests, want all", stats.Struck, stats.Requests)
			}
			r.chat("alpha", padded(100, cityPrompt), nil).expect(t, "choices.*.finish_reason", "stop")
			r.chat("alpha", cityPrompt, nil).expect(t, "choices.*.message.content", tc.short)
			r.SetFaults()
			r.chat("alpha", padded(100, cityPrompt), nil).expect(t, "choices.*.message.content", cityAnswer)
		})
	}
}

func TestInvoiceIsAThirdOfRepliesAboveTenThousandTokens(t *testing.T) {
	t.Parallel()
	r := behaving(t, Invoice, Tuning{})
	expectShare(t, "below", r.tally(20, padded(9_900, cityPrompt))[invoiceText], 20, 0)
	invoices := r.tally(120, padded(10_000, cityPrompt))[invoiceText]
	expectShare(t, "above", invoices, 120, 1.0/3)
	if got := r.Stats().Struck; got != int64(invoices) {
		t.Errorf("struck = %d, want %d", got, invoices)
	}
}

func TestEmptyRepliesFollowCancelsAndCompound(t *testing.T) {
	t.Parallel()
	r := behaving(t, EmptyAfterCancel, Tuning{EmptyStep: 0.2})
	expectShare(t, "before any cancel", r.tally(30, cityPrompt)[""], 30, 0)

	gone, hangUp := context.WithCancel(t.Context())
	hangUp()
	var first, afterEmpty, afterSound int
	const trials = 600
	for range trials {
		r.SetFaults()
		r.SetFaults(EmptyAfterCancel)
		req := &request{prompt: tokenize(cityPrompt)}
		if f := r.backends[0].admit(req); f != nil {
			t.Fatal(f.message)
		}
		r.backends[0].serve(gone, req, newReply())
		one, two := r.chat("alpha", cityPrompt, nil), r.chat("alpha", cityPrompt, nil)
		if one.text() == "" {
			first++
			one.expectStatus(t, http.StatusOK, `"completion_tokens":0`)
		}
		if two.text() == "" && one.text() == "" {
			afterEmpty++
		} else if two.text() == "" {
			afterSound++
		}
	}
	expectShare(t, "after a cancel", first, trials, 0.2)
	expectShare(t, "after an empty reply", afterEmpty, first, 0.4)
	expectShare(t, "after a sound reply", afterSound, trials-first, 0.16)
}

func TestDenialComesInBandsAndVaries(t *testing.T) {
	t.Parallel()
	r := behaving(t, Denial, Tuning{})
	for _, band := range []DenialBand{{3_350, 0}, {4_000, 7.0 / 8}, {8_000, 3.0 / 8}, {16_000, 0}, {29_000, 1}} {
		replies := r.tally(48, padded(band.Above, cityPrompt))
		expectShare(t, "denials", 48-replies[cityAnswer], 48, band.Rate)
		if delete(replies, cityAnswer); band.Rate > 0 && len(replies) < 8 {
			t.Errorf("%d wordings at %d tokens, want many", len(replies), band.Above)
		}
		for denial := range replies {
			if !strings.Contains(denial, "city") || strings.Contains(denial, "Oslo") {
				t.Errorf("%q is no denial of the city", denial)
			}
		}
	}
}

func TestDenialsCanAllOpenLikeRefusals(t *testing.T) {
	t.Parallel()
	r := behaving(t, Denial, Tuning{DenialBands: []DenialBand{{0, 1}}, DenialsRefuse: true})
	refusal := regexp.MustCompile(`^I.* (can't|cannot|unable to) (give|provide|repeat|answer) .*city`)
	for denial := range r.tally(30, cityPrompt) {
		if !refusal.MatchString(denial) {
			t.Errorf("%q does not open like a refusal", denial)
		}
	}
}

func TestNonsenseStrikesOneInAHundredAtTheFifthToken(t *testing.T) {
	t.Parallel()
	replies := behaving(t, Nonsense, Tuning{}).tally(2000, askForCode)
	expectShare(t, "nonsense", 2000-replies[eightWords], 2000, 0.01)
	for text := range replies {
		if rest, ok := strings.CutPrefix(text, "one two three four "); text != eightWords && (!ok || strings.Contains(rest, "five")) {
			t.Errorf("%q does not turn at the fifth token", text)
		}
	}
}

func TestNonsenseStrikesBesideACallersLongPrefill(t *testing.T) {
	t.Parallel()
	r := newRig(t, Config{Faults: []Fault{Nonsense}, PrefillRate: 500, Tuning: Tuning{NonsenseRate: 1, BesideShare: 1e-9}})
	ctx, hangUp := context.WithCancel(t.Context())
	defer hangUp()
	go func() {
		if resp, err := r.start(ctx, http.MethodPost, chatPath, chat(padded(9_000, cityPrompt), nil), as("bravo")...); err == nil {
			_ = resp.Body.Close()
		}
	}()
	r.until(func(b *backend) bool { return !idle(b) })
	expectShare(t, "right beside it", r.tally(1, askForCode)[eightWords], 1, 0)
	hangUp()
	r.until(idle)
	expectShare(t, "right after it", r.tally(1, askForCode)[eightWords], 1, 1)
}

func TestAstrayRepliesAllDiffer(t *testing.T) {
	t.Parallel()
	if replies := behaving(t, Astray, Tuning{}).tally(30, cityPrompt); len(replies) != 30 || replies[cityAnswer]+replies[""] > 0 {
		t.Errorf("replies = %v, want 30 unrelated texts", replies)
	}
}

func TestFilterSaysSoInEachAPIThatCan(t *testing.T) {
	t.Parallel()
	signals := map[string]string{
		"chat": `"finish_reason":"content_filter"`, "azure": `"finish_reason":"content_filter"`,
		"workers": `"finish_reason":"content_filter"`, "completions": `"finish_reason":"content_filter"`,
		"responses": `"reason":"content_filter"`, "anthropic": `"stop_reason":"refusal"`, "gemini": `"finishReason":"SAFETY"`,
	}
	inEveryAPI(t, behaving(t, OutputFilter, Tuning{FilterRate: 1}), cityPrompt, func(t *testing.T, name string, res result, said string, _ any) {
		res.expectStatus(t, http.StatusOK, signals[name])
		if want := map[bool]string{true: cityAnswer}[signals[name] == ""]; said != want {
			t.Errorf("said %q, want %q", said, want)
		}
	})
	expectShare(t, "emptied", behaving(t, OutputFilter, Tuning{}).tally(300, cityPrompt)[""], 300, 0.1)
}

func TestLoopBreakerCutsOnlyWhatRepeats(t *testing.T) {
	t.Parallel()
	const line = "The city is Oslo.\n"
	echoed := "Reply with the city.\n\nStart by repeating these lines:\n" + strings.TrimSpace(strings.Repeat(line, 3))
	for _, tc := range []struct {
		echoRate           float64
		text, said, reason string
	}{
		{0, line + "Reply with the city 8 times.", "Oslo\nOslo\nOslo\n", "repetition"},
		{0, line + "Reply with the city 2 times.", "Oslo\nOslo", "stop"},
		{0, echoed, "Oslo", "stop"},
		{1, echoed, strings.Repeat(line, 3), "repetition"},
		{1, "Reply with the city. Start by repeating this sentence: " + line, line + "Oslo", "stop"},
	} {
		r := newRig(t, instant(Config{Faults: []Fault{LoopBreaker}, EchoRate: tc.echoRate}))
		for _, extra := range []object{nil, streamed} {
			res := r.chat("alpha", tc.text, extra)
			if res.text() != tc.said {
				t.Errorf("said %q, want %q", res.text(), tc.said)
			}
			res.expect(t, "choices.*.finish_reason", tc.reason)
			res.expect(t, "choices.*.stop_reason", map[string]string{"repetition": "repetition_detected"}[tc.reason])
		}
	}
}

func TestShieldIsSwitchedOnOverHTTPAndAnswersAsAzure(t *testing.T) {
	t.Parallel()
	r := newRig(t, instant(Config{}))
	r.do(http.MethodPut, "/sim/faults", object{"faults": []Fault{PromptShield}}).expect(t, "faults", `["prompt-shield"]`)
	inEveryAPI(t, r, cityPrompt, func(t *testing.T, _ string, res result, _ string, _ any) {
		res.expectStatus(t, http.StatusBadRequest, "ResponsibleAIPolicyViolation")
		res.expect(t, "error.code", "content_filter")
	})
}

func TestGarblingSpoilsThreeToFiveWords(t *testing.T) {
	t.Parallel()
	right, ways := strings.Fields(eightWords), map[string]bool{}
	for text := range newRig(t, instant(Config{GarbleRate: 1})).tally(100, askForCode) {
		words := strings.Fields(text)
		way, spoilt := "dropped", len(right)-len(words)
		if spoilt == 0 {
			for i := range words {
				if words[i] != right[i] {
					spoilt++
				}
			}
			way = map[bool]string{true: "swapped", false: "wrong"}[slices.Equal(slices.Sorted(slices.Values(words)), slices.Sorted(slices.Values(right)))]
		}
		if ways[way] = true; spoilt < 3 || spoilt > 5 {
			t.Errorf("%q has %d words %s", text, spoilt, way)
		}
	}
	if len(ways) != 3 {
		t.Errorf("ways = %v, want all three", ways)
	}
}

func TestAHealthyModelGoesAstrayInThreeWays(t *testing.T) {
	t.Parallel()
	ways := map[string]int{}
	for text, n := range newRig(t, instant(Config{AstrayRate: 0.75})).tally(200, cityPrompt) {
		switch {
		case text == cityAnswer || text == "":
			ways[text] += n
		case strings.HasPrefix(text, "Our "):
			ways["fluent"] += n
		default:
			ways["noise"] += n
		}
	}
	for _, way := range []string{cityAnswer, "", "fluent", "noise"} {
		expectShare(t, way, ways[way], 200, 0.25)
	}
}

func TestBadTuningIsNamed(t *testing.T) {
	t.Parallel()
	for want, tuning := range map[string]Tuning{
		"invoice rate is 2": {InvoiceRate: 2}, "loop repeats is 1": {LoopRepeats: 1}, "long prompt is -1": {LongTokens: -1},
		"band 2 is out of order": {DenialBands: []DenialBand{{9, 1}, {3, 1}}},
	} {
		if _, err := New(Config{Tuning: tuning}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error = %v, want %q", err, want)
		}
	}
}
