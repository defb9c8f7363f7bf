package evidence

import (
	"archive/zip"
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"crosstalk/canary"
	"crosstalk/evidence/summary"
	"crosstalk/internal/testkit/teststore"
	"crosstalk/store"
)

func TestPackHoldsItsPeriodAndTargetsAndNothingSecret(t *testing.T) {
	eachSite(t, func(x *site) {
		x.week()
		pack, sum := x.pack(days(2, 3, "prod"))
		if got := fmt.Sprint(sum.Result, len(sum.Targets), sum.Other.Total, sum.Probes); got != "leak1 3 {6 5 1 0 0 0}" {
			x.Errorf("result, targets, rounds and probes = %s", got)
		}
		if i := sum.Targets[0].Incidents[0]; i.Resolved == nil || i.Resolved.By != "ann" || i.Resolved.Seconds != 2*86400 {
			x.Errorf("incident = %+v, want its resolution from after the period", i)
		}
		rows, err := csv.NewReader(bytes.NewReader(pack["probes.csv"].Data)).ReadAll()
		if must(x, err); len(rows) != 1+6 {
			x.Errorf("probes.csv has %d rows, want a header and 6", len(rows))
		}
		for name, f := range pack {
			for _, private := range []string{"private", "an answer", "key-of-", x.s.MarkerKey().Spell(9), "staging", `"req-1"`, `"req-13"`} {
				if bytes.Contains(f.Data, []byte(private)) {
					x.Errorf("%s holds %q", name, private)
				}
			}
		}
		if _, sum := x.pack(days(4, 4)); sum.Result != summary.Leak || len(sum.Targets) != 1 {
			x.Errorf("a day with the leak unresolved gives %s for %d targets, want leak for prod alone", sum.Result, len(sum.Targets))
		}
		if _, sum := x.pack(days(1, 2)); sum.Result != summary.Pass {
			x.Errorf("the days before it give %s, want pass", sum.Result)
		}
	})
}

func TestLeakIntoAnotherTargetShowsInTheDonorsPack(t *testing.T) {
	eachSite(t, func(x *site) {
		x.check("prod", march(1))
		x.check("prod", march(2))
		r, err := x.s.BeginCheck(x.Context(), teststore.Target("staging"), march(2))
		must(x, err)
		leak := canary.Finding{
			Kind: canary.CrossTenantLeak, Target: "staging", At: march(2), RoundID: r.ID,
			Donor: &canary.Donor{ProbeID: 1, Target: "prod", Tenant: "alpha", At: march(1)},
		}
		for range 2 { // As after a lost connection.
			must(x, x.s.Record(x.Context(), store.Batch{Round: r, Findings: []canary.Finding{leak}}, march(2)))
		}

		pack, sum := x.pack(days(2, 2, "prod"))
		if sum.Result != summary.Leak || len(sum.Targets[0].Events) != 1 || x.problems(pack) != "" {
			x.Errorf("result = %s, events = %+v, problems = %q", sum.Result, sum.Targets[0].Events, x.problems(pack))
		}
		wantIn(x, "the conclusion", string(pack["report.html"].Data), "Text sent to prod came back in a reply from a target that")
		wantIn(x, "the actions", string(pack["report.html"].Data), "A marker sent by tenant alpha came back in a reply from target staging.")
		if _, sum := x.pack(days(1, 1, "prod")); sum.Result == summary.Leak {
			x.Error("the day before the leak has it too")
		}
	})
}

func TestRecordsEnteredLateCountOnTheirOwnDay(t *testing.T) {
	eachSite(t, func(x *site) {
		target := teststore.Target("prod")
		target.Schedule = "0 * * * *"
		must(x, x.s.ServeTargets(x.Context(), []canary.Target{target}, march(1)))
		x.check("prod", march(3))
		x.checkpoints()
		must(x, x.s.HandOutSlots(x.Context(), march(4))) // The service comes back, and owns up to three days.
		x.check("prod", march(5))
		_, sum := x.pack(days(2, 2))
		if sum.Scheduled.Missed != 25 || sum.Unrecorded != 0 || sum.Result != summary.Blind {
			x.Errorf("%s with %+v and %d unrecorded, want blind with 24 short rounds and a deep one missed", sum.Result, sum.Scheduled, sum.Unrecorded)
		}
	})
}

