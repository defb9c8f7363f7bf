package evidence

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"crosstalk/canary/marker"
	"crosstalk/evidence/summary"
	"crosstalk/internal/base/keys"
	"crosstalk/internal/testkit/teststore"
	"crosstalk/store"
)

// expire applies retention to what is from before the start of those days of March.
func (x *site) expire(replies, probes, incidents int) store.Expired {
	x.Helper()
	before := func(day int) time.Time { return march(day).Add(-12 * time.Hour) }
	n, err := x.s.Expire(x.Context(), store.Cutoffs{Replies: before(replies), Probes: before(probes), Incidents: before(incidents)}, march(20))
	must(x, err)
	return n
}

func (x *site) hasReply(id marker.ID) bool {
	_, err := x.s.Reveal(x.Context(), id, "ann", "", march(20))
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		x.Fatal(err)
	}
	return err == nil
}

func TestEachKindExpiresInItsOwnTimeAndPacksStillVerify(t *testing.T) {
	eachSite(t, func(x *site) {
		x.week()
		kept := x.checkpoints()
		if n := x.expire(5, 1, 1); n != (store.Expired{Replies: 12}) {
			x.Errorf("expired %+v, want the 12 replies from before the 5th", n)
		}
		if _, sum := x.pack(days(1, 5), kept); sum.Probes.Total != 14 {
			x.Errorf("%d probes, want all 14", sum.Probes.Total)
		}
		if n := x.expire(5, 4, 1); n != (store.Expired{Probes: 8, Rounds: 4}) {
			x.Errorf("expired %+v, want three days' probes and rounds but for the leak's", n)
		}
		if _, sum := x.pack(days(1, 2), kept); sum.Result != summary.NoData || sum.Targets[0].Expired != 6 {
			x.Errorf("expired days give %s and %+v, want no_data and 6 records expired", sum.Result, sum.Targets)
		}
		if _, sum := x.pack(days(3, 3), kept); sum.Result != summary.Leak || sum.Probes.Total != 2 {
			x.Errorf("the leak's day gives %s with %d probes, want leak with 2", sum.Result, sum.Probes.Total)
		}
		x.exec(`CREATE TABLE undo AS SELECT * FROM outcomes WHERE probe_id = 11; DELETE FROM outcomes WHERE probe_id = 11`)
		_, err := Write(x.Context(), x.s, days(1, 5), x.TempDir())
		wantIn(x, "a deletion past retention's reach", fmt.Sprint(err), `probe 11 in the log of target "prod" was deleted`)
		x.exec(`INSERT INTO outcomes SELECT * FROM undo`)

		if n := x.expire(9, 9, 9); n.Probes != 5 || n.Findings == 0 || n.Events == 0 {
			x.Errorf("expired %+v, want the incident and all probes but the newest", n)
		}
		if _, err := x.s.Probe(x.Context(), 9); !errors.Is(err, store.ErrNotFound) {
			x.Errorf("the donor's row: %v, want it gone with its incident", err)
		}
		if _, err := x.s.Donor(x.Context(), 9); err != nil {
			x.Errorf("an expired donor's marker: %v, want it still known", err)
		}
		if _, sum := x.pack(days(1, 5), kept); sum.Result == summary.Pass {
			x.Error("a period that has expired passes")
		}
	})
}

func TestDayOfAnUnresolvedLeakDoesNotPassOnceItsIncidentHasExpired(t *testing.T) {
	t.Parallel()
	x := embeddedSite(t)
	x.week()
	if _, sum := x.pack(days(4, 4, "prod")); sum.Result != summary.Leak {
		t.Errorf("before expiry the day gives %s, want leak", sum.Result)
	}
	x.check("prod", march(9))
	must(t, Sequence(t.Context(), x.s))
	x.expire(1, 1, 9) // The probes stay.
	pack, sum := x.pack(days(4, 4, "prod"))
	if prod := sum.Targets[0]; prod.Result != summary.Partial || prod.Expired != 0 || !slices.Contains(prod.Shortfalls, summary.RecordsExpired) {
		t.Errorf("the day gives %s with %v and %d records gone, want partial with records_expired and none", prod.Result, prod.Shortfalls, prod.Expired)
	}
	wantIn(t, "report", string(pack[htmlFile].Data), "incident records had expired")
	if _, sum := x.pack(days(9, 9, "prod")); slices.Contains(sum.Targets[0].Shortfalls, summary.RecordsExpired) {
		t.Error("a day that retention has not reached is said to have expired")
	}
}

