package store

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"sync"
)

// mostInBatch bounds the items that share a transaction.
const mostInBatch = 256

// A batcher lets the rounds that need the same kind of write at the same time share a
// transaction and its statements. Nothing waits for company: a batch is whatever came
// while the one before it ran. So a quiet replica writes at once, and a busy one holds
// one connection however many rounds it runs.
type batcher[T any] struct {
	mu      sync.Mutex
	busy    bool
	waiting []*batched[T]
}

type batched[T any] struct {
	item T
	// done gets the outcome, or errLead or errAlone.
	done chan error
}

var (
	errLead  = errors.New("run the next batch")
	errAlone = errors.New("the batch was rolled back")
)

// do returns once write has been committed with item among its items. If write fails for
// several, each is tried alone, so that an error is only ever its own item's. So write
// may be given an item twice, and must not count on what it left in it.
func (b *batcher[T]) do(ctx context.Context, s *Store, item T, write func(context.Context, *sql.Tx, []T) error) error {
	call := &batched[T]{item, make(chan error, 1)}
	b.mu.Lock()
	if b.waiting = append(b.waiting, call); !b.busy {
		b.busy = true
		call.done <- errLead
	}
	b.mu.Unlock()

	err := b.await(ctx, call)
	if errors.Is(err, errLead) {
		b.lead(ctx, s, write)
		err = <-call.done
	}
	if errors.Is(err, errAlone) {
		err = s.inTx(ctx, func(tx *sql.Tx) error { return write(ctx, tx, []T{item}) })
	}
	return err
}

// await gives up with ctx, unless the call has been taken from the line.
func (b *batcher[T]) await(ctx context.Context, call *batched[T]) error {
	select {
	case err := <-call.done:
		return err
	case <-ctx.Done():
	}
	b.mu.Lock()
	if i := slices.Index(b.waiting, call); i >= 0 && len(call.done) == 0 {
		b.waiting = slices.Delete(b.waiting, i, i+1)
		call.done <- ctx.Err()
	}
	b.mu.Unlock()
	return <-call.done
}

// lead runs the batch at the head of the line, where the caller is, and hands over.
func (b *batcher[T]) lead(ctx context.Context, s *Store, write func(context.Context, *sql.Tx, []T) error) {
	b.mu.Lock()
	n := min(len(b.waiting), mostInBatch)
	calls := b.waiting[:n]
	b.waiting = slices.Clone(b.waiting[n:])
	b.mu.Unlock()

	items := make([]T, n)
	for i, call := range calls {
		items[i] = call.item
	}
	written := false
	err := s.inTx(ctx, func(tx *sql.Tx) error {
		err := write(ctx, tx, items)
		written = err == nil
		return err
	})
	if err != nil && !written && n > 1 { // A commit that failed may still have taken effect.
		err = errAlone
	}
	for _, call := range calls {
		call.done <- err
	}

	b.mu.Lock()
	defer b.mu.Unlock()
	if b.busy = len(b.waiting) > 0; b.busy {
		b.waiting[0].done <- errLead
	}
}
