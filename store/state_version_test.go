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
	"crosstalk/internal/teststore"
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

func TestRelease1CannotWriteOverAVersionedState(t *testing.T) {
	t.Parallel()
	besideOtherBuild(t, func(_ *store.Store, o otherBuild, _ time.Time) {
		if err := o.write("a", `{"window":4096}`); err == nil || !strings.Contains(err.Error(), "upgrade this replica") {
			o.Errorf("the write gave %v, want a refusal with the remedy", err)
		}
	})
}
