package evidence

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/mod/sumdb/tlog"

	"crosstalk/canary"
	"crosstalk/evidence/ledger"
	"crosstalk/evidence/summary"
)

// longestLine bounds a line of the records file.
const longestLine = 4 << 20

// replay reads the records file.
type replay struct {
	*verifier
	// checkpoints are the pack's own, in the order of its logs, from the next log on.
	checkpoints []ledger.Checkpoint
	builder     *summary.Builder
	tables      map[ledger.Kind]*tableCheck
	encoder     ledger.Encoder
	row         csvLine

	walk   *walk
	signed tlog.Tree
}

// checkRecords sets the summary if the records are the signed ones, and complete.
func (v *verifier) checkRecords(ctx context.Context) {
	name := v.manifest.bulk(recordsFile)
	if !v.present[name] || !v.present[checkpointsFile] || !v.present[configsFile] {
		return
	}
	r := &replay{verifier: v, tables: map[ledger.Kind]*tableCheck{}}
	if err := r.readCheckpoints(); err != nil {
		v.problem("%s: %v", checkpointsFile, err)
		return
	}
	configs, err := v.readFile(configsFile)
	if err != nil {
		v.problem("%s: %v", configsFile, err)
		return
	}
	r.builder = summary.NewBuilderOf(v.manifest.Format, v.manifest.Scope, configLookup(configs))
	for _, kind := range ledger.Kinds() {
		if table := v.manifest.bulk(tableOf(kind)); v.present[table] {
			r.tables[kind] = &tableCheck{name: table, bulkReader: v.openBulk(table)}
			defer r.tables[kind].close()
			r.tables[kind].expect(csvHeader(kind.New()), ledger.Ref{})
		}
	}

	if err = r.read(ctx, name); err != nil {
		v.problem("%s: %v", name, err)
	} else {
		v.Summary = r.builder.Summary()
	}
	for _, kind := range ledger.Kinds() {
		// Where the records are at fault, an intact table still tells which one.
		if t := r.tables[kind]; t != nil {
			if err == nil {
				t.expectEnd()
			}
			if t.mismatch != "" {
				v.problem("%s and %s disagree: %s", t.name, name, t.mismatch)
			}
		}
	}
}

func (r *replay) readCheckpoints() error {
	text, err := r.readFile(checkpointsFile)
	if err != nil {
		return err
	}
	var logs []string
	for i, signed := range ledger.SplitNotes(text) {
		c, err := ledger.OpenCheckpoint(signed, r.key)
		if err != nil {
			return fmt.Errorf("checkpoint %d: %w", i+1, err)
		}
		r.checkpoints, logs = append(r.checkpoints, c), append(logs, c.Log)
	}
	if !slices.Equal(logs, distinct(logs)) {
		return errors.New("its checkpoints are repeated, or out of order")
	}
	for _, log := range append([]string{ledger.Administration}, r.manifest.Targets...) {
		if _, ok := slices.BinarySearch(logs, log); !ok {
			return fmt.Errorf("%s is missing", ledger.Describe(log))
		}
	}
	return nil
}

func configLookup(file []byte) func(ledger.Config) ([]byte, error) {
	byHash := map[string][]byte{}
	for line := range bytes.Lines(file) {
		line = bytes.TrimSuffix(line, []byte("\n"))
		byHash[hashOf(line)] = line
	}
	return func(c ledger.Config) ([]byte, error) {
		if byHash[c.ConfigHash] == nil {
			return nil, fmt.Errorf("%s lacks config snapshot %q, or one of the two was changed", configsFile, c.SnapshotID)
		}
		return byHash[c.ConfigHash], nil
	}
}

func (r *replay) read(ctx context.Context, name string) error {
	file := r.openBulk(name)
	defer file.close()
	lines := bufio.NewScanner(file)
	lines.Buffer(make([]byte, fileBuffer), longestLine)
	for n := 1; lines.Scan() && ctx.Err() == nil; n++ {
		line := lines.Bytes()
		if bytes.HasPrefix(line, []byte(`{"log":`)) {
			if err := r.endLog(); err != nil {
				return err
			}
		}
		if err := r.line(line); err != nil {
			return fmt.Errorf("line %d: %w", n, err)
		}
	}
	if err := errors.Join(lines.Err(), ctx.Err()); err != nil {
		return err
	}
	if err := r.endLog(); err != nil || len(r.checkpoints) == 0 {
		return err
	}
	return fmt.Errorf("%s was removed", ledger.Describe(r.checkpoints[0].Log))
}

