package evidence

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"crosstalk/evidence/ledger"
	"crosstalk/evidence/summary"
	"crosstalk/store"
)

// readPage is a page, and its leaves if the pack shows any.
type readPage struct {
	store.LedgerPage
	leaves []store.LedgerLeaf
}

// writeLog writes every page of a log: in full where it touches the period, and
// otherwise as hashes around the events that the period needs.
func (p *packer) writeLog(ctx context.Context, src source) error {
	scope, log := p.manifest.Scope, src.head.Log
	pages, err := p.store.LedgerPages(ctx, src.head)
	if err != nil {
		return err
	}
	needed, onPage, err := p.neededEvents(ctx, src.head, pages)
	if err != nil {
		return err
	}
	if err := p.jsonLine(logLine{ledger.Origin(log)}); err != nil {
		return err
	}

	// The database reads ahead while the last page is written.
	group, ctx := errgroup.WithContext(ctx)
	ahead := make(chan readPage, 1)
	group.Go(func() (err error) {
		defer close(ahead)
		for _, page := range pages {
			read, touches := readPage{LedgerPage: page}, page.Touches(scope.From, scope.End())
			if touches || onPage[page.First] {
				if read.leaves, err = p.store.LedgerLeaves(ctx, src.head, page, !touches); err != nil {
					return err
				}
			}
			for i, leaf := range read.leaves {
				if !touches && !needed[leaf.ID] {
					read.leaves[i].Record = nil
				}
			}
			select {
			case ahead <- read:
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		return nil
	})
	w, seen := newWalk(log, scope, p.builder), map[ledger.Kind][]int64{}
	group.Go(func() error {
		for page := range ahead {
			if err := p.writePage(w, page, seen); err != nil {
				return err
			}
		}
		return nil
	})
	if err := group.Wait(); err != nil {
		return err
	}
	for kind, ids := range src.finished {
		slices.Sort(seen[kind])
		for _, id := range ids {
			if _, ok := slices.BinarySearch(seen[kind], id); !ok {
				return fmt.Errorf("%w: %s is not in %s; the row was added or moved there, or its entry deleted",
					store.ErrAltered, ledger.Ref{Kind: kind, ID: id}, ledger.Describe(log))
			}
		}
	}
	return w.end(src.head.Closed.Tree())
}

// neededEvents checks all of a log's events, so that none can be kept from the
// pack by deleting it. It returns the ids of those that the pack needs, and the
// first positions of their pages.
func (p *packer) neededEvents(ctx context.Context, head *ledger.Head, pages []store.LedgerPage) (needed, onPage map[int64]bool, err error) {
	var all, held []*ledger.Event
	pageOf := map[int64]int64{}
	for _, page := range pages {
		if len(page.Events) == 0 {
			continue
		}
		leaves, err := p.store.LedgerLeaves(ctx, head, page, true)
		if err != nil {
			return nil, nil, err
		}
		for _, leaf := range leaves {
			if e, ok := leaf.Record.(*ledger.Event); ok {
				all, pageOf[e.ID] = append(all, e), page.First
				if page.Touches(p.manifest.From, p.manifest.End()) {
					held = append(held, e)
				}
			}
		}
	}
	needed, onPage = summary.Needed(all, held, p.manifest.Scope), map[int64]bool{}
	for id, first := range pageOf {
		onPage[first] = onPage[first] || needed[id]
	}
	return needed, onPage, nil
}

// writePage writes a page's records and then its leaf. It notes in seen the ids of
// all but probes.
func (p *packer) writePage(w *walk, page readPage, seen map[ledger.Kind][]int64) error {
	omitted := page.Subtrees
	if page.leaves != nil {
		omitted = ledger.RangeAt(page.First)
	}
	for _, leaf := range page.leaves {
		if leaf.Kind != ledger.ProbeKind {
			seen[leaf.Kind] = append(seen[leaf.Kind], leaf.ID)
		}
		if leaf.Record == nil {
			omitted.Add(leaf.Hash)
			continue
		}
		if err := p.omit(w, omitted); err != nil {
			return err
		}
		if err := p.writeRecord(w, leaf); err != nil {
			return err
		}
		omitted = ledger.RangeAt(omitted.End + 1)
	}
	if err := p.omit(w, omitted); err != nil {
		return err
	}
	if err := w.page(page.Page); err != nil {
		return err
	}
	if page.Touches(p.manifest.From, p.manifest.End()) && p.progress != nil {
		p.done += page.Records
		p.progress(p.done, p.total)
	}
	return p.records.line(page.Leaf())
}

func (p *packer) writeRecord(w *walk, leaf store.LedgerLeaf) error {
	if err := w.record(leaf.Record, leaf.Hash); err != nil {
		return err
	}
	if p.manifest.Holds(leaf.Record.Time()) {
		if _, err := p.tables[leaf.Kind].Write(p.row.of(leaf.Record)); err != nil {
			return err
		}
	}
	return p.records.line(leaf.Text)
}

func (p *packer) omit(w *walk, leaves ledger.Range) error {
	if leaves.Len() == 0 {
		return nil
	}
	o := omission{Count: leaves.Len(), Hashes: leaves.Hashes}
	if err := w.omit(o); err != nil {
		return err
	}
	return p.jsonLine(o)
}
