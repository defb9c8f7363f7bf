package evidence

import (
	"errors"
	"fmt"
	"slices"

	"golang.org/x/mod/sumdb/tlog"

	"crosstalk/evidence/ledger"
	"crosstalk/evidence/summary"
)

// logLine starts a log in the records file.
type logLine struct {
	Origin string `json:"log"`
}

// omission stands, in the records file, for leaves that the pack leaves out.
type omission struct {
	Count  int64       `json:"omitted"`
	Hashes []tlog.Hash `json:"subtrees"`
}

// walk follows one log of a pack, leaf by leaf. It rebuilds the tree, checks that
// nothing of the period is left out, and sums the records. The writer and the
// verifier both use it, so a pack that was written has been checked.
type walk struct {
	log   string
	scope summary.Scope
	sum   *summary.Log

	tree ledger.Range
	// Since the last page: the records that were shown, and the stretches that were not.
	start   int64
	shown   []shown
	omitted []ledger.Range

	// expiry is what the last page declared, and needed the least that it must.
	expiry, needed ledger.Expiry
	// periodAt is the position of the leaf of the first page that touches the period, or 0.
	periodAt int64
}

type shown struct {
	position int64
	kind     ledger.Kind
	at       ledger.Time
}

func newWalk(log string, scope summary.Scope, b *summary.Builder) *walk {
	return &walk{log: log, scope: scope, sum: b.Log(log)}
}

func (w *walk) record(r ledger.Record, hash tlog.Hash) error {
	if w.tree.End-w.start >= ledger.PageSize {
		return errors.New("a page is missing before it")
	}
	w.shown = append(w.shown, shown{w.tree.End, r.Ref().Kind, r.Time()})
	w.tree.Add(hash)
	return w.sum.Add(r)
}

func (w *walk) omit(o omission) error {
	if o.Count <= 0 || o.Count > ledger.PageSize-(w.tree.End-w.start) {
		return errors.New("it leaves out more than a page holds, or nothing")
	}
	leaves := ledger.Range{Begin: w.tree.End, End: w.tree.End + o.Count, Hashes: o.Hashes}
	w.omitted = append(w.omitted, leaves)
	return w.tree.Join(leaves)
}

func (w *walk) page(p ledger.Page) error {
	if p.First != w.start {
		return fmt.Errorf("this page starts at position %d, not %d: a page before it was removed or moved", p.First, w.start)
	}
	if n := w.tree.End - w.start; n != p.Records {
		return fmt.Errorf("this page indexes %d records and %d come before it: records were removed or added", p.Records, n)
	}
	for _, s := range w.shown {
		if s.at < p.Earliest || s.at > p.Latest || kindAt(p, s.position) != classOf(s.kind) {
			return fmt.Errorf("the %s at position %d is not as this page indexes it: records were changed or reordered", s.kind, s.position)
		}
	}
	touches := p.Touches(w.scope.From, w.scope.End())
	if touches && w.periodAt == 0 {
		w.periodAt = p.Position()
	}
	if touches && len(w.omitted) > 0 {
		w.sum.Expired(p, int(p.Records)-len(w.shown))
		for _, leaves := range w.omitted {
			for position := leaves.Begin; position < leaves.End; position++ {
				if kindAt(p, position) == ledger.ProbeKind {
					w.needed.Probes = position + 1
				} else {
					w.needed.Incidents = position + 1
				}
			}
		}
	}
	w.tree.Add(tlog.RecordHash(p.Leaf()))
	w.start, w.shown, w.omitted, w.expiry = w.tree.End, w.shown[:0], w.omitted[:0], p.Expiry
	return nil
}

// classOf returns the kind, as far as a page tells: it counts rounds with probes.
func classOf(kind ledger.Kind) ledger.Kind {
	if kind == ledger.RoundKind {
		return ledger.ProbeKind
	}
	return kind
}

func kindAt(p ledger.Page, position int64) ledger.Kind {
	if _, ok := slices.BinarySearch(p.Findings, position); ok {
		return ledger.FindingKind
	}
	if _, ok := slices.BinarySearch(p.Events, position); ok {
		return ledger.EventKind
	}
	return ledger.ProbeKind
}

// end holds the log against the tree that was signed, and closes its sum.
func (w *walk) end(signed tlog.Tree) error {
	name := ledger.Describe(w.log)
	switch {
	case w.tree.End != signed.N:
		return fmt.Errorf("%s has %d leaves and its checkpoint %d: records were removed or added", name, w.tree.End, signed.N)
	case w.tree.Tree() != signed:
		return fmt.Errorf("%s does not hash to its checkpoint: a record was changed, or records were reordered", name)
	case w.start != w.tree.End || w.start == 0:
		return fmt.Errorf("%s does not end with a page, so it cannot be shown to be complete", name)
	case w.needed.Probes > w.expiry.Probes || w.needed.Incidents > w.expiry.Incidents:
		return fmt.Errorf("%s leaves out records that may be of the period, and had not expired", name)
	}
	if w.periodAt > 0 && w.periodAt <= w.expiry.Incidents {
		w.sum.IncidentsExpired()
	}
	return w.sum.Close()
}
