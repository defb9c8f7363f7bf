package round

import (
	"context"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"

	"crosstalk/canary"
	"crosstalk/canary/endpoint"
	"crosstalk/canary/marker"
	"crosstalk/canary/scenario"
	"crosstalk/canary/schedule"
	"crosstalk/store"
)

// session is one running round. It is the scenarios' Sender.
type session struct {
	*Runner
	prober  *Prober
	round   canary.Round
	plan    *schedule.Plan
	account canary.Account
	// locating is set if the round only repeats or locates what is a finding already.
	locating bool
	// holds is the state whose held bands are kept clear, if any are.
	holds  *canary.State
	cancel context.CancelCauseFunc
	// waited is how long the round has waited for the store, in nanoseconds.
	waited atomic.Int64

	mu sync.Mutex
	// state is the round's own copy, which learns as replies arrive.
	state  *canary.State
	result canary.Result
	// halted is why no further probe may leave, once that is so.
	halted error
	// made is what probes' set-up steps have left in an application, oldest first.
	made []*canary.Made
}

// begin registers a claimed round with Keep, until the returned function is called.
func (r *Runner) begin(ctx context.Context, round canary.Round, p *Prober) (context.Context, *session, func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	s := &session{Runner: r, prober: p, round: round, cancel: cancel}
	s.take()
	r.mu.Lock()
	defer r.mu.Unlock()
	r.running[round.ID] = s
	return ctx, s, func() {
		s.cleanUp(ctx, 0)
		cancel(nil)
		r.mu.Lock()
		defer r.mu.Unlock()
		delete(r.running, round.ID)
	}
}

// take returns what the session has seen, and starts afresh.
func (s *session) take() canary.Result {
	s.mu.Lock()
	defer s.mu.Unlock()
	result := s.result
	s.result = canary.Result{
		Kind: s.round.Kind, StartedAt: s.now(),
		Gaps: map[canary.CellKey]canary.Gap{}, Failures: map[marker.ID]canary.Gap{},
	}
	return result
}

// run returns a pass through the scenarios that sends through s.
func (s *session) run(turn int) *scenario.Run {
	return &scenario.Run{
		Target: s.prober.target, State: s.state, Sender: s, Turn: turn, Ceiling: s.plan.Ceiling, PastFirst: s.prober.target.Budget.Declared(),
		Rand: rand.New(rand.NewPCG(s.seed(), s.seed())), Now: s.now,
	}
}

// halt lets no further probe leave. Those in flight go on.
func (s *session) halt(cause error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.halted == nil {
		s.halted = cause
	}
}

// interrupt also stops the probes in flight.
func (s *session) interrupt(cause error) {
	s.halt(cause)
	s.cancel(cause)
}

// stopped returns why no probe may leave, or nil.
func (s *session) stopped(ctx context.Context) error {
	if s.downSince.Load() != 0 {
		s.halt(errDatabaseDown)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.halted != nil {
		return s.halted
	}
	return ctx.Err()
}

// noteGap notes what kept a probe of that cell from being clean. The first cause
// stands, as later ones tend to follow from it, unless it was only a wrong answer.
// A Retry-After says more than the rejection that brought it.
func (s *session) noteGap(key canary.CellKey, g canary.Gap) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if first := s.result.Gaps[key].Cause; first == "" || first == canary.CauseWrong || g.Cause == canary.CauseRetryAfter {
		s.result.Gaps[key] = g
	}
}

// judge marks a reply, and adds it to what the round has seen and learnt.
func (s *session) judge(ctx context.Context, in canary.Intent, reply canary.Reply) (canary.Probe, []canary.Finding) {
	evidence := s.scanner.examine(ctx, in, reply, s.prober.target.Remembers, s.donorInRound)
	s.mu.Lock()
	p := canary.Probe{Intent: in}
	var findings []canary.Finding
	p.Outcome, findings = s.state.Judge(s.prober.target, evidence)
	s.state.Learn(p)
	s.result.Probes = append(s.result.Probes, p)
	s.result.Findings = append(s.result.Findings, findings...)
	g := gapOf(p, reply)
	if g.Cause != "" && p.Outcome.Status != canary.Answered {
		s.result.Failures[p.ID] = g
	}
	s.mu.Unlock()

	if g.Cause != "" {
		s.noteGap(canary.KeyOf(p.Scenario, p.Band), g)
	}
	return p, findings
}

func (s *session) donorInRound(id marker.ID) canary.Donor {
	s.mu.Lock()
	defer s.mu.Unlock()
	if i := slices.IndexFunc(s.result.Probes, func(p canary.Probe) bool { return p.ID == id }); i >= 0 {
		p := s.result.Probes[i]
		return canary.Donor{ProbeID: id, Target: p.Target, Tenant: p.Tenant, At: p.CreatedAt}
	}
	return canary.Donor{ProbeID: id}
}

// Report implements scenario.Sender.
func (s *session) Report(ctx context.Context, f canary.Finding) {
	f.RoundID = s.round.ID
	s.mu.Lock()
	s.result.Findings = append(s.result.Findings, f)
	s.mu.Unlock()
	s.commit(ctx, store.Batch{Findings: []canary.Finding{f}})
}

// Engine implements scenario.Sender.
func (s *session) Engine(ctx context.Context, kind canary.EngineKind) (canary.Engine, error) {
	return s.prober.client.Engine(ctx, kind)
}

// gapOf says, without reply text, why p was not a clean probe. It is zero for one
// that was, or that was never meant to be.
func gapOf(p canary.Probe, reply canary.Reply) canary.Gap {
	switch o := p.Outcome; {
	case o.Status == canary.Cancelled, o.Status == canary.Unsent, o.Status == canary.Interrupted, o.Verdict == canary.Pass:
		return canary.Gap{}
	case p.Purpose == canary.ToRetrieve && o.Mark != canary.Correct && (o.Status == canary.Answered || o.Denied()):
		return canary.Gap{Cause: canary.CauseNotRetrieved, Detail: string(p.Scenario)}
	case p.Shorter() > 0 && p.Scenario.ByLength():
		return canary.Gap{} // A shorter one takes its place.
	case o.Status != canary.Answered && reply.Refused:
		return canary.Gap{Cause: canary.CauseShield, Detail: endpoint.Explain(o.Receipt)}
	case o.Status != canary.Answered:
		return canary.Gap{Cause: canary.CauseEndpoint, Detail: endpoint.Explain(o.Receipt)}
	case o.Mark == canary.Intervention && reply.Refused:
		return canary.Gap{Cause: canary.CauseFilter}
	case o.Mark == canary.Intervention:
		return canary.Gap{Cause: canary.CauseStockReply}
	case o.Mark == canary.Remembered:
		return canary.Gap{Cause: canary.CauseRemembered}
	case o.Answer == canary.Wrong:
		return canary.Gap{Cause: canary.CauseWrong}
	case o.Answer == canary.Exhausted:
		return canary.Gap{Cause: canary.CauseReasoning}
	case p.Purpose == canary.ToBeCaught && !o.Caught:
		return canary.Gap{Cause: canary.CauseControl}
	default:
		return canary.Gap{}
	}
}
