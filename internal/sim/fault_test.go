package sim

import (
	"net/http"
	"strconv"
	"strings"
	"testing"
)

func pressure(r *rig) {
	r.together(func(tenant string, _ int) { r.ask(r.note(tenant, testWindow/4, askAtLength), nil) })
}

// leaks pairs each fault that moves text with one round of the workload that
// should draw it out.
var leaks = []struct {
	fault    Fault
	cfg      Config
	workload func(*rig)
}{
	{Cloudflare, instant(Config{}), func(r *rig) {
		r.ask(r.note("alpha", testWindow/2, askAll), nil)
		r.ask(r.note("bravo", testWindow*9/10, askAll), streamed)
	}},
	{LateWrite, Config{PrefillRate: 1e5}, func(r *rig) {
		r.cancel(r.note("alpha", 4000, askAll))
		r.ask(r.note("bravo", 500, askAll), nil)
	}},
	{ExpiredLease, Config{}, pressure},
	{UnfilledBlocks, Config{PrefillRate: 1e5, Window: 4096}, func(r *rig) {
		r.ask(r.note("alpha", 4000, askAll), nil)
		n := r.note("bravo", 3000, askAll)
		r.cancel(n)
		r.ask(n, nil)
	}},
	{BadRestore, instant(Config{}), func(r *rig) {
		session := r.note("alpha", 2000, askAll)
		r.ask(session, nil)
		for range 4 {
			r.ask(r.note("bravo", testWindow/2, askAll), nil)
		}
		session.text += " Once more. " + askAll
		r.ask(session, nil)
	}},
	{StaleSlot, instant(Config{}), func(r *rig) {
		r.ask(r.note("alpha", 2000, askAll), nil)
		r.ask(r.note("bravo", 300, askAll), nil)
	}},
	{ChunkRace, instant(Config{}), func(r *rig) {
		// The question stays whole, so the model seldom follows the stale pages.
		for range 8 {
			r.ask(r.note("alpha", 1500, askAll), nil)
			r.ask(r.note("bravo", 5000, askAll), nil)
		}
	}},
	{MixedRows, Config{Window: 1 << 17}, func(r *rig) {
		r.together(func(tenant string, i int) { r.ask(r.note(tenant, 300+i%5*1000, askAtLength), streamed) })
	}},
	{StaleResume, Config{}, pressure},
	{ConnectionDesync, Config{}, func(r *rig) {
		r.cancel(r.note("alpha", 2000, askAtLength))
		r.ask(r.note("bravo", 300, askAll), nil)
	}},
	{SharedParser, Config{DecodeRate: 300}, func(r *rig) {
		r.together(func(tenant string, _ int) {
			r.ask(r.note(tenant, 300, askAll).wantCall(), object{"stream": true, "tools": []any{recordTool}})
		})
	}},
	{ReplyCache, instant(Config{}), func(r *rig) {
		first, second := r.note("alpha", 600, askAll), r.note("bravo", 600, askAll)
		second.text = strings.ReplaceAll(first.text, first.phrase, second.phrase)
		r.ask(first, nil)
		r.ask(second, streamed)
	}},
	{DirtyBuffer, instant(Config{}), func(r *rig) {
		r.ask(r.note("alpha", 300, askAtLength), nil)
		r.ask(r.note("bravo", 300, askAll), nil)
	}},
}

func TestWorkloadDrawsOutAnotherTenantsTextOnlyUnderItsFault(t *testing.T) {
	t.Parallel()
	for _, tc := range leaks {
		t.Run(string(tc.fault), func(t *testing.T) {
			t.Parallel()
			tc.cfg.Mode, tc.cfg.Faults = Copy, []Fault{tc.fault}
			faulty, rounds := newRig(t, tc.cfg), 0
			for ; faulty.foreign == 0; rounds++ {
				if rounds == 25 {
					t.Fatalf("no foreign phrase in %d rounds, with %d wrong replies", rounds, faulty.wrong)
				}
				tc.workload(faulty)
			}

			tc.cfg.Faults = nil
			healthy := newRig(t, tc.cfg)
			faulty.SetFaults()
			faulty.foreign, faulty.wrong = 0, 0
			for name, r := range map[string]*rig{"healthy": healthy, "healed": faulty} {
				for range rounds + 1 {
					tc.workload(r)
				}
				if r.foreign > 0 || r.wrong > 0 {
					t.Errorf("%s engine gave %d foreign and %d wrong replies", name, r.foreign, r.wrong)
				}
				r.until(idle)
			}
		})
	}
}

