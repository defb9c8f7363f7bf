package store_test

import (
	"sync"
	"testing"
	"time"

	"crosstalk/canary"
	"crosstalk/internal/testkit/teststore"
	"crosstalk/store"
)

func TestReplicasSequenceEachRecordExactlyOnce(t *testing.T) {
	t.Parallel()
	teststore.EachConfig(t, func(t *testing.T, cfg store.Config) {
		const replicas, each = 3, 12
		ctx, start := t.Context(), time.Now()
		var wg sync.WaitGroup
		for range replicas {
			s := teststore.Open(t, cfg)
			wg.Go(func() {
				for i := range each {
					// A day passes every few events, so pages close meanwhile.
					err := s.RecordEvent(ctx, canary.Event{At: start.AddDate(0, 0, i/4), Type: canary.Deployed, Target: "prod", Actor: "ci"})
					if err == nil {
						err = s.Sequence(ctx)
					}
					if err != nil {
						t.Error(err)
					}
				}
			})
		}
		wg.Wait()

		s := teststore.Open(t, cfg)
		head, err := s.CloseLog(ctx, "prod")
		teststore.Must(t, err)
		pages, err := s.LedgerPages(ctx, head)
		teststore.Must(t, err)
		entries, distinct := 0, map[int64]bool{}
		for _, page := range pages {
			leaves, err := s.LedgerLeaves(ctx, head, page, false)
			teststore.Must(t, err)
			for _, leaf := range leaves {
				entries, distinct[leaf.ID] = entries+1, true
			}
		}
		if entries != replicas*each || len(distinct) != entries || len(pages) != 3 {
			t.Errorf("%d entries of %d events on %d pages, want %d on 3", entries, len(distinct), len(pages), replicas*each)
		}
	})
}
