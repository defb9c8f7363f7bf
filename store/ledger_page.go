package store

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/mod/sumdb/tlog"

	"crosstalk/evidence/ledger"
)

// Logs lists the administration's log, and one for each target that ever was.
func (s *Store) Logs(ctx context.Context) ([]string, error) {
	logs, err := queryAll(ctx, s.read, scanValue[string], `
		SELECT '' UNION SELECT name FROM targets UNION SELECT log FROM ledger_heads UNION SELECT log FROM ledger_queue
		UNION SELECT log FROM ledger_pages WHERE first = 0`)
	if err != nil {
		return nil, fmt.Errorf("list the ledger's logs: %w", err)
	}
	slices.Sort(logs)
	return logs, nil
}

// LedgerPage is a closed page of a log.
type LedgerPage struct {
	ledger.Page
	// Subtrees stands for its records.
	Subtrees ledger.Range
}

// LedgerPages returns the pages up to a head, having checked them against it.
func (s *Store) LedgerPages(ctx context.Context, head *ledger.Head) ([]LedgerPage, error) {
	var pages []LedgerPage
	var tree ledger.Range
	err := eachRow(ctx, s.read, func(row scanner) error {
		var leaf, subtrees []byte
		if err := row.Scan(&leaf, &subtrees); err != nil {
			return err
		}
		page, err := ledger.ParsePage(leaf)
		p := LedgerPage{page, ledger.Range{Begin: page.First, End: page.Position()}}
		for ; len(subtrees) >= tlog.HashSize; subtrees = subtrees[tlog.HashSize:] {
			p.Subtrees.Hashes = append(p.Subtrees.Hashes, tlog.Hash(subtrees))
		}
		position := tree.End
		if err != nil || tree.Join(p.Subtrees) != nil {
			return alteredf("the page at position %d of %s was edited or deleted", position, ledger.Describe(head.Log))
		}
		tree.Add(tlog.RecordHash(leaf))
		pages = append(pages, p)
		return nil
	}, `SELECT leaf, subtrees FROM ledger_pages WHERE log = $1 AND first < $2 ORDER BY first`, head.Log, head.Closed.End)
	if err == nil && !tree.Equal(head.Closed) {
		err = alteredf("the pages of %s do not match its signed head", ledger.Describe(head.Log))
	}
	return pages, err
}

// pageEntries returns a page's entries, having checked them against it. It
// returns none if they have been dropped.
func (s *Store) pageEntries(ctx context.Context, log string, page LedgerPage) ([]ledger.Entry, error) {
	stored, err := queryOne(ctx, s.read, scanValue[[]byte], `SELECT entries FROM ledger_pages WHERE log = $1 AND first = $2`, log, page.First)
	if err != nil || len(stored) == 0 {
		return nil, err
	}
	entries, err := ledger.ParseEntries(stored)
	subtrees, index := ledger.RangeAt(page.First), ledger.Page{First: page.First}
	for _, e := range entries {
		subtrees.Add(e.Hash)
		index.Note(e.Kind, 0)
	}
	if err != nil || !subtrees.Equal(page.Subtrees) || !slices.Equal(index.Findings, page.Findings) || !slices.Equal(index.Events, page.Events) {
		return nil, alteredf("the entries of the page at position %d of %s were edited", page.First, ledger.Describe(log))
	}
	return entries, nil
}

// LedgerLeaf is one place on a page.
type LedgerLeaf struct {
	ledger.Entry
	// Record and Text, the bytes that were hashed, are nil if the record has
	// expired or was not asked for.
	Record ledger.Record
	Text   []byte
}

