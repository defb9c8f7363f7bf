package evidence

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"golang.org/x/mod/sumdb/tlog"

	"crosstalk/evidence/ledger"
	"crosstalk/evidence/summary"
)

// with returns the pack with one file replaced, or removed if data is nil.
func with(pack fstest.MapFS, name string, data []byte) fstest.MapFS {
	pack = maps.Clone(pack)
	if pack[name] = (&fstest.MapFile{Data: data}); data == nil {
		delete(pack, name)
	}
	return pack
}

// resigned is what the key's holder can do: list the files as they now are, and sign.
func (x *site) resigned(pack fstest.MapFS, change func(*manifest)) fstest.MapFS {
	signer, err := x.s.Signer()
	must(x, err)
	m, err := openManifest(pack[manifestFile].Data, signer.Verifier())
	must(x, err)
	clear(m.Files)
	for name, f := range with(pack, manifestFile, nil) {
		m.Files[name] = hashOf(f.Data)
	}
	if change != nil {
		change(m)
	}
	signed, err := m.sign(signer)
	must(x, err)
	return with(pack, manifestFile, signed)
}

func TestVerifyNamesEveryChangedRemovedOrAddedFile(t *testing.T) {
	t.Parallel()
	x := embeddedSite(t)
	x.week()
	pack, _ := x.pack(days(3, 3))
	for name, f := range pack {
		changed := bytes.Clone(f.Data)
		changed[len(changed)/2] ^= 1
		wantIn(t, "changed", x.problems(with(pack, name, changed)), name)
		wantIn(t, "removed", x.problems(with(pack, name, nil)), name+" is missing")
	}
	wantIn(t, "added", x.problems(with(pack, "extra/notes.txt", []byte("x"))), `"extra" was added`)
	wantIn(t, "wrong key", embeddedSite(t).problems(pack), "the key is wrong")
}

func TestKeyHolderCannotSignAPackThatDisagreesWithItsLogs(t *testing.T) {
	t.Parallel()
	x := embeddedSite(t)
	x.week()
	pack, _ := x.pack(days(3, 3))
	lines := strings.SplitAfter(string(pack[recordsFile].Data), "\n")
	leak := slices.IndexFunc(lines, func(l string) bool { return strings.Contains(l, `"record":"probe","id":10,`) })
	staging := slices.Index(lines, `{"log":"crosstalk/targets/staging"}`+"\n")
	records := func(from, to int, instead ...string) fstest.MapFS {
		return with(pack, recordsFile, []byte(strings.Join(slices.Replace(slices.Clone(lines), from, to, instead...), "")))
	}
	edit := func(name, old, replacement string) fstest.MapFS {
		return with(pack, name, bytes.Replace(pack[name].Data, []byte(old), []byte(replacement), 1))
	}
	hidden, err := json.Marshal(omission{1, []tlog.Hash{tlog.RecordHash([]byte(strings.TrimSpace(lines[leak])))}})
	must(t, err)

	for name, c := range map[string]struct {
		pack fstest.MapFS
		want string
	}{
		"changed record":   {edit(recordsFile, `"verdict":"leak"`, `"verdict":"pass"`), "is not probe 10"},
		"removed record":   {records(leak, leak+1), "records were removed or added"},
		"added record":     {records(leak, leak, lines[leak]), "records were removed or added"},
		"swapped records":  {records(leak-1, leak+1, lines[leak], lines[leak-1]), "reordered"},
		"hidden record":    {records(leak, leak+1, string(hidden)+"\n"), "leaves out records that may be of the period"},
		"removed log":      {records(staging, len(lines)), `the log of target "staging" was removed`},
		"summary":          {edit(summaryFile, `"result": "leak"`, `"result": "pass"`), `summary.json disagrees with the records: .result is "pass", and they give "leak"`},
		"repeated field":   {edit(summaryFile, `"result": "leak"`, `"result": "pass", "result": "leak"`), "it gives a field twice"},
		"table":            {edit("probes.csv", ",leak,", ",pass,"), "probes.csv and records.jsonl disagree: row 5 is not probe 10"},
		"added row":        {with(pack, "rounds.csv", append(bytes.Clone(pack["rounds.csv"].Data), "9\n"...)), "no record gives the rows after row 4"},
		"incidents":        {edit(incidentsFile, "fixed", "false_alarm"), "incidents.csv disagrees"},
		"config":           {edit(configsFile, `"sim"`, `"real"`), "configs.jsonl lacks config snapshot"},
		"HTML":             {edit(htmlFile, "A leak was found", "No leak was observed"), "report.html disagrees"},
		"PDF":              {edit(pdfFile, "%PDF-1.", "%PDF-2."), "report.pdf disagrees"},
		"file taken out":   {with(pack, "findings.csv", nil), "findings.csv is missing from the manifest"},
		"file smuggled in": {with(pack, "better.pdf", []byte("x")), "no part of a pack"},
	} {
		wantIn(t, name, x.problems(x.resigned(c.pack, nil)), c.want)
	}
	otherBuild, err := Verify(t.Context(), x.resigned(pack, func(m *manifest) { m.Build = "v0" }), x.key())
	must(t, err)
	wantIn(t, "documents of another build", strings.Join(otherBuild.Notices, "\n"), "its text was not compared")
	wider := x.resigned(pack, func(m *manifest) { m.From -= ledger.Day })
	wantIn(t, "wider period", x.problems(wider), "leaves out records that may be of the period")
	if _, err := Verify(t.Context(), x.resigned(pack, func(m *manifest) { m.Format++ }), x.key()); !errors.Is(err, errNewerFormat) {
		t.Errorf("a later format gives %v, want errNewerFormat", err)
	}
}

