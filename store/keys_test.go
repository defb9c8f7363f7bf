package store_test

import (
	"errors"
	"os"
	"sync"
	"testing"

	"crosstalk/internal/base/keys"
	"crosstalk/internal/testkit/teststore"
	"crosstalk/store"
)

func TestProcessesThatMeetANewDatabaseAgreeOnItsKeys(t *testing.T) {
	t.Parallel()
	teststore.EachConfig(t, func(t *testing.T, cfg store.Config) {
		var markers [3]string
		var wg sync.WaitGroup
		for i := range markers {
			wg.Go(func() {
				s, err := store.Open(t.Context(), cfg)
				if err != nil {
					t.Error(err)
					return
				}
				defer s.Close()
				markers[i] = s.MarkerKey().Spell(1)
			})
		}
		wg.Wait()
		if markers[0] != markers[1] || markers[0] != markers[2] {
			t.Errorf("one marker is spelt %q", markers)
		}

		teststore.Must(t, os.Remove(keys.File(cfg.DataDir)))
		if _, err := store.Open(t.Context(), cfg); !errors.Is(err, store.ErrWrongSecretKey) {
			t.Errorf("opening without the secret key gave %v", err)
		}
	})
}
