package store_test

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"crosstalk/canary"
	"crosstalk/canary/marker"
	"crosstalk/internal/testkit/teststore"
	"crosstalk/store"
)

// recordWrongAnswer stores a suspect probe that gives no finding.
func recordWrongAnswer(t *testing.T, s *store.Store, target canary.Target, at time.Time) store.Ended {
	t.Helper()
	r, err := s.BeginCheck(t.Context(), target, at)
	teststore.Must(t, err)
	intents := []canary.Intent{teststore.Intent(r, "alpha", 700_000, at)}
	teststore.Admit(t, s, r, target, intents, at)
	wrong := teststore.Right(s, intents[0], teststore.LeakedText)
	wrong.Probe.Outcome.Verdict, wrong.Probe.Outcome.Answer = canary.Suspect, canary.Wrong
	teststore.Must(t, s.Record(t.Context(), store.Batch{Round: r, Probes: []store.Ended{wrong}, Release: true}, at))
	return wrong
}

func TestLegalHoldStopsErasureUntilItIsLifted(t *testing.T) {
	t.Parallel()
	teststore.Each(t, func(t *testing.T, s *store.Store) {
		ctx, now, target := t.Context(), time.Now(), teststore.Target("prod")
		before := recordWrongAnswer(t, s, target, now.Add(-time.Hour)).Probe.ID
		leak := teststore.Leak(t, s, target, now).ProbeID
		during := recordWrongAnswer(t, s, target, now.Add(time.Minute)).Probe.ID
		want := func(what string, got, want error) {
			t.Helper()
			if !errors.Is(got, want) {
				t.Errorf("%s: %v, want %v", what, got, want)
			}
		}
		incident, probe := store.Hold{IncidentID: 1}, store.Hold{ProbeID: during}
		want("holding nothing", s.SetHold(ctx, store.Hold{}, true, "ann", "", now), store.ErrInvalid)
		want("holding as nobody", s.SetHold(ctx, incident, true, " ", "", now), store.ErrInvalid)
		want("holding what is not there", s.SetHold(ctx, store.Hold{IncidentID: 99}, true, "ann", "", now), store.ErrNotFound)

		want("holding", s.SetHold(ctx, incident, true, "ann", "A dispute.", now), nil)
		if held, err := s.Held(ctx, probe); !held || err != nil {
			t.Errorf("a wrong answer during the incident is held: %t, %v", held, err)
		}
		want("erasing under the incident's hold", s.EraseReply(ctx, leak, "ann", "", now), store.ErrInvalid)
		want("lifting it for one probe", s.SetHold(ctx, probe, false, "ann", "", now), store.ErrInvalid)
		want("holding a probe", s.SetHold(ctx, probe, true, "ann", "", now), nil)
		want("lifting", s.SetHold(ctx, incident, false, "ann", "", now), nil)
		want("erasing past one probe's hold", s.EraseIncidentReplies(ctx, 1, "ann", "", now), store.ErrInvalid)
		reveal := func(id marker.ID) error {
			_, err := s.Reveal(ctx, id, "ann", "", now)
			return err
		}
		want("a reply after a refused erasure", reveal(leak), nil)

		want("lifting the probe's", s.SetHold(ctx, probe, false, "ann", "", now), nil)
		want("erasing", s.EraseIncidentReplies(ctx, 1, "ann", "", now), nil)
		want("the leak's reply", reveal(leak), store.ErrNotFound)
		want("the wrong answer during it", reveal(during), store.ErrNotFound)
		want("the one before it", reveal(before), nil)
		want("erasing again", s.EraseReply(ctx, leak, "ann", "", now), store.ErrNotFound)
	})
}

func TestErasedReplyIsInNoFileOfTheEmbeddedDatabase(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	s := teststore.Open(t, store.Config{DataDir: dir})
	wrong := recordWrongAnswer(t, s, teststore.Target("prod"), time.Now())
	onDisk := func() bool {
		db, _ := os.ReadFile(filepath.Join(dir, "crosstalk.db"))
		log, _ := os.ReadFile(filepath.Join(dir, "crosstalk.db-wal"))
		return bytes.Contains(db, wrong.Sealed) || bytes.Contains(log, wrong.Sealed)
	}
	if !onDisk() {
		t.Fatal("the sealed reply was not on disk to begin with")
	}
	if teststore.Must(t, s.EraseReply(t.Context(), wrong.Probe.ID, "ann", "", time.Now())); onDisk() {
		t.Error("the sealed reply is still on disk")
	}
}