func TestEarlierCheckpointShowsARewrittenPast(t *testing.T) {
	t.Parallel()
	x := embeddedSite(t)
	x.check("prod", march(1))
	first := x.checkpoints()
	x.check("prod", march(2))
	x.check("staging", march(2))
	second := x.checkpoints()
	pack, _ := x.pack(days(2, 2), first, second)
	x.pack(days(2, 2, "prod"), second, Earlier{"pack", pack[checkpointsFile].Data})

	x.check("prod", march(3))
	later := x.checkpoints()
	if got := x.problems(pack, first, later); got != "" {
		t.Errorf("a checkpoint from after the pack: %s", got)
	}
	wantIn(t, "another installation's", x.problems(pack, embeddedSite(t).checkpoints()), "signed with another key")
	wantIn(t, "empty file", x.problems(pack, Earlier{Name: "empty"}), "held against nothing")

	// The key's holder starts the ledger again, from rows of their choosing.
	x.exec(`DELETE FROM ledger_heads; DELETE FROM ledger_pages; DELETE FROM ledger_open; DELETE FROM rounds; DELETE FROM targets WHERE name = 'staging'`)
	x.check("prod", march(1))
	rewritten, _ := x.pack(days(1, 2))
	wantIn(t, "rewritten", x.problems(rewritten, first), "its first 4 leaves were rewritten")
	wantIn(t, "cut back", x.problems(rewritten, second), `the log of target "prod" was cut back`)
	wantIn(t, "dropped", x.problems(rewritten, second), `the log of target "staging" is missing from a pack of all targets`)
}

// The pack in testdata was made by the first release of the format. Never regenerate it.
func TestPackOfFormatOneStillVerifies(t *testing.T) {
	t.Parallel()
	key, err := os.ReadFile("testdata/format-1.pub")
	must(t, err)
	v, err := Verify(t.Context(), openZip(t, "testdata/format-1.zip"), string(key))
	if must(t, err); len(v.Problems) > 0 || v.Summary.Result != summary.Leak {
		t.Errorf("problems = %q, summary = %+v", v.Problems, v.Summary)
	}
}
