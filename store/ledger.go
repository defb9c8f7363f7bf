package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"crosstalk/evidence/ledger"
)

// ErrAltered means that the database no longer holds what the ledger says it did.
var ErrAltered = errors.New("the database was altered")

func alteredf(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrAltered, fmt.Sprintf(format, args...))
}

// Advisory locks, taken before any row's.
const (
	ledgerLock    = migrationLock + 1 // Appending to a log, and changing the keys.
	legalHoldLock = migrationLock + 2 // Placing a legal hold, and deleting what one could protect.
)

// inTurn runs fn in a transaction that holds an advisory lock. SQLite's
// transactions take turns anyway.
func (s *Store) inTurn(ctx context.Context, lock int64, fn func(tx *sql.Tx) error) error {
	return s.inTx(ctx, func(tx *sql.Tx) error {
		if s.postgres {
			if _, err := tx.ExecContext(ctx, `SELECT pg_advisory_xact_lock($1)`, lock); err != nil {
				return err
			}
		}
		return fn(tx)
	})
}

func (s *Store) inLedger(ctx context.Context, fn func(tx *sql.Tx) error) error {
	return s.inTurn(ctx, ledgerLock, fn)
}

// Signer signs this installation's evidence.
func (s *Store) Signer() (*ledger.Signer, error) { return ledger.NewSigner(s.signingKey) }

// logWriter appends to one log, inside inLedger. Nothing counts until save.
type logWriter struct {
	tx     *sql.Tx
	signer *ledger.Signer
	head   *ledger.Head
	// unsaved holds the entries from position first on.
	unsaved []byte
	first   int64
}

// openLog checks a log's head, or starts the log.
func (s *Store) openLog(ctx context.Context, tx *sql.Tx, log string) (*logWriter, error) {
	signer, err := s.Signer()
	if err != nil {
		return nil, err
	}
	head, err := readHead(ctx, tx, log, signer)
	if err != nil {
		return nil, err
	}
	// A head that was deleted, or put back to an earlier one, leaves entries beyond it.
	beyond, err := queryOne(ctx, tx, scanValue[bool], `
		SELECT EXISTS (SELECT 1 FROM ledger_pages WHERE log = $1 AND first >= $2)
			OR EXISTS (SELECT 1 FROM ledger_open WHERE log = $1 AND first >= $3)`, log, head.Open.Begin, head.Open.End)
	if beyond {
		err = alteredf("the head of %s was deleted, or put back to an earlier one", ledger.Describe(log))
	}
	return &logWriter{tx: tx, signer: signer, head: head, first: head.Open.End}, err
}

func readHead(ctx context.Context, q querier, log string, signer *ledger.Signer) (*ledger.Head, error) {
	signed, err := queryOne(ctx, q, scanValue[string], `SELECT signed FROM ledger_heads WHERE log = $1`, log)
	if errors.Is(err, ErrNotFound) {
		return &ledger.Head{Log: log}, nil
	} else if err != nil {
		return nil, err
	}
	head, err := ledger.OpenHead(log, signed, signer.Verifier())
	if errors.Is(err, ledger.ErrOtherKey) {
		return nil, alteredf("the head of %s: %v; after `crosstalk secret reset`, restart every process", ledger.Describe(log), err)
	} else if err != nil {
		return nil, alteredf("the head of %s: %v", ledger.Describe(log), err)
	}
	return head, nil
}

// lastTime stands in for the time of a record whose own is not known.
func (w *logWriter) lastTime() ledger.Time {
	if w.head.Page.Records == 0 {
		return ledger.TimeOf(time.Now())
	}
	return w.head.Page.Latest
}

func (w *logWriter) append(ctx context.Context, e ledger.Entry, at ledger.Time) error {
	if w.head.Full(at) {
		if err := w.closePage(ctx); err != nil {
			return err
		}
	}
	w.head.Append(e, at)
	w.unsaved = e.AppendTo(w.unsaved)
	return nil
}

// closePage gathers the open page's entries into one row.
func (w *logWriter) closePage(ctx context.Context) error {
	entries := []byte{}
	err := eachRow(ctx, w.tx, func(row scanner) error {
		part, err := scanValue[[]byte](row)
		entries = append(entries, part...)
		return err
	}, `SELECT entries FROM ledger_open WHERE log = $1 ORDER BY first`, w.head.Log)
	if err != nil {
		return err
	}
	if _, err := w.tx.ExecContext(ctx, `DELETE FROM ledger_open WHERE log = $1`, w.head.Log); err != nil {
		return err
	}
	page, records, err := w.head.ClosePage()
	if err != nil {
		return err
	}
	subtrees := []byte{}
	for _, hash := range records.Hashes {
		subtrees = append(subtrees, hash[:]...)
	}
	incidents := int64(len(page.Findings) + len(page.Events))
	_, err = w.tx.ExecContext(ctx, `
		INSERT INTO ledger_pages (log, first, latest, probes_left, incidents_left, leaf, subtrees, entries) VALUES (`+placeholders(1, 8)+`)`,
		w.head.Log, page.First, int64(page.Latest), page.Records-incidents, incidents, string(page.Leaf()), subtrees, append(entries, w.unsaved...))
	w.unsaved, w.first = nil, w.head.Open.End
	return err
}

// save stores the new entries and signs the head.
func (w *logWriter) save(ctx context.Context) error {
	if len(w.unsaved) > 0 {
		_, err := w.tx.ExecContext(ctx, `INSERT INTO ledger_open (log, first, entries) VALUES ($1, $2, $3)`, w.head.Log, w.first, w.unsaved)
		if err != nil {
			return err
		}
	}
	signed, err := w.head.Sign(w.signer)
	if err != nil {
		return err
	}
	_, err = w.tx.ExecContext(ctx, `
		INSERT INTO ledger_heads (log, public_key, open_at, signed) VALUES ($1, $2, $3, $4)
		ON CONFLICT (log) DO UPDATE SET public_key = $2, open_at = $3, signed = $4`,
		w.head.Log, w.signer.PublicKey(), int64(w.head.Page.Latest), signed)
	return err
}

// CloseLog ends a log's open page, so that a checkpoint can cover all that has
// been sequenced, and returns the head. It starts a log that does not exist.
func (s *Store) CloseLog(ctx context.Context, log string) (*ledger.Head, error) {
	var head *ledger.Head
	err := s.inLedger(ctx, func(tx *sql.Tx) error {
		w, err := s.openLog(ctx, tx, log)
		if err != nil {
			return err
		}
		if head = w.head; head.Open.Len() == 0 && head.Closed.Len() > 0 {
			return nil
		}
		if err := w.closePage(ctx); err != nil {
			return err
		}
		return w.save(ctx)
	})
	if err != nil && !errors.Is(err, ErrAltered) {
		err = fmt.Errorf("close a page of %s: %w", ledger.Describe(log), err)
	}
	return head, err
}
