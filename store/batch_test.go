package store

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"sync"
	"testing"
	"time"
)

func TestABatchSharesATransactionButNoError(t *testing.T) {
	t.Parallel()
	s, err := Open(t.Context(), Config{DataDir: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	const callers, bad, impatient = 20, 7, 13
	var b batcher[int]
	var sizes []int
	errBad, hold := errors.New("bad item"), make(chan struct{})
	write := func(ctx context.Context, tx *sql.Tx, items []int) error {
		<-hold
		sizes = append(sizes, len(items)) // SQLite runs one transaction at a time.
		_, err := s.insertRows(ctx, tx, `INSERT INTO clock (seen_at)`, rowsOf(items, oneColumn), ``)
		if slices.Contains(items, bad) {
			return errBad
		}
		return err
	}
	inLine := func(n int) {
		for waiting := -1; waiting != n; time.Sleep(time.Millisecond) {
			b.mu.Lock()
			if b.busy {
				waiting = len(b.waiting)
			}
			b.mu.Unlock()
		}
	}
	brief, giveUp := context.WithCancel(t.Context())
	defer giveUp()
	var wg sync.WaitGroup
	for i := 1; i <= callers; i++ {
		ctx, want := t.Context(), map[int]error{bad: errBad, impatient: context.Canceled}[i]
		if i == impatient {
			ctx = brief
		}
		wg.Go(func() {
			if err := b.do(ctx, s, i, write); !errors.Is(err, want) {
				t.Errorf("item %d: %v, want %v", i, err, want)
			}
		})
		inLine(i - 1)
	}
	giveUp()
	inLine(callers - 2)
	close(hold)
	wg.Wait()

	stored, err := queryOne(t.Context(), s.read, scanValue[int], `SELECT count(*) FROM clock WHERE seen_at > 0`)
	if err != nil || stored != callers-2 || sizes[1] != callers-2 {
		t.Errorf("%d items were stored, in batches of %v: %v", stored, sizes, err)
	}
}
