package store_test

import (
	"database/sql"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"crosstalk/canary"
	"crosstalk/internal/testkit/teststore"
	"crosstalk/store"
)

// otherBuild writes state documents as another release would.
type otherBuild struct {
	*testing.T
	db *sql.DB
}

func besideOtherBuild(t *testing.T, test func(*store.Store, otherBuild, time.Time)) {
	teststore.EachConfig(t, func(t *testing.T, cfg store.Config) {
		s, now := teststore.Open(t, cfg), time.Now()
		teststore.Must(t, s.ServeTargets(t.Context(), []canary.Target{teststore.Target("a"), teststore.Target("b")}, now))
		driver, source := "pgx", string(cfg.Database)
		if source == "" {
			driver, source = "sqlite", filepath.Join(cfg.DataDir, store.EmbeddedFile)
		}
		db, err := sql.Open(driver, source)
		teststore.Must(t, err)
		defer db.Close()
		test(s, otherBuild{t, db}, now)
	})
}

func (o otherBuild) write(target, document string) error {
	_, err := o.db.Exec(`UPDATE targets SET state = $2 WHERE name = $1`, target, document)
	return err
}

func (o otherBuild) read(target string) (document string, reviewAt int64) {
	teststore.Must(o, o.db.QueryRow(`SELECT state, review_at FROM targets WHERE name = $1`, target).Scan(&document, &reviewAt))
	return document, reviewAt
}

// newerDocument has a field that this build cannot read, besides its version.
var newerDocument = fmt.Sprintf(`{"version":%d,"window":"wide"}`, canary.StateVersion+1)

func TestNewerStateIsRefusedAndLeftAsItIs(t *testing.T) {
	t.Parallel()
	besideOtherBuild(t, func(s *store.Store, o otherBuild, now time.Time) {
		teststore.Must(o, o.write("a", newerDocument))
		_, err := o.db.Exec(`UPDATE targets SET review_at = 1`)
		teststore.Must(o, err)

		_, readErr := s.State(o.Context(), "a")
		for what, err := range map[string]error{
			"reading":   readErr,
			"pausing":   s.SetPaused(o.Context(), "a", true, "ana", "", now),
			"reviewing": s.ReviewTargets(o.Context(), now),
		} {
			if !errors.Is(err, canary.ErrNewerState) || !strings.Contains(err.Error(), `target "a"`) {
				o.Errorf("%s gave %v, want ErrNewerState with the target's name", what, err)
			}
		}
		if got, _ := o.read("a"); got != newerDocument {
			o.Errorf("the document became %s", got)
		}
		if _, reviewAt := o.read("b"); reviewAt == 1 {
			o.Error("the other target was not reviewed")
		}
	})
}

func TestNewerStateHoldsUpNoOtherTarget(t *testing.T) {
	t.Parallel()
	besideOtherBuild(t, func(s *store.Store, o otherBuild, now time.Time) {
		teststore.Must(o, o.write("a", newerDocument))
		a, b := teststore.Target("a"), teststore.Target("b")
		a.Timeout, b.Timeout = time.Hour, time.Hour
		teststore.Must(o, s.ServeTargets(o.Context(), []canary.Target{a, b}, now))
		if _, err := claimFirst(o, s, a, now); !errors.Is(err, canary.ErrNewerState) {
			o.Errorf("claiming a round of the newer target gave %v, want ErrNewerState", err)
		}
		r, err := claimFirst(o, s, b, now)
		teststore.Must(o, err)
		if r.SnapshotID != store.SnapshotID(b) {
			o.Error("the other target's config did not change")
		}
	})
}

func claimFirst(o otherBuild, s *store.Store, target canary.Target, now time.Time) (canary.Round, error) {
	teststore.Must(o, s.HandOutSlots(o.Context(), now))
	open, err := s.OpenRounds(o.Context(), target.Name)
	teststore.Must(o, err)
	_, err = s.ClaimRound(o.Context(), &open[0], target, now)
	return open[0], err
}

func TestRelease1CanNeitherClaimNorKeepARound(t *testing.T) {
	t.Parallel()
	besideOtherBuild(t, func(s *store.Store, o otherBuild, now time.Time) {
		r, err := claimFirst(o, s, teststore.Target("a"), now)
		teststore.Must(o, err)
		if _, err := o.db.Exec(`UPDATE rounds SET state = 'running' WHERE target = 'b'`); err == nil || !strings.Contains(err.Error(), "upgrade this replica") {
			o.Errorf("its claim gave %v, want a refusal with the remedy", err)
		}
		for _, c := range []struct{ version, held int }{{canary.StateVersion, 1}, {1, 0}} {
			_, err := o.db.Exec(`UPDATE leases SET state_version = $2 WHERE round_id = $1`, r.ID, c.version)
			teststore.Must(o, err)
			if held, err := s.RenewLeases(o.Context(), []int64{r.ID}, now); err != nil || len(held) != c.held {
				o.Errorf("renewing a round of version %d gave %v, %v; want %d held", c.version, held, err, c.held)
			}
		}
	})
}

func TestRelease1CannotWriteOverAVersionedState(t *testing.T) {
	t.Parallel()
	besideOtherBuild(t, func(_ *store.Store, o otherBuild, _ time.Time) {
		if err := o.write("a", `{"window":4096}`); err == nil || !strings.Contains(err.Error(), "upgrade this replica") {
			o.Errorf("the write gave %v, want a refusal with the remedy", err)
		}
	})
}
