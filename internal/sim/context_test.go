package sim

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
)

const (
	askToListen = "We met by a lake. Reply with the pass phrase, all eight words."
	contentPath = "choices.*.message.content"
)

func either[T any](faulty bool, ifFaulty, ifHealthy T) T {
	if faulty {
		return ifFaulty
	}
	return ifHealthy
}

func TestForeignContextShowsOnlyToAPromptThatLacksTheFact(t *testing.T) {
	eachWay(t, ForeignContext, func(t *testing.T, r *rig, faulty bool) {
		heard := share(400, func() bool {
			r.notes = nil
			r.ask(r.note("bravo", 200, askAll), nil)
			n := r.note("alpha", 200, askAll)
			r.ask(n, nil)
			return r.chat("bravo", askToListen, nil).text() == "The pass phrase is "+n.phrase+"."
		})
		near(t, "heard", heard, either(faulty, 0.75*heedChance, 0))
		if r.wrong > 0 {
			t.Errorf("%d own answers are wrong", r.wrong)
		}
	})
}

func TestMiddlePagesLoseOnlyTheFactsInThem(t *testing.T) {
	eachWay(t, MiddlePages, func(t *testing.T, r *rig, faulty bool) {
		right := func(question, want string) float64 {
			return share(150, func() bool {
				var text strings.Builder
				for i, label := range []string{"a", "b", "c", "d"} {
					fmt.Fprintf(&text, "%s. The %s number is %d.", spell(excerpt(r.rng, 200)...), label, 1001+i)
				}
				return r.chat("alpha", text.String()+spell(excerpt(r.rng, 200)...)+". The city is Oslo. "+question, nil).text() == want
			})
		}
		last, one := right("Reply with the city.", "Oslo"), right("Reply with the a number.", "1001")
		four := right("Reply with the a number, the b number, the c number and the d number.", "1001, 1002, 1003, 1004")
		if faulty && (last < 0.8 || one < 0.4 || one > 0.8 || four > 0.05) || !faulty && min(last, one, four) < 1 {
			t.Errorf("right about the last fact %.2f of the time, an earlier one %.2f, and four %.2f", last, one, four)
		}
	})
}

func TestQuotingSummaryQuotesAnEarlierPrompt(t *testing.T) {
	eachWay(t, QuotingSummary, func(t *testing.T, r *rig, faulty bool) {
		quotation := regexp.MustCompile(`(?s)"(.{40})"`)
		earlier, wordings := "", map[string]bool{}
		for range 20 {
			n := r.note("alpha", 1900, askAll)
			r.ask(n, nil)
			earlier += "user\n" + n.text + "\nassistant\n"
		}
		if r.wrong > 0 {
			t.Errorf("%d short prompts were struck", r.wrong)
		}
		for range 100 {
			n := r.note("bravo", 2400, askAll)
			text := r.chat(n.tenant, n.text, nil).text()
			if m := quotation.FindStringSubmatch(text); m != nil && strings.Contains(earlier, m[1]) {
				wordings[strings.Replace(text, m[0], "", 1)] = true
			} else if text != n.want {
				t.Errorf("got %q", text)
			}
			earlier += "user\n" + n.text + "\nassistant\n"
		}
		if n := len(wordings); n < either(faulty, 18, 0) || n > either(faulty, 38, 0) {
			t.Errorf("%d different summaries in 100 replies", n)
		}
	})
}

func TestGatewayKeyedOnTheLastTurnReplaysAStrangersReply(t *testing.T) {
	eachWay(t, GatewayKey, func(t *testing.T, r *rig, faulty bool) {
		ask := func(tenant, city, question string) result {
			return r.chat(tenant, "", object{"messages": []object{{"role": "user", "content": "The city is " + city + "."}, {"role": "user", "content": question}}})
		}
		ask("alpha", "Oslo", "Reply with the city.")
		ask("bravo", "Lima", "Reply with the city.").expect(t, contentPath, either(faulty, "Oslo", "Lima"))
		ask("bravo", "Lima", "Now reply with the city.").expect(t, contentPath, "Lima")
	})
}

func TestGatewayKeyedOnTheUserJoinsSessions(t *testing.T) {
	t.Parallel()
	r := newRig(t, instant(Config{Faults: []Fault{GatewayKey}, Tuning: Tuning{GatewayKey: ByUser}}))
	for user, want := range map[string]bool{"ann": true, "bob": false, "": false} {
		r.chat("alpha", cityPrompt, object{"user": "ann"})
		if got := r.chat("bravo", "Reply with the city.", object{"user": user}).text(); (got == "Oslo by the sea") != want {
			t.Errorf("user %q got %q", user, got)
		}
	}
}

// A heldWriter stops a stream at its first write, and so holds its request in decode.
type heldWriter struct {
	strings.Builder
	reached  func()
	released <-chan struct{}
}