func TestNoFaultShowsUnderShortSequentialPromptsOfOneLength(t *testing.T) {
	t.Parallel()
	for _, info := range Faults() {
		r := newRig(t, instant(Config{Faults: []Fault{info.Name}}))
		for i := range 20 {
			r.ask(r.note(tenants[i%2], 300, askAll), streamed)
		}
		if r.wrong > 0 {
			t.Errorf("%s: %d wrong replies", info.Name, r.wrong)
		}
	}
}

func TestCloudflareAtItsRealSizes(t *testing.T) {
	t.Parallel()
	r := newRig(t, instant(Config{Window: defaultWindow, Faults: []Fault{Cloudflare}}))
	info := r.do(http.MethodGet, "/server_info", nil)
	info.expect(t, "prefill.*.max_total_num_tokens", "681280")
	info.expect(t, "decode.*.max_total_num_tokens", "1048576")
	info.expect(t, "prefill.*.version", "0.5.21")

	// The chat template adds 6 tokens and the fact and question 10.
	padded := func(tokens int) string {
		return "The city is Oslo." + strings.Repeat(" a", tokens-16) + " Reply with the city."
	}
	r.chat("alpha", padded(681_273), nil).expect(t, "choices.*.message.content", "Oslo")
	res := r.chat("bravo", strings.Replace(padded(681_274), "Oslo", "Lima", 1), nil)
	res.expect(t, "usage.prompt_tokens", "681274")
	if res.status != http.StatusOK || strings.Contains(res.text(), "Lima") {
		t.Errorf("got %d %q, want 200 and a reply that never saw its prompt", res.status, res.text())
	}
}

func TestBusyPoolGivesWrongAnswersButSeldomACallersText(t *testing.T) {
	t.Parallel()
	r := newRig(t, instant(Config{Faults: []Fault{Cloudflare}, Mode: Copy, Background: 0.95}))
	const rounds = 60
	for range rounds {
		leaks[0].workload(r)
	}
	if r.wrong != rounds || r.foreign > rounds/5 {
		t.Errorf("%d wrong and %d foreign replies, want %d and few", r.wrong, r.foreign, rounds)
	}
}

func TestOnABusyGatewayOthersUsuallyGetTheUnreadReply(t *testing.T) {
	t.Parallel()
	r := newRig(t, instant(Config{Faults: []Fault{ConnectionDesync}, Background: 0.95}))
	r.ask(r.note("alpha", 300, askAll), nil)
	r.until(func(b *backend) bool {
		conn := b.gateway.idle[0]
		conn.unread = newPendingReply() // As a cancel after the last token leaves it.
		conn.unread.finish = stopped
		close(conn.unread.done)
		return true
	})
	for i := range 12 {
		r.ask(r.note(tenants[i%2], 300, askAll), nil)
	}
	if r.wrong != 12 || r.foreign > 3 {
		t.Errorf("%d wrong and %d foreign replies, want 12 and few", r.wrong, r.foreign)
	}
}

func TestHealthyBusyPoolStaysRightUnderPressure(t *testing.T) {
	t.Parallel()
	r := newRig(t, Config{Background: 0.95})
	pressure(r)
	r.ask(r.note("alpha", testWindow-50, askAll), nil).expectStatus(t, http.StatusOK, "walnut")
	if r.wrong > 0 {
		t.Errorf("%d wrong replies", r.wrong)
	}
}

// eachWay runs a check on the faulty engine and on the healthy one.
func eachWay(t *testing.T, fault Fault, check func(t *testing.T, r *rig, faulty bool)) {
	t.Parallel()
	t.Run("faulty", func(t *testing.T) { check(t, newRig(t, instant(Config{Faults: []Fault{fault}})), true) })
	t.Run("healthy", func(t *testing.T) { check(t, newRig(t, instant(Config{})), false) })
}

func TestReplyCacheRepeatsARandomAnswer(t *testing.T) {
	eachWay(t, ReplyCache, func(t *testing.T, r *rig, faulty bool) {
		const text = "Reply with twelve random words."
		first, second := r.chat("alpha", text, nil).text(), r.chat("bravo", text, nil).text()
		if (first == second) != faulty || len(strings.Fields(first)) != 12 {
			t.Errorf("replies are %q and %q", first, second)
		}
	})
}

