package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"crosstalk/canary"
	"crosstalk/evidence/ledger"
	"crosstalk/internal/base/keys"
)

// Reset is what ResetKeys did.
type Reset struct {
	// OldKey and NewKey are the public keys of the evidence before and after.
	// OldKey is empty if nothing was ever signed.
	OldKey, NewKey string
	// Replies counts the sealed replies that were given up.
	Replies int64
}

// ResetKeys is for a database whose secret key is lost. It makes new keys under
// cfg's secret key, generating one if there is none, deletes the reply text that
// can no longer be read, has every log carry on under the new signing key, and
// records all that. It refuses if the secret key opens the database, or one in the data
// directory does, or one in a file that a rotation wrote.
func ResetKeys(ctx context.Context, cfg Config, actor, reason string, now time.Time) (Reset, error) {
	if err := checkAct(actor, reason); err != nil {
		return Reset{}, err
	}
	cfg.Serve = true // No server may go on with the old keys.
	s, err := connect(ctx, cfg)
	if err != nil {
		return Reset{}, err
	}
	reset, err := s.resetKeys(ctx, cfg, canary.Event{At: now, Type: canary.KeysReset, Actor: actor, Text: reason})
	if err = errors.Join(err, s.Close()); err != nil {
		return reset, fmt.Errorf("reset the keys: %w", err)
	}
	return reset, nil
}

func (s *Store) resetKeys(ctx context.Context, cfg Config, e canary.Event) (Reset, error) {
	var reset Reset
	if err := s.loadKeys(ctx, cfg); err == nil {
		return reset, invalidf("the secret key opens this database, so it is not lost; `crosstalk secret rotate` changes it and loses nothing")
	} else if path := keyAtHand(""); errors.As(err, &path) {
		return reset, invalidf("the key in %s opens this database, so it is not lost; give that one, as secret_key_file or CROSSTALK_SECRET_KEY, "+
			"or move it away if you mean to give it up", string(path))
	} else if !errors.Is(err, ErrWrongSecretKey) {
		return reset, err
	}
	secret, err := secretKey(cfg, true)
	if err != nil {
		return reset, err
	}
	wrapper := keys.NewWrapper(secret)
	err = s.inLedger(ctx, func(tx *sql.Tx) error {
		for _, name := range keys.Names() {
			key := keys.New()
			if name == keys.Signing {
				s.signingKey = key
			}
			if err := replaceKey(ctx, tx, wrapper, name, key); err != nil {
				return err
			}
		}
		signer, err := s.Signer()
		if err != nil {
			return err
		}
		reset.NewKey = signer.PublicKey()
		if reset.OldKey, err = adoptLogs(ctx, tx, signer); err != nil {
			return err
		}
		if reset.Replies, err = giveUpReplies(ctx, tx); err != nil {
			return err
		}
		e.Detail = map[string]string{"old_key": reset.OldKey, "new_key": reset.NewKey, "replies": strconv.FormatInt(reset.Replies, 10)}
		_, err = s.insertEvent(ctx, tx, e)
		return err
	})
	if err != nil {
		return reset, err
	}
	return reset, s.Sequence(ctx)
}

// giveUpReplies deletes the sealed replies, but for those under legal hold: the
// lost key may yet turn up, and a backup still has the sealing key that it wrapped.
func giveUpReplies(ctx context.Context, tx *sql.Tx) (int64, error) {
	held, err := heldProbes(ctx, tx)
	if err != nil {
		return 0, err
	}
	kept := []string{"0"}
	for id := range held {
		kept = append(kept, strconv.FormatInt(id, 10))
	}
	result, err := tx.ExecContext(ctx, `DELETE FROM replies WHERE probe_id NOT IN (`+strings.Join(kept, ",")+`)`)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

// adoptLogs signs every head anew, and returns the key that had signed them. That
// key is known only from the database, so the reset's record names it for the
// auditor to compare with their own copy.
func adoptLogs(ctx context.Context, tx *sql.Tx, signer *ledger.Signer) (string, error) {
	var oldKeys []string
	heads, err := queryAll(ctx, tx, func(row scanner) (*ledger.Head, error) {
		var log, public, signed string
		if err := row.Scan(&log, &public, &signed); err != nil {
			return nil, err
		}
		if !slices.Contains(oldKeys, public) {
			oldKeys = append(oldKeys, public)
		}
		var head *ledger.Head
		key, err := ledger.ParseKey(public)
		if err == nil {
			head, err = ledger.OpenHead(log, signed, key)
		}
		if err != nil {
			return nil, alteredf("the head of %s: %v", ledger.Describe(log), err)
		}
		return head, nil
	}, `SELECT log, public_key, signed FROM ledger_heads`)
	if err != nil {
		return "", err
	}
	for _, head := range heads {
		if err := (&logWriter{tx: tx, signer: signer, head: head}).save(ctx); err != nil {
			return "", err
		}
	}
	return strings.Join(oldKeys, " "), nil
}
