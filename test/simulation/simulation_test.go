package simulation

import (
	"database/sql"
	"flag"
	"fmt"
	"path/filepath"
	"testing"
	"testing/cryptotest"
	"time"

	"crosstalk/store"
)

var (
	firstSeed = flag.Uint64("seed", 1, "the first seed to play")
	seeds     = flag.Uint64("seeds", 3, "how many seeds to play")
	length    = flag.Int("events", 12, "how many random events each story has")
)

func TestStories(t *testing.T) {
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			cryptotest.SetGlobalRandom(t, seed) // The keys, and so the markers, are part of the story.
			s := newStory(seed, *length)
			w := newWorld(t, s)
			defer func() {
				if t.Failed() || *seeds == 1 {
					t.Logf("Replay it with: make test-simulation SEED=%d SEEDS=1 EVENTS=%d\n%s", seed, *length, w.told())
				}
			}()
			for invariant, how := range w.play(s.events) {
				t.Errorf("%s: %s", invariant, how)
			}
		})
	}
}

// sabotage damages the database behind the service's back.
func sabotage(statements string) event {
	return event{name: statements, do: func(w *world) {
		db, err := sql.Open("sqlite", filepath.Join(w.dir, store.EmbeddedFile))
		w.must(err)
		defer db.Close()
		_, err = db.ExecContext(w.t.Context(), statements)
		w.must(err)
	}}
}

func TestEachInvariantCanFail(t *testing.T) {
	const (
		noRounds  = `DELETE FROM cursors;`
		noReviews = `UPDATE targets SET review_at = 0;`
		everFresh = `UPDATE targets SET fresh_until = fresh_until * 2;`
	)
	wait := event{name: "wait", do: func(*world) {}, then: ample.page + time.Hour}
	for invariant, events := range map[invariant][]event{
		leakIsPaged:   {sabotage(noRounds), leaking(longLeak), wait},
		passIsFresh:   {sabotage(noRounds + noReviews + everFresh), wait},
		silenceIsTold: {sabotage(noRounds + noReviews), wait},
		passReturns:   {sabotage(noRounds), wait},
		pageIsTrue:    {sabotage(noRounds), wait, sabotage(`UPDATE incidents SET severity = 'critical'`)},
	} {
		t.Run(string(invariant), func(t *testing.T) {
			if w := newWorld(t, plain()); w.play(events)[invariant] == "" {
				t.Errorf("it held, in this story:\n%s", w.told())
			}
		})
	}
}
