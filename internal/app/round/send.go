package round

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"crosstalk/canary"
	"crosstalk/canary/scenario"
	"crosstalk/canary/schedule"
	"crosstalk/internal/base/wait"
	"crosstalk/store"
)

// widthPatience is how long a burst waits for all its permits before it makes do
// with fewer.
const widthPatience = 5 * time.Second

// Send implements scenario.Sender. A step that is held, or that the budget or the
// database refuses, gets no row and comes back Unsent.
func (s *session) Send(ctx context.Context, width int, steps []scenario.Step) []scenario.Result {
	results := make([]scenario.Result, len(steps))
	var intents []canary.Intent
	var of []int // The step that each intent is for.
	for i, step := range steps {
		in := step.Intent()
		in.RoundID, in.Target, in.MarkerID = s.round.ID, s.round.Target, step.MarkerOf
		if in.MarkerID == 0 && step.HasMarker() {
			in.MarkerID = store.OwnMarker
		}
		results[i].Intent, results[i].Outcome.Status = in, canary.Unsent
		if s.holds != nil && s.holds.Holds(in.Scenario, in.Tokens, in.Pinned) {
			s.refused(step.Key(), errHeld)
			continue
		}
		intents, of = append(intents, in), append(of, i)
	}
	for len(intents) > 0 {
		n := loadSize(s.prober.target.Caps, intents)
		linkResends(intents[:n], of, results)
		s.sendLoad(ctx, width, steps, intents[:n], of[:n], results)
		intents, of = intents[n:], of[n:]
	}
	s.cleanUp(ctx, keptSetups)
	return results
}

// linkResends points each resend in a load at its first copy, which may have been
// held, or have gone in an earlier load.
func linkResends(load []canary.Intent, of []int, results []scenario.Result) {
	for n := range load {
		if in := &load[n]; in.Resends > 0 {
			first := of[n] - in.Resends
			if m := slices.Index(of[:n], first); m >= 0 {
				in.Resends = n - m
			} else if in.Resends = 0; results[first].ID != 0 {
				in.MarkerID = results[first].MarkerID
			}
		}
	}
}

// sendLoad admits intents together and sends them. The nth is for the step, and
// fills in the result, at index of[n].
func (s *session) sendLoad(ctx context.Context, width int, steps []scenario.Step, intents []canary.Intent, of []int, results []scenario.Result) {
	permits, err := s.admit(ctx, min(width, len(intents)), intents)
	if err != nil {
		for _, i := range of {
			s.refused(steps[i].Key(), err)
		}
		return
	}

	recorder := s.newRecorder(ctx)
	defer func() {
		defer s.waitedSince(time.Now())
		recorder.close()
	}()
	var next atomic.Int64
	var wg sync.WaitGroup
	start := time.Now()
	// Each is closed at its probe's first token, or else at its end.
	began := make([]chan struct{}, len(intents))
	for n := range began {
		began[n] = make(chan struct{})
	}
	for range permits {
		wg.Go(func() {
			for n := next.Add(1) - 1; int(n) < len(intents); n = next.Add(1) - 1 {
				step := steps[of[n]]
				wait.Sleep(ctx, step.Delay-time.Since(start))
				if back := intents[n].Resends; back > 0 {
					<-began[int(n)-back]
				}
				begin := sync.OnceFunc(func() { close(began[n]) })
				results[of[n]] = s.probe(ctx, step, intents[n], recorder, begin)
				begin()
			}
		})
	}
	wg.Wait()
}