func (r *replay) endLog() error {
	if r.walk == nil {
		return nil
	}
	w := r.walk
	r.walk = nil
	return w.end(r.signed)
}

func (r *replay) line(line []byte) error {
	switch {
	case r.walk == nil:
		return r.startLog(line)
	case bytes.HasPrefix(line, []byte(`{"omitted":`)):
		var o omission
		if json.Unmarshal(line, &o) != nil {
			return errors.New("it is not a well-formed omission")
		}
		return r.walk.omit(o)
	case ledger.IsPage(line):
		page, err := ledger.ParsePage(line)
		if err == nil {
			err = r.walk.page(page)
		}
		if err == nil && r.roots != nil {
			r.roots[r.walk.log].add(r.walk.tree.Tree())
		}
		return err
	default:
		return r.record(line)
	}
}

func (r *replay) startLog(line []byte) error {
	if len(r.checkpoints) == 0 {
		return errors.New("a log was added: no checkpoint covers it")
	}
	c := r.checkpoints[0]
	var start logLine
	if json.Unmarshal(line, &start) != nil || start.Origin != ledger.Origin(c.Log) {
		return fmt.Errorf("%s should start here", ledger.Describe(c.Log))
	}
	r.checkpoints, r.signed, r.walk = r.checkpoints[1:], c.Tree, newWalk(c.Log, r.manifest.Scope, r.builder)
	if r.roots != nil {
		r.roots[c.Log] = &history{}
	}
	return nil
}

func (r *replay) record(line []byte) error {
	record, err := r.encoder.Decode(line)
	if err != nil {
		return err
	}
	r.Records++
	ref := record.Ref()
	if t := r.tables[ref.Kind]; t != nil && r.manifest.Holds(record.Time()) {
		t.expect(r.row.of(record), ref)
	}
	if e, ok := record.(*ledger.Event); ok && canary.EventType(e.Type) == canary.KeysReset {
		r.resets = append(r.resets, e)
	}
	if err := r.walk.record(record, tlog.RecordHash(line)); err != nil {
		return fmt.Errorf("%s: %w", ref, err)
	}
	return nil
}

// bulkReader reads a file that may be gzipped. If it could not be opened, reading says so.
type bulkReader struct {
	io.Reader
	close func()
}

type failedReader struct{ err error }

func (r failedReader) Read([]byte) (int, error) { return 0, r.err }

func (v *verifier) openBulk(name string) bulkReader {
	f, err := v.pack.Open(name)
	if err != nil {
		return bulkReader{failedReader{err}, func() {}}
	}
	r := bulkReader{bufio.NewReaderSize(f, fileBuffer), func() { _ = f.Close() }}
	if strings.HasSuffix(name, ".gz") {
		if r.Reader, err = gzip.NewReader(r.Reader); err != nil {
			r.Reader = failedReader{err}
		}
	}
	return r
}

// tableCheck compares a table with the rows that the records give.
type tableCheck struct {
	bulkReader
	name     string
	rows     int
	got      []byte
	mismatch string
}

func (t *tableCheck) expect(row []byte, of ledger.Ref) {
	if t.mismatch != "" {
		return
	}
	t.rows++
	t.got = slices.Grow(t.got[:0], len(row))[:len(row)]
	if _, err := io.ReadFull(t, t.got); err == nil && bytes.Equal(t.got, row) {
		return
	}
	if t.mismatch = fmt.Sprintf("row %d is not %s", t.rows, of); t.rows == 1 {
		t.mismatch = "the header is wrong"
	}
}

func (t *tableCheck) expectEnd() {
	if _, err := io.ReadFull(t, make([]byte, 1)); t.mismatch == "" && !errors.Is(err, io.EOF) {
		t.mismatch = fmt.Sprintf("no record gives the rows after row %d", t.rows)
	}
}