func TestEmptyPeriodSaysSoAndDoesNotPass(t *testing.T) {
	t.Parallel()
	x := embeddedSite(t)
	endless := Options{From: time.Now(), To: time.Date(9999, 12, 31, 0, 0, 0, 0, time.UTC)}
	for _, o := range []Options{days(1, 2), {From: march(1), To: march(1), Configured: []string{"prod"}}, endless} {
		pack, sum := x.pack(o)
		if wantIn(t, htmlFile, string(pack[htmlFile].Data), "No data: nothing was tested"); sum.Result != summary.NoData {
			t.Errorf("result = %s, want no_data", sum.Result)
		}
	}
	x.check("prod", march(1))
	if _, sum := x.pack(Options{From: march(1), To: march(1), Configured: []string{"prod", "never-probed"}}); sum.Result != summary.Partial {
		t.Errorf("with a target that was never probed the result is %s, want partial", sum.Result)
	}
}

func TestReportRefusesAnAlteredDatabaseAndNamesTheRecord(t *testing.T) {
	// Each change is undone for the next, by way of a copy of its table.
	cases := []struct{ table, change, want string }{
		{"outcomes", `UPDATE outcomes SET verdict = 'pass' WHERE probe_id = 10`, `probe 10 in the log of target "prod" was edited`},
		{"outcomes", `DELETE FROM outcomes WHERE probe_id = 10`, `probe 10 in the log of target "prod" was deleted`},
		{"probes", `UPDATE probes SET created_at = 1 WHERE id = 10`, `probe 10 in the log of target "prod" was edited`},
		{"probes", `UPDATE probes SET prompt = 'x' WHERE id = 5`, `probe 5 in the log of target "prod" was edited`},
		{"rounds", `UPDATE rounds SET target = 'other' WHERE id = 3`, `round 3 in the log of target "prod" was edited`},
		{"rounds", `INSERT INTO rounds SELECT 99, target, kind, scenario, slot + 1, snapshot_id, state, verdict, reason, probes, started_at, ended_at
			FROM rounds WHERE id = 3`, `round 99 is not in the log of target "prod"`},
		{"findings", `DELETE FROM findings WHERE kind = 'cross_tenant_leak'`, `finding 1 in the log of target "prod" was deleted`},
		{"events", `UPDATE events SET actor = 'bob' WHERE type = 'resolved'`, `in the log of target "prod" was edited`},
		{"snapshots", `UPDATE snapshots SET body = replace(body, '"sim"', '"real"')`, `" was edited; round 3`},
		{"ledger_pages", `DELETE FROM ledger_pages WHERE log = 'prod' AND first = 0`, `the page at position 0 of the log of target "prod"`},
		{"ledger_pages", `UPDATE ledger_pages SET entries = NULL WHERE log = 'prod'`, `the list of entries`},
		{"ledger_pages", `UPDATE ledger_pages SET leaf = replace(leaf, '-03-03', '-03-02')`, `do not match its signed head`},
		{"ledger_heads", `DELETE FROM ledger_heads WHERE log = 'prod'`, `the head of the log of target "prod" was deleted`},
		{"ledger_heads", `UPDATE ledger_heads SET signed = replace(signed, '"probes_expired":0', '"probes_expired":99')`, `changed after it was signed`},
	}
	eachSite(t, func(x *site) {
		x.week()
		x.checkpoints()
		for _, c := range cases {
			x.exec(`CREATE TABLE undo AS SELECT * FROM ` + c.table + `; ` + c.change)
			dir := filepath.Join(x.TempDir(), "pack")
			_, err := Write(x.Context(), x.s, days(3, 3), dir)
			if wantIn(x, c.change, fmt.Sprint(err), c.want); !errors.Is(err, store.ErrAltered) {
				x.Errorf("%s: the error is not ErrAltered", c.change)
			}
			if _, err := os.Stat(dir); err == nil {
				x.Errorf("%s: something of the pack is left", c.change)
			}
			if c.table == "snapshots" { // Targets refer to its rows.
				x.exec(`UPDATE snapshots SET body = (SELECT body FROM undo WHERE undo.id = snapshots.id); DROP TABLE undo`)
			} else {
				x.exec(`DELETE FROM ` + c.table + `; INSERT INTO ` + c.table + ` SELECT * FROM undo; DROP TABLE undo`)
			}
		}
		x.pack(days(3, 3))
	})
}