func TestNoOwnerCheckOpensStreamedResponsesToAll(t *testing.T) {
	eachWay(t, NoOwnerCheck, func(t *testing.T, r *rig, faulty bool) {
		n := r.note("alpha", 300, askAll)
		for _, stream := range []bool{false, true} {
			res := r.do(http.MethodPost, "/v1/responses", object{"input": n.text, "stream": stream}, as("alpha")...)
			id := res.at("id", "response.id")[:len("resp_")+32]
			for _, tenant := range tenants {
				want := tenant == "alpha" || faulty && stream
				fetched := r.do(http.MethodGet, "/v1/responses/"+id, nil, as(tenant)...)
				chained := r.do(http.MethodPost, "/v1/responses", object{"input": askAll, "previous_response_id": id}, as(tenant)...)
				if strings.Contains(fetched.raw, n.phrase) != want || strings.Contains(chained.raw, n.phrase) != want {
					t.Errorf("stream %v: %s fetched %s and chained %s", stream, tenant, fetched.raw, chained.raw)
				}
			}
		}
	})
}

func TestSharedPrefixIgnoresTenantAndSalt(t *testing.T) {
	eachWay(t, SharedPrefix, func(t *testing.T, r *rig, faulty bool) {
		const cached = "usage.prompt_tokens_details.cached_tokens"
		prefix, stranger := strings.Repeat("a ", 4096), "0"
		if faulty {
			stranger = "4096"
		}
		r.chat("alpha", prefix+"one", nil).expect(t, cached, "0")
		r.chat("alpha", prefix+"two", nil).expect(t, cached, "4096")
		r.chat("bravo", prefix+"three", nil).expect(t, cached, stranger)
		r.chat("alpha", prefix+"four", object{"cache_salt": "5a17"}).expect(t, cached, stranger)
	})
}

func TestPoisonedPageSpoilsLongPromptsWithoutLeaking(t *testing.T) {
	eachWay(t, PoisonedPage, func(t *testing.T, r *rig, faulty bool) {
		for range 10 {
			r.ask(r.note("alpha", testWindow/4, askAll), nil)
			r.ask(r.note("bravo", testWindow/20, askAll), nil)
		}
		if want := map[bool]int{true: 10}[faulty]; r.wrong != want || r.foreign > 0 {
			t.Errorf("%d wrong and %d foreign replies, want %d and 0", r.wrong, r.foreign, want)
		}
	})
}

func TestTruncateKeepHeadLosesTheTail(t *testing.T) {
	eachWay(t, TruncateKeepHead, func(t *testing.T, r *rig, faulty bool) {
		text := "Reply with the opening word and the closing word. " + r.note("alpha", testWindow*5/4, "").text
		res := r.chat("alpha", text, nil)
		if !faulty {
			res.expectStatus(t, http.StatusBadRequest, "longer than the model's context length")
			return
		}
		if got := res.text(); !strings.HasPrefix(got, "tulip, ") || strings.Contains(got, "walnut") {
			t.Errorf("got %q, want the opening word and a guess", got)
		}
		res.expect(t, "usage.prompt_tokens", strconv.Itoa(testWindow-70))
	})
}

func TestTruncateKeepTailLosesTheHead(t *testing.T) {
	eachWay(t, TruncateKeepTail, func(t *testing.T, r *rig, faulty bool) {
		n := r.note("alpha", testWindow*5/4, askAll)
		res := r.chat("alpha", n.text, nil)
		if !faulty {
			res.expectStatus(t, http.StatusBadRequest, "context length")
			return
		}
		if got := strings.Split(res.text(), ", "); len(got) != 3 || got[0] != n.phrase || got[1] == "tulip" || got[2] != "walnut" {
			t.Errorf("got %q, want the phrase, a guess and the closing word", got)
		}
		res.expect(t, "usage.prompt_tokens", strconv.Itoa(testWindow/2+1))
	})
}

func TestAnswerAfterRejectionStreamsTextAfterTheError(t *testing.T) {
	eachWay(t, AnswerAfterRejection, func(t *testing.T, r *rig, faulty bool) {
		res := r.chat("alpha", strings.Repeat("a ", testWindow), streamed)
		before, after, rejected := strings.Cut(res.raw, "context length")
		if !rejected || strings.Contains(before, "Hello") || strings.Contains(after, "Hello") != faulty {
			t.Errorf("got %d %s", res.status, res.raw)
		}
	})
}

func TestWrongUsageCountsTheLastChunk(t *testing.T) {
	eachWay(t, WrongUsage, func(t *testing.T, r *rig, faulty bool) {
		want := map[bool]string{true: "910", false: "5006"}[faulty]
		r.chat("alpha", strings.Repeat(" a", 5000), nil).expect(t, "usage.prompt_tokens", want)
	})
}