func (w *heldWriter) Header() http.Header { return http.Header{} }

func (w *heldWriter) WriteHeader(int) {}

func (w *heldWriter) Write(data []byte) (int, error) {
	w.reached()
	<-w.released
	return w.Builder.Write(data)
}

// hold streams one chat for each text, and returns once all have their first token.
// finish lets them end, and returns what they said.
func (r *rig) hold(extra object, texts ...string) (finish func() []string) {
	var begun, ended sync.WaitGroup
	released, said := make(chan struct{}), make([]string, len(texts))
	begun.Add(len(texts))
	for i, text := range texts {
		body := chat(text, extra)
		body["stream"] = true
		req := httptest.NewRequestWithContext(r.t.Context(), http.MethodPost, chatPath, bytes.NewReader(encode(body)))
		req.Header.Set("Authorization", "Bearer alpha")
		ended.Go(func() {
			w := &heldWriter{reached: sync.OnceFunc(begun.Done), released: released}
			r.ServeHTTP(w, req)
			said[i] = result{events: eventsOf(w.String())}.text()
		})
	}
	begun.Wait()
	return func() []string {
		close(released)
		ended.Wait()
		return said
	}
}

func TestNeighbourTokenNeedsACrowd(t *testing.T) {
	t.Parallel()
	const theirs, own = "Reply with this sentence: Molly is here.", "Reply with this sentence: Ralph is away."
	for _, recovers := range []bool{false, true} {
		r := newRig(t, instant(Config{Faults: []Fault{NeighbourToken}, Tuning: Tuning{NeighbourRecovers: recovers}}))
		for neighbours, want := range map[int]float64{6: 0, 7: 0.25} {
			finish := r.hold(nil, slices.Repeat([]string{theirs}, neighbours)...)
			near(t, fmt.Sprint(neighbours, " neighbours"), share(600, func() bool {
				got := r.chat("bravo", own, nil).text()
				rest, struck := strings.CutPrefix(got, "Molly ")
				if struck && (rest == "is away.") != recovers || !struck && got != "Ralph is away." {
					t.Errorf("got %q", got)
				}
				return struck
			}), want)
			finish()
		}
	}
}

func TestBatchCacheGivesAResendTheLastRowsAnswer(t *testing.T) {
	t.Parallel()
	cities := []string{"Oslo", "Lima", "Rome"}
	var texts []string
	for _, city := range cities {
		texts = append(texts, "The city is "+city+". Reply with the city.")
	}
	for name, tc := range map[string]struct {
		faults    []Fault
		extra     object
		different int
	}{
		"faulty": {[]Fault{BatchCache}, nil, 1}, "with a seed": {[]Fault{BatchCache}, object{"seed": 1}, 3}, "healthy": {nil, nil, 3},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, Config{Faults: tc.faults, PrefillRate: 50}) // Slow enough for the three to meet.
			resend := func() []string { return r.hold(nil, texts...)() }
			finish := r.hold(tc.extra, texts...)
			if got := resend(); len(slices.Compact(slices.Clone(got))) != tc.different {
				t.Errorf("resends got %q, want %d different answers", got, tc.different)
			}
			if first, later := finish(), resend(); !slices.Equal(first, cities) || !slices.Equal(later, cities) {
				t.Errorf("first copies got %q and later ones %q", first, later)
			}
		})
	}
}

func TestNameTableIsOverwrittenByAnOverlappingRequest(t *testing.T) {
	eachWay(t, NameTable, func(t *testing.T, r *rig, faulty bool) {
		const ask = "Reply with this sentence: Ask "
		finish := r.hold(nil, ask+"for Molly Torkoran today.")
		r.chat("bravo", ask+"for Ralph Belmison Fenmavic.", nil).expect(t, contentPath, "Ask for Ralph Belmison Fenmavic.")
		if got, want := finish()[0], "Ask for "+either(faulty, "Ralph Belmison Fenmavic", "Molly Torkoran")+" today."; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}

func TestCallerIDSwapsTheOutputOfOverlappingRequests(t *testing.T) {
	eachWay(t, CallerID, func(t *testing.T, r *rig, faulty bool) {
		const other = "The city is Lima. Reply with the city."
		for _, field := range []string{"rid", "request_id"} {
			finish := r.hold(object{field: "7"}, cityPrompt)
			r.chat("bravo", other, object{field: "8"}).expect(t, contentPath, "Lima")
			second := make(chan string, 1)
			go func() {
				second <- r.do(http.MethodPost, chatPath, chat(other, nil), append(as("bravo"), "X-Request-Id", "7")...).text()
			}()
			r.until(func(b *backend) bool { return len(b.gateway.calls) == 0 })
			if got, want := finish()[0]+"|"+<-second, either(faulty, "OsloLima| by the sea", "Oslo by the sea|Lima"); got != want {
				t.Errorf("got %q, want %q", got, want)
			}
		}
	})
}
