package store_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"crosstalk/canary"
	"crosstalk/canary/marker"
	"crosstalk/internal/testkit/teststore"
	"crosstalk/store"
)

// issue opens the embedded database in dir, and returns the first and last of 50 new ids.
func issue(t *testing.T, dir string, now time.Time) (first, last marker.ID) {
	t.Helper()
	s, target := teststore.Open(t, store.Config{DataDir: dir}), teststore.Target("prod")
	defer s.Close()
	r, err := s.BeginCheck(t.Context(), target, now)
	teststore.Must(t, err)
	intents := make([]canary.Intent, 50)
	for i := range intents {
		intents[i] = teststore.Intent(r, "alpha", 400, now)
	}
	teststore.Admit(t, s, r, target, intents, now)
	return intents[0].ID, intents[len(intents)-1].ID
}

func TestNoRestoreRepeatsAnID(t *testing.T) {
	t.Parallel()
	dir, backup, now := t.TempDir(), t.TempDir(), time.Now()
	teststore.Must(t, teststore.Open(t, store.Config{DataDir: dir}).Close())
	teststore.Must(t, os.CopyFS(backup, os.DirFS(dir))) // Before the first probe.
	_, highest := issue(t, dir, now)
	if first, last := issue(t, dir, now.Add(time.Hour)); first != highest+1 {
		t.Errorf("a mere restart went from id %d to %d", highest, first)
	} else {
		highest = last
	}

	onlyTheDatabase := func() string {
		data, err := os.ReadFile(filepath.Join(backup, store.EmbeddedFile))
		teststore.Must(t, err)
		teststore.Must(t, os.WriteFile(filepath.Join(dir, store.EmbeddedFile), data, 0o600))
		return dir
	}
	theWholeFolder := func() string {
		to := t.TempDir()
		teststore.Must(t, os.CopyFS(to, os.DirFS(backup)))
		return to
	}
	for i, step := range []struct {
		restore func() string
		after   time.Duration
	}{{onlyTheDatabase, time.Hour}, {onlyTheDatabase, time.Hour}, {theWholeFolder, 4 * time.Hour}, {theWholeFolder, 4*time.Hour + time.Second}} {
		first, last := issue(t, step.restore(), now.Add(step.after))
		if first <= highest {
			t.Errorf("restore %d gave out id %d, after %d", i, first, highest)
		}
		highest = last
	}
}

func TestARestorePassesTheSkipsOfTheTimeThatItLost(t *testing.T) {
	t.Parallel()
	copyOf := func(dir string) string {
		to := t.TempDir()
		teststore.Must(t, os.CopyFS(to, os.DirFS(dir)))
		return to
	}
	dir, now := t.TempDir(), time.Now()
	_, highest := issue(t, dir, now)
	backup := copyOf(dir)
	for range 3 {
		dir, now = copyOf(dir), now.Add(5*time.Second)
		_, highest = issue(t, dir, now)
	}
	if first, _ := issue(t, copyOf(backup), now.Add(5*time.Second)); first <= highest {
		t.Errorf("the restore gave out id %d, after %d", first, highest)
	}
}