func TestDamageToOneLogStopsNoOther(t *testing.T) {
	eachSite(t, func(x *site) {
		x.week()
		x.exec(`UPDATE ledger_heads SET signed = 'x' WHERE log = 'prod'`)
		x.check("prod", march(6))
		x.check("staging", march(6))
		x.check("gone", march(6))
		x.exec(`DELETE FROM rounds WHERE target = 'gone'`) // Before it was sequenced.
		if err := Sequence(x.Context(), x.s); !errors.Is(err, store.ErrAltered) {
			x.Errorf("Sequence = %v, want ErrAltered", err)
		}
		if _, sum := x.pack(days(6, 6, "staging")); sum.Probes.Total != 2 {
			x.Errorf("staging has %d probes, want 2", sum.Probes.Total)
		}
		_, err := Write(x.Context(), x.s, days(6, 6, "gone"), x.TempDir())
		wantIn(x, "a row deleted in the queue's time", fmt.Sprint(err), `in the log of target "gone" was deleted`)
	})
}

func TestZipVerifiesAndIsNotBegunIfRefused(t *testing.T) {
	t.Parallel()
	x := embeddedSite(t)
	x.week()
	var out bytes.Buffer
	for _, o := range []Options{days(3, 2), days(1, 2, "prood"), days(1, 2, ""), {}} {
		if err := WriteZip(t.Context(), x.s, o, &out); !errors.Is(err, store.ErrInvalid) || out.Len() > 0 {
			t.Errorf("%+v: %v and %d bytes, want ErrInvalid and none", o, err, out.Len())
		}
	}
	must(t, WriteZip(t.Context(), x.s, days(1, 5), &out))
	z, err := zip.NewReader(bytes.NewReader(out.Bytes()), int64(out.Len()))
	if must(t, err); x.problems(z) != "" {
		t.Error(x.problems(z))
	}
}

func TestFolderThatHoldsSomethingIsLeftAlone(t *testing.T) {
	t.Parallel()
	x := embeddedSite(t)
	_, err := Write(t.Context(), x.s, days(1, 1), x.cfg.DataDir)
	wantIn(t, "error", fmt.Sprint(err), "is not empty")
}

func TestOutsideTextStaysText(t *testing.T) {
	t.Parallel()
	x := embeddedSite(t)
	x.check("prod", march(1))
	texts := []string{"=1+1", "+1", "-1", "@SUM(A1)", "\t=1", " =1", "0012", "12e45", "a;=1", "a,\"b\"\n=1", "<script>alert(1)</script>", "泄漏 \u202e 🙂"}
	for i, text := range texts {
		must(t, x.s.RecordEvent(t.Context(), canary.Event{At: march(1).Add(time.Duration(i)), Type: canary.Deployed, Target: "prod", Actor: text, Text: text}))
	}
	pack, _ := x.pack(days(1, 1))
	rows, err := csv.NewReader(bytes.NewReader(pack["events.csv"].Data)).ReadAll()
	must(t, err)
	for i, want := range texts {
		if i < 8 {
			want = "'" + want
		}
		want = strings.NewReplacer(";=", ";'=", "\t=", "\t'=", "\n=", "\n'=").Replace(want)
		if got := rows[1+i][5]; got != want {
			t.Errorf("cell = %q, want %q", got, want)
		}
	}
	wantIn(t, "a cell with another locale's separator", string(pack["events.csv"].Data), `,"a;'=1",`)
	if html := string(pack[htmlFile].Data); strings.Contains(html, "<script") || strings.Contains(html, "\u202e") || !strings.Contains(html, "&lt;script&gt;") {
		t.Error("the HTML report does not show the text as text")
	}
}

func TestLargePackIsCompressedAndSpansFullPages(t *testing.T) {
	t.Parallel()
	x := embeddedSite(t)
	x.check("prod", march(1))
	x.exec(`WITH RECURSIVE n(i) AS (SELECT 2 UNION ALL SELECT i + 1 FROM n WHERE i < 4200)
		INSERT INTO rounds SELECT i, target, kind, scenario, slot + i, snapshot_id, state, verdict, reason, 0, started_at, ended_at FROM rounds, n WHERE id = 1;
		INSERT INTO ledger_queue (log, kind, ids) SELECT 'prod', 'round', json_group_array(id) FROM rounds WHERE id > 1 GROUP BY id / 500`)
	o := days(1, 1)
	var progress []int64
	o.Progress, o.CompressAbove = func(done, total int64) { progress = append(progress, done, total) }, 4000
	pack, sum := x.pack(o)
	if sum.Other.Total != 4200 || pack["rounds.csv.gz"] == nil || fmt.Sprint(progress) != "[4096 4202 4202 4202]" {
		t.Errorf("%d rounds, progress %v, compressed: %t", sum.Other.Total, progress, pack["rounds.csv.gz"] != nil)
	}
}
