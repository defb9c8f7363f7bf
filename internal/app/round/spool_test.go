package round

import (
	"log/slog"
	"os"
	"path/filepath"
	"testing"
	"time"

	"crosstalk/canary"
	"crosstalk/internal/testkit/teststore"
	"crosstalk/store"
)

func TestSpoolStoresItsOwnAndLeavesWhatIsForeign(t *testing.T) {
	t.Parallel()
	dir, now, target := t.TempDir(), time.Now(), teststore.Target("prod")
	s := teststore.Open(t, store.Config{DataDir: dir})
	r, err := s.BeginCheck(t.Context(), target, now)
	teststore.Must(t, err)
	intents := []canary.Intent{teststore.Intent(r, "alpha", 1000, now)}
	teststore.Admit(t, s, r, target, intents, now)

	// Before a restore, another probe had the same id.
	earlier := teststore.Right(s, intents[0], "")
	earlier.Probe.CreatedAt, earlier.Probe.Outcome.Status = now.Add(-time.Hour), canary.TimedOut
	waiting := newSpool(s, dir)
	teststore.Must(t, waiting.add(store.Batch{Round: r, Probes: []store.Ended{earlier}}))
	teststore.Must(t, waiting.add(store.Batch{Round: r, Probes: []store.Ended{teststore.Right(s, intents[0], "")}}))
	teststore.Must(t, os.WriteFile(filepath.Join(waiting.dir, "0-damaged"+spoolSuffix), []byte("damaged"), 0o600))

	teststore.Must(t, newSpool(s, dir).replay(t.Context(), slog.New(slog.DiscardHandler), now))
	p, err := s.Probe(t.Context(), intents[0].ID)
	teststore.Must(t, err)
	if p.Outcome.Status != canary.Answered {
		t.Errorf("the probe is stored as %q, want answered", p.Outcome.Status)
	}
	if left, _ := os.ReadDir(waiting.dir); len(left) != 2 {
		t.Errorf("%d files are left, want the two foreign ones", len(left))
	}
}
