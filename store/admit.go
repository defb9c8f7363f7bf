package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"crosstalk/canary"
)

// Reasons why probes are not admitted.
var (
	ErrPaused = errors.New("the target is paused")
	ErrBudget = errors.New("the day's budget does not cover it")
	// ErrBusy means that the pool's permits are taken. Ask again: the round keeps
	// its place in the line.
	ErrBusy = errors.New("the concurrency cap is reached")
)

// Admission asks to send a group of probes.
type Admission struct {
	RoundID int64
	Target  canary.Target
	Intents []canary.Intent
	// Most is how many the round would have in flight at once, and Least how many
	// it will make do with.
	Least, Most int
	Account     canary.Account
	// Available says how much may be spent, given what the day's accounts have.
	Available func(spent map[canary.Account]canary.Spend) int64
}

// Admitted is leave to send.
type Admitted struct {
	// Permits is how many may be in flight, until Record releases them.
	Permits int
	// RetryAt is set while the endpoint is asking us to stay away; see Approach.
	RetryAt time.Time
}

// Admit takes permits, reserves budget and makes the intents durable, all or
// nothing. It fills in each intent's id. No request may leave without it.
func (s *Store) Admit(ctx context.Context, a Admission, now time.Time) (Admitted, error) {
	call := &admitting{Admission: a, now: now}
	if err := s.admissions.do(ctx, s, call, s.admitAll); err != nil {
		return Admitted{}, fmt.Errorf("admit probes: %w", err)
	}
	if n := copy(a.Intents, call.stored); n > 0 {
		s.issuer.note(call.stored[n-1].ID)
	}
	return call.admitted, call.refusal
}

// admitting is an admission, and what came of it. A refusal commits, so that a round's
// place in the line is kept or given up.
type admitting struct {
	Admission
	now time.Time

	admitted Admitted
	refusal  error
	stored   []canary.Intent
}

// poolOf names the row that holds a target's caps.
func poolOf(t canary.Target) string {
	if t.Caps.Pool != "" {
		return "pool/" + t.Caps.Pool
	}
	return "target/" + t.Name
}

func (s *Store) admitAll(ctx context.Context, tx *sql.Tx, calls []*admitting) error {
	line, err := s.lockLine(ctx, tx, calls)
	if err != nil {
		return err
	}
	days := make([]targetDay, len(calls))
	for i, c := range calls {
		days[i] = targetDay{c.Target.Name, dayOf(c.now)}
	}
	purse, err := s.openPurse(ctx, tx, days)
	if err != nil {
		return err
	}

	var intents []canary.Intent
	for _, c := range calls {
		var cost canary.Spend
		for _, in := range c.Intents {
			cost = cost.Plus(c.Target.Budget.Reserved(in))
		}
		affordable, err := purse.affords(ctx, c.Admission, cost, c.now)
		if err != nil {
			return err
		}
		if c.admitted, c.refusal = line.ask(c.Admission, affordable, c.now); c.refusal == nil {
			purse.pay(c.Admission, cost, c.now)
			intents = append(intents, c.Intents...)
		}
	}
	if err := s.addSpending(ctx, tx, purse.paid); err != nil {
		return err
	}
	if err := s.saveLine(ctx, tx, line); err != nil {
		return err
	}
	if len(intents) > 0 {
		if err := s.skipLostIDs(ctx, tx, calls[0].now); err != nil {
			return err
		}
	}
	err = s.insertIntents(ctx, tx, intents)
	for _, c := range calls {
		if c.stored = nil; c.refusal == nil {
			c.stored, intents = intents[:len(c.Intents)], intents[len(c.Intents):]
		}
	}
	return err
}