// LedgerLeaves reads a page's records, or only its events, from their own tables
// and checks each against the ledger. It returns ErrAltered, naming the record,
// for one that was edited or deleted, and nothing for a page that has expired.
func (s *Store) LedgerLeaves(ctx context.Context, head *ledger.Head, page LedgerPage, eventsOnly bool) ([]LedgerLeaf, error) {
	entries, err := s.pageEntries(ctx, head.Log, page)
	if err != nil {
		return nil, err
	}
	if len(entries) == 0 {
		last := page.Position() - 1
		incidents := int64(len(page.Findings) + len(page.Events))
		if incidents > 0 && !head.Page.Covers(eventRecord, last) || incidents < page.Records && !head.Page.Covers(probeRecord, last) {
			return nil, s.missing(ctx, head, fmt.Sprintf("the list of entries at position %d", page.First))
		}
		return nil, nil
	}
	wanted := func(e ledger.Entry) bool { return !eventsOnly || e.Kind == eventRecord }
	refs := make([]ledger.Ref, 0, len(entries))
	for _, e := range entries {
		if wanted(e) {
			refs = append(refs, e.Ref)
		}
	}
	records, err := s.newRecordReader(s.read).read(ctx, refs)
	if err != nil {
		return nil, err
	}

	var encoder ledger.Encoder
	leaves := make([]LedgerLeaf, len(entries))
	for i, e := range entries {
		leaves[i].Entry = e
		r := records[e.Ref]
		if r == nil {
			if wanted(e) && !head.Page.Covers(e.Kind, page.First+int64(i)) {
				return nil, s.missing(ctx, head, e.String())
			}
			continue
		}
		text := encoder.Encode(r)
		if tlog.RecordHash(text) != e.Hash {
			var cause error
			if c := ledger.ConfigOf(r); c != nil && c.SnapshotID != "" {
				_, cause = snapshotText(ctx, s.read, c.SnapshotID)
			}
			if cause != nil {
				return nil, fmt.Errorf("%w; %s in %s names it", cause, e.Ref, ledger.Describe(head.Log))
			}
			return nil, alteredf("%s in %s was edited", e.Ref, ledger.Describe(head.Log))
		}
		leaves[i].Record, leaves[i].Text = r, slices.Clone(text)
	}
	return leaves, nil
}

// ErrExpiring means that retention removed records while they were being read.
var ErrExpiring = errors.New("records expired while they were being read; try again")

// missing explains why something that head vouches for is not there.
func (s *Store) missing(ctx context.Context, head *ledger.Head, what string) error {
	signer, err := s.Signer()
	if err != nil {
		return err
	}
	if now, err := readHead(ctx, s.read, head.Log, signer); err != nil {
		return err
	} else if now.Page.Expiry != head.Page.Expiry {
		return ErrExpiring
	}
	return alteredf("%s in %s was deleted, or edited so that it cannot be read", what, ledger.Describe(head.Log))
}

// finishedQueries list the ids of a log's rows, timed from $2 up to $3, that have
// been queued for the ledger. Probes have no index by time; their rounds count them.
var finishedQueries = map[ledger.Kind]string{
	roundRecord:   `SELECT id FROM rounds WHERE target = $1 AND slot >= $2 AND slot < $3 AND ended_at <> 0`,
	findingRecord: `SELECT id FROM findings WHERE target = $1 AND at >= $2 AND at < $3`,
	eventRecord:   `SELECT id FROM events WHERE target = $1 AND at >= $2 AND at < $3`,
}

// FinishedRows returns, by kind, the ids of a log's rounds, findings and events
// timed from from up to to. After the next Sequence, the log must hold them all.
func (s *Store) FinishedRows(ctx context.Context, log string, from, to ledger.Time) (map[ledger.Kind][]int64, error) {
	finished := map[ledger.Kind][]int64{}
	for kind, query := range finishedQueries {
		ids, err := queryAll(ctx, s.read, scanValue[int64], query, log, int64(from), int64(to))
		if err != nil {
			return nil, fmt.Errorf("list the rows of %s: %w", ledger.Describe(log), err)
		}
		finished[kind] = ids
	}
	return finished, nil
}
