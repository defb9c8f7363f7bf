package round

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"crosstalk/canary"
	"crosstalk/canary/scenario"
	"crosstalk/canary/schedule"
	"crosstalk/store"
)

const (
	// widthPatience is how long a burst waits for all its permits before it makes
	// do with fewer.
	widthPatience = 5 * time.Second
	// longestWait is how long a round waits out a Retry-After. Past it the round
	// ends, and later ones keep away too.
	longestWait = time.Minute
	// longestRetryAfter bounds what a wrong header can cost.
	longestRetryAfter = 24 * time.Hour
	// throttlePause is kept after a rate limit that names no time.
	throttlePause = time.Second
)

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
	if len(intents) == 0 {
		return results
	}
	permits, err := s.admit(ctx, min(width, len(intents)), intents)
	if err != nil {
		for _, i := range of {
			s.refused(steps[i].Key(), err)
		}
		return results
	}

	recorder := s.newRecorder(ctx)
	defer recorder.close()
	var next atomic.Int64
	var wg sync.WaitGroup
	start := time.Now()
	for range permits {
		wg.Go(func() {
			for n := next.Add(1) - 1; int(n) < len(intents); n = next.Add(1) - 1 {
				step := steps[of[n]]
				sleep(ctx, step.Delay-time.Since(start))
				results[of[n]] = s.probe(ctx, step, intents[n], recorder)
			}
		})
	}
	wg.Wait()
	return results
}

// admit waits for permits and makes the intents durable.
func (s *session) admit(ctx context.Context, width int, intents []canary.Intent) (permits int, err error) {
	width = min(width, s.prober.target.Caps.Concurrency)
	a := store.Admission{
		RoundID: s.round.ID, Target: s.prober.target, Intents: intents, Least: width, Most: width, Account: s.account,
		Available: func(spent schedule.Spent) int64 {
			available := s.plan.Available(s.account, spent)
			if len(intents) == 1 && intents[0].Band.Past() {
				// It should cost nothing in the end, so it may lean on all but the short rounds' share.
				return max(available, s.plan.Available(canary.FollowUpAccount, spent))
			}
			return available
		},
	}
	for start, pause := time.Now(), 5*time.Millisecond; ; pause = min(2*pause, 250*time.Millisecond) {
		if err := s.waitOutRetryAfter(ctx); err != nil {
			return 0, err
		}
		now := s.now()
		for i := range intents {
			intents[i].CreatedAt = now
		}
		// A cancel in mid-commit would leave it unknown whether the intents exist.
		txCtx, cancel := context.WithTimeout(context.WithoutCancel(ctx), commitTimeout)
		admitted, err := s.store.Admit(txCtx, a, now)
		cancel()
		switch {
		case err == nil:
			s.prober.stayAway(admitted.RetryAt)
			s.scanner.issued(intents[len(intents)-1].ID)
			return admitted.Permits, nil
		case errors.Is(err, store.ErrBusy):
			if sleep(ctx, pause); time.Since(start) > widthPatience {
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

// waitOutRetryAfter returns nil once a probe may leave.
func (s *session) waitOutRetryAfter(ctx context.Context) error {
	for waited := (time.Time{}); ; {
		if err := s.stopped(ctx); err != nil {
			return err
		}
		until := s.prober.stayAway(time.Time{})
		wait := until.Sub(s.now())
		if wait > longestWait {
			return errStayAway{until}
		} else if wait <= 0 || until.Equal(waited) {
			return nil
		}
		sleep(ctx, wait)
		waited = until
	}
}

// clearToSend waits for the declared rates and any Retry-After.
func (s *session) clearToSend(ctx context.Context, in canary.Intent) error {
	if caps := s.prober.target.Caps; (caps.RequestsPerMinute > 0 || caps.TokensPerMinute > 0) && s.stopped(ctx) == nil {
		at, err := s.store.Pace(ctx, s.prober.target, in.Tokens+in.Delivery.ReplyTokens, s.now())
		if err != nil && ctx.Err() == nil {
			s.halt(errDatabaseDown)
		}
		sleep(ctx, at.Sub(s.now()))
	}
	return s.waitOutRetryAfter(ctx)
}

// probe sends one admitted probe, judges it and hands it to the recorder.
func (s *session) probe(ctx context.Context, step scenario.Step, in canary.Intent, recorder *recorder) scenario.Result {
	if step.HasMarker() {
		in.Prompt.Marker = s.scanner.key.Spell(in.MarkerID)
	}
	reply := canary.Reply{Receipt: canary.Receipt{Status: canary.Unsent}}
	if err := s.clearToSend(ctx, in); err == nil {
		reply = s.prober.send(ctx, canary.Request{
			ProbeID: in.ID, Tenant: step.Tenant, Backend: step.Backend, Prompt: in.Prompt, Delivery: in.Delivery,
		}, in.Band.Short())
	} else {
		s.refused(step.Key(), err)
	}
	reply.SentAt = s.now().Add(-reply.Duration) // One clock times everything that is stored.

	var retryAt time.Time
	if reply.RetryAfter > 0 || reply.Status == canary.Throttled {
		retryAt = s.prober.stayAway(s.now().Add(min(max(reply.RetryAfter, throttlePause), longestRetryAfter)))
	}
	p, findings := s.judge(ctx, in, reply)
	budget := s.prober.target.Budget
	sealed := s.store.Seal(&p, reply.Text)
	recorder.add(store.Ended{Probe: p, Sealed: sealed, Refund: budget.Reserved(in).Minus(budget.SpentOn(p, len(reply.Text.Answer)+reply.ReasoningBytes))}, findings, retryAt)
	s.hooks.Probe(p)
	return scenario.Result{Probe: p, AnswerSum: sha256.Sum256([]byte(reply.Text.Answer)), AnswerBytes: len(reply.Text.Answer)}
}