func TestUnresolvedIncidentAndLegalHoldOutlastRetention(t *testing.T) {
	eachSite(t, func(x *site) {
		x.week()
		teststore.Leak(x, x.s, teststore.Target("staging"), march(6)) // It stays unresolved.
		for _, h := range []store.Hold{{IncidentID: 1}, {ProbeID: 1}} {
			must(x, x.s.SetHold(x.Context(), h, true, "ann", "A dispute.", march(6)))
		}
		must(x, Sequence(x.Context(), x.s))
		x.expire(9, 9, 9)
		if got := fmt.Sprint(x.hasReply(1), x.hasReply(2), x.hasReply(9), x.hasReply(10), x.hasReply(16)); got != "true false true true false" {
			x.Errorf("replies of the held probe, its neighbour, the held donor and receiver, and the other leak: %s", got)
		}
		_, sum := x.pack(days(3, 6))
		for _, target := range sum.Targets {
			if target.Findings["cross_tenant_leak"] != 1 || len(target.Incidents) == 0 {
				x.Errorf("%s has findings %v and %d incidents, want its leak", target.Name, target.Findings, len(target.Incidents))
			}
		}
		must(x, x.s.SetHold(x.Context(), store.Hold{IncidentID: 1}, false, "ann", "", march(20)))
		if x.expire(9, 9, 9); x.hasReply(10) {
			x.Error("the reply outlasted the lifting of its legal hold")
		}
	})
}

func TestPacksVerifyAfterErasureAndAfterALostKey(t *testing.T) {
	eachSite(t, func(x *site) {
		x.week()
		must(x, x.s.EraseIncidentReplies(x.Context(), 1, "ann", "A customer's text.", march(5)))
		old, _ := x.pack(days(1, 5))
		wantIn(x, "erasure", string(old[htmlFile].Data), "Reply erased")
		oldKey, kept := x.key(), x.checkpoints()
		x.check("prod", march(6)) // Still queued when the key is lost.

		if _, err := store.ResetKeys(x.Context(), x.cfg, "ann", "Lost.", march(7)); !errors.Is(err, store.ErrInvalid) {
			x.Errorf("a reset with the key at hand: %v, want ErrInvalid", err)
		}
		must(x, os.Remove(keys.File(x.cfg.DataDir)))
		reset, err := store.ResetKeys(x.Context(), x.cfg, "ann", "Lost.", march(7))
		must(x, err)
		x.s = teststore.Open(x, x.cfg)
		if reset != (store.Reset{OldKey: oldKey, NewKey: x.key(), Replies: 15}) || oldKey == x.key() {
			x.Errorf("reset = %+v", reset)
		}
		if v, err := Verify(x.Context(), old, oldKey); err != nil || len(v.Problems) > 0 {
			x.Errorf("the old pack with the old key: %+v, %v", v, err)
		}
		x.check("prod", march(8))
		pack, sum := x.pack(days(1, 6), kept)
		v, err := Verify(x.Context(), pack, x.key(), kept)
		if must(x, err); sum.Probes.Total != 16 || v.Checkpoints != 3 {
			x.Errorf("%d probes and %d earlier checkpoints, want 16 and 3", sum.Probes.Total, v.Checkpoints)
		}
		wantIn(x, "notices", fmt.Sprint(v.Notices), oldKey)
	})
}