// admit waits for tokens and permits, and makes the intents durable.
func (s *session) admit(ctx context.Context, width int, intents []canary.Intent) (permits int, err error) {
	width = min(width, s.prober.target.Caps.Concurrency)
	a := store.Admission{
		RoundID: s.round.ID, Target: s.prober.target, Intents: intents, Least: width, Most: width, Account: s.account,
		Available: s.available(intents),
	}
	if err := s.keptAway(ctx, intents); err != nil {
		return 0, err
	}
	if err := s.saveFor(ctx, intents); err != nil {
		return 0, err
	}
	for start, pause := time.Now(), 5*time.Millisecond; ; pause = min(2*pause, 250*time.Millisecond) {
		if err := s.stopped(ctx); err != nil {
			return 0, err
		}
		now := s.now()
		for i := range intents {
			intents[i].CreatedAt = now
		}
		// A cancel in mid-commit would leave it unknown whether the intents exist.
		txCtx, cancel := context.WithTimeout(context.WithoutCancel(ctx), commitTimeout)
		asked := time.Now()
		admitted, err := s.store.Admit(txCtx, a, now)
		s.waitedSince(asked)
		cancel()
		switch {
		case err == nil:
			if !admitted.RetryAt.IsZero() {
				s.prober.markAbsent()
			}
			s.scanner.issued(ctx, intents[len(intents)-1].ID)
			return admitted.Permits, nil
		case errors.Is(err, store.ErrBusy):
			if wait.Sleep(ctx, pause); time.Since(start) > widthPatience {
				a.Least = 1
			}
			continue
		case errors.Is(err, store.ErrBudget):
		case errors.Is(err, store.ErrPaused):
			s.interrupt(errPaused)
		case errors.Is(err, store.ErrRoundOver):
			s.interrupt(errLeaseLost)
		default:
			s.log.Error("probes were not sent, as their intents could not be stored", "round_id", s.round.ID, "error", err)
			s.halt(fmt.Errorf("%w: %w", errDatabaseDown, err))
		}
		return 0, err
	}
}

// available returns the rule for how much of the day's budget a load may take.
func (s *session) available(load []canary.Intent) func(schedule.Spent) int64 {
	return func(spent schedule.Spent) int64 {
		if s.locating {
			return s.plan.AvailableToLocate(spent)
		}
		available := s.plan.Available(s.account, spent)
		if len(load) == 1 && load[0].Band.Past() && load[0].Purpose == canary.ToBeRejected {
			// It should cost nothing in the end, so it may lean on all but the short rounds' share.
			return max(available, s.plan.Available(canary.FollowUpAccount, spent))
		}
		return available
	}
}

// haltOn stops the round if the store gave an error, which it returns.
func (s *session) haltOn(ctx context.Context, err error) error {
	if errors.Is(err, store.ErrRoundOver) {
		s.interrupt(errLeaseLost)
	} else if err != nil && ctx.Err() == nil {
		s.halt(fmt.Errorf("%w: %w", errDatabaseDown, err))
	}
	return err
}

// probe sends one admitted probe, judges it and hands it to the recorder.
func (s *session) probe(ctx context.Context, step scenario.Step, in canary.Intent, recorder *recorder, began func()) scenario.Result {
	if step.HasMarker() {
		in.Prompt.Marker = s.scanner.key.Spell(in.MarkerID)
	}
	if in.Prompt.Named {
		s.scanner.names.add(in)
	}
	reply := canary.Reply{Receipt: canary.Receipt{Status: canary.Unsent}}
	s.pace(ctx, in)
	absence, err := s.waitOutRetryAfter(ctx, in.Band.Short())
	if err == nil {
		reply = s.prober.client.Send(ctx, canary.Request{
			ProbeID: in.ID, Tenant: step.Tenant, Backend: step.Backend, Prompt: in.Prompt, Delivery: in.Delivery, Began: began, Using: step.Using,
			Timeout:   s.prober.timeout(in.Band.Short()),
			MayResend: func(rejected canary.Receipt) bool { return s.bookResend(ctx, in, rejected) },
		})
	} else {
		s.refused(step.Key(), err)
	}
	s.adopt(in, reply.Made)
	reply.SentAt = s.now().Add(-reply.Duration) // One clock times everything that is stored.

	p, findings := s.judge(ctx, in, reply)
	budget := s.prober.target.Budget
	sealed := s.store.Seal(&p, reply.Text)
	recorder.add(store.Ended{Probe: p, Sealed: sealed, Refund: budget.Reserved(in).Minus(budget.SpentOn(p, len(reply.Text.Answer)+reply.ReasoningBytes))}, findings)
	s.noteRetryAfter(ctx, absence, reply) // After the recorder has the findings, as it may wait for the database.
	s.hooks.Probe(p)
	return scenario.Result{
		Probe: p, AnswerSum: sha256.Sum256([]byte(reply.Text.Answer)), AnswerBytes: len(reply.Text.Answer), Alternatives: reply.Alternatives,
		Made: reply.Made,
	}
}
