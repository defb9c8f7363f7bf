package store_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"crosstalk/internal/testkit/teststore"
	"crosstalk/store"
)

func TestRotatingTheSecretKeyLosesNothing(t *testing.T) {
	t.Parallel()
	teststore.EachConfig(t, func(t *testing.T, cfg store.Config) {
		const first, second = "the first secret key", "the second secret key"
		ctx, now := t.Context(), time.Now()
		cfg.SecretKey = first
		before := teststore.Open(t, cfg)
		f := teststore.Leak(t, before, teststore.Target("prod"), now)
		teststore.Must(t, before.Sequence(ctx))
		if err := before.RotateSecret(ctx, "another secret key", second, "ann", "", now); !errors.Is(err, store.ErrWrongSecretKey) {
			t.Errorf("rotating from the wrong key: %v", err)
		}
		teststore.Must(t, before.RotateSecret(ctx, first, second, "ann", "", now))
		if _, err := store.Open(ctx, cfg); !errors.Is(err, store.ErrWrongSecretKey) {
			t.Errorf("opening with the old key: %v", err)
		}

		cfg.SecretKey = second
		after := teststore.Open(t, cfg)
		text, err := after.Reveal(ctx, f.ProbeID, "ann", "", now)
		if teststore.Must(t, err); !strings.HasSuffix(text.Answer, after.MarkerKey().Spell(f.Donor.ProbeID)) {
			t.Error("the reply no longer holds its donor's marker")
		}
		teststore.Must(t, after.Sequence(ctx)) // The heads are still the signing key's.
	})
}
