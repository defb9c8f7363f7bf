package round

import (
	"os"
	"strings"
	"testing"
	"time"

	"crosstalk/canary"
	"crosstalk/canary/marker"
	"crosstalk/internal/testkit/teststore"
	"crosstalk/store"
)

func TestPartsOfMarkersFromBeforeASkipAreStillFound(t *testing.T) {
	t.Parallel()
	issue := func(dir string) (*store.Store, marker.ID) {
		s, target, now := teststore.Open(t, store.Config{DataDir: dir}), teststore.Target("prod"), time.Now()
		r, err := s.BeginCheck(t.Context(), target, now)
		teststore.Must(t, err)
		intents := []canary.Intent{teststore.Intent(r, "alpha", 400, now)}
		teststore.Admit(t, s, r, target, intents, now)
		return s, intents[0].ID
	}
	dir, moved := t.TempDir(), t.TempDir()
	s, before := issue(dir)
	teststore.Must(t, s.Close())
	teststore.Must(t, os.CopyFS(moved, os.DirFS(dir)))
	s, after := issue(moved)
	if after-before <= recentMarkers {
		t.Fatalf("ids went only from %d to %d", before, after)
	}

	scanner := newScanner(s, func() {})
	scanner.issued(t.Context(), after)
	part := strings.Join(strings.Fields(scanner.key.Spell(before))[:6], " ")
	if found := scanner.recent.Scan(part); len(found) != 1 || found[0].ID != before {
		t.Errorf("found %+v, want a part of marker %d", found, before)
	}
}
