package sim

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"net/http"
	"time"
)

// An api speaks one wire format, for one exchange.
type api interface {
	// key returns the caller's API key.
	key() string
	// parse fills in the exchange's request.
	parse(body []byte) *failure
	// refusal returns the status and body that report f.
	refusal(f *failure) (int, object)
	// whole returns the body of a finished reply that is not streamed.
	whole() object

	// A stream is begin, any number of deltas, then end. interrupt reports a
	// failure inside it.
	begin()
	delta(p piece)
	interrupt(f *failure)
	end()
}

// An exchange is one HTTP request to the model, and its reply.
type exchange struct {
	s        *Server
	w        http.ResponseWriter
	r        *http.Request
	id       string // 32 hex digits, from which each API makes its ids.
	arrived  time.Time
	backend  *backend
	sent     int // Tokens in the prompt as it came.
	req      *request
	out      *reply
	begun    bool
	oddsSent bool
}

func (s *Server) route(pattern string, speak func(*exchange) api) {
	s.mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		x := s.newExchange(w, r)
		x.run(speak(x))
	})
}

func (s *Server) newExchange(w http.ResponseWriter, r *http.Request) *exchange {
	s.mu.Lock()
	s.stats.Requests++
	rng := rand.New(rand.NewPCG(s.rng.Uint64(), s.rng.Uint64()))
	s.mu.Unlock()
	x := &exchange{
		s: s, w: w, r: r,
		id:      fmt.Sprintf("%016x%016x", rng.Uint64(), rng.Uint64()),
		arrived: time.Now(),
		req:     &request{rng: rng},
		out:     newReply(),
	}
	w.Header().Set("X-Request-Id", x.requestID())
	return x
}

func (x *exchange) requestID() string { return "req_" + x.id }

// model is the name to reply under: the one asked for, if any.
func (x *exchange) model() string { return cmp.Or(x.req.model, x.s.cfg.Model) }

// writtenToCache counts the prompt's whole pages that were not in the cache before.
func (x *exchange) writtenToCache() int {
	t := x.out.totals
	return max(t.prompt-t.prompt%x.s.cfg.PageTokens-t.cached, 0)
}

// key is where most APIs carry it.
func (x *exchange) key() string { return bearer(x.r) }

// run logs each outcome before the client can see the reply end.
func (x *exchange) run(a api) {
	f := x.accept(a)
	if f == nil {
		f = x.backend.admit(x.req)
	}
	switch {
	case f == nil:
		x.answer(a, "")
	case x.req.standIn:
		x.open(a)
		a.interrupt(f)
		x.answer(a, outcomeRejected)
	case x.r.Context().Err() != nil:
		x.record(outcomeCancelled)
	default:
		x.refuse(a, f)
	}
}

// accept authenticates, reads and parses the request, and gives it a backend.
func (x *exchange) accept(a api) (f *failure) {
	req := x.req
	// The body comes first, so that an upload is never cut off by its refusal.
	body, unread := x.read()
	if req.tenant, f = x.s.tenant(a.key()); f != nil {
		return f
	}
	if unread != nil {
		return unread
	}
	candidates, f := x.s.candidates(x.r)
	if f != nil {
		return f
	}
	x.backend = pick(req.rng, candidates)
	x.w.Header().Set(backendHeader, x.backend.name)

	if f := a.parse(body); f != nil {
		return f
	}
	req.callerID = cmp.Or(req.callerID, x.r.Header.Get("X-Request-Id"))
	switch {
	case req.badImage:
		return invalidf("", "An image could not be read. Send a PNG of at most %d pixels, in base64.", mostPixels)
	case req.logprobs && x.s.cfg.Logprobs == RefuseLogprobs:
		return unsupportedParameter("logprobs", "")
	case req.alternatives < 0 || req.alternatives > mostAlternatives:
		return invalidf("top_logprobs", "Ask for 0 to %d log-probabilities, not %d.", mostAlternatives, req.alternatives)
	case len(req.prompt) == 0:
		return invalidf("", "The prompt is empty.")
	case req.allowance < 0:
		return invalidf("", "The output limit must be at least 1, got %d.", req.allowance)
	}
	req.prompt = appendTokens(req.prompt, "assistant\n")
	x.sent = len(req.prompt)
	if len(req.images) > 0 {
		req.textHash = hashTokens(2, without(req.prompt, req.images))
	}
	return nil
}

func (x *exchange) refuse(a api, f *failure) {
	outcome := outcomeInvalid
	if f.tooLong() {
		outcome = outcomeRejected
	} else if f.kind == unauthorized {
		outcome = outcomeUnauthorized
	}
	x.record(outcome)
	if f.kind == shielded {
		writeJSON(x.w, f.status, shieldError())
		return
	}
	if late, ok := a.(interface{ refuseInStream(*failure) bool }); ok && x.req.stream && late.refuseInStream(f) {
		return
	}
	status, body := a.refusal(f)
	writeJSON(x.w, status, body)
}

// answer runs the request. An empty outcome is settled by how the reply ends.
func (x *exchange) answer(a api, outcome string) {
	if outcome == "" {
		x.s.countAccepted(x.sent)
	}
	if x.req.stream {
		x.out.sink = func(p piece) {
			x.open(a)
			a.delta(p)
		}
	}
	x.backend.serve(x.r.Context(), x.req, x.out)
	switch {
	case x.out.finish == cancelled || x.r.Context().Err() != nil:
		x.record(outcomeCancelled)
		return
	case outcome != "":
	case x.req.standIn:
		outcome = outcomeStandIn
	case x.req.truncated:
		outcome = outcomeTruncated
	default:
		outcome = outcomeOK
	}
	x.record(outcome)
	if !x.req.stream {
		writeJSON(x.w, http.StatusOK, a.whole())
		return
	}
	x.open(a)
	a.end()
}

// open begins the stream, once. Headers wait for the first token, as SGLang's do.
func (x *exchange) open(a api) {
	if !x.begun {
		x.begun = true
		a.begin()
	}
}
