package store

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"crosstalk/canary"
	"crosstalk/internal/base/keys"
)

// RotateSecret wraps the stored keys under a new secret key. The keys themselves
// stay, so nothing is lost and running processes carry on; each needs the new
// secret key when it next starts.
func (s *Store) RotateSecret(ctx context.Context, old, next canary.Secret, actor, reason string, now time.Time) error {
	return s.rewrap(ctx, old, next, canary.Event{At: now, Type: canary.KeyRotated, Actor: actor, Text: reason})
}

// shortestSecret is what the config demands of a secret key too.
const shortestSecret = 16

// RotateSecretTo rotates from cfg's secret key to the one in file, which it generates
// if there is no such file. With no file it replaces the key kept in the data directory.
//
// A crash at any point loses nothing. The new key is on disk before the database
// needs it, the rotation's record names its file, and the next Open does the last step.
func (s *Store) RotateSecretTo(ctx context.Context, cfg Config, file, actor, reason string, now time.Time) error {
	if file == "" && cfg.SecretKey != "" {
		return invalidf("the secret key is set by the config or the environment, so Crosstalk cannot replace it; " +
			"give --new-key-file FILE, and then give that key to every replica")
	}
	old, err := secretKey(cfg, false)
	if err != nil {
		return err
	}
	path, err := filepath.Abs(cmp.Or(file, keys.PendingFile(cfg.DataDir)))
	if err != nil {
		return err
	}
	next, err := keys.ReadOrCreate(path)
	if err != nil {
		return err
	}
	if len(next) < shortestSecret || strings.ContainsFunc(string(next), func(r rune) bool { return r <= ' ' || r > '~' }) {
		return invalidf("%s must hold one key of at least %d ASCII characters, without spaces; name a new file to have one generated", path, shortestSecret)
	}
	e := canary.Event{At: now, Type: canary.KeyRotated, Actor: actor, Text: reason}
	if file != "" {
		e.Detail = map[string]string{keyFileDetail: path}
		return s.rewrap(ctx, old, next, e)
	}
	if err := s.rewrap(ctx, old, next, e); err != nil {
		return err
	}
	_, err = s.settleKeys(ctx, cfg)
	return err
}

const keyFileDetail = "key_file"

// rotatedTo returns the file that the last rotation took its key from, if it was given one.
func rotatedTo(ctx context.Context, q querier) (files []string, err error) {
	last, err := queryAll(ctx, q, scanEvent, `SELECT `+eventColumns+` FROM events e WHERE target = '' AND type = $1 ORDER BY id DESC LIMIT 1`, canary.KeyRotated)
	if len(last) > 0 && last[0].Detail[keyFileDetail] != "" {
		files = []string{last[0].Detail[keyFileDetail]}
	}
	return files, err
}

// rewrap commits the keys under next together with e, their record.
func (s *Store) rewrap(ctx context.Context, old, next canary.Secret, e canary.Event) error {
	if next == "" || next == old {
		return invalidf("the new secret key must differ from the current one, and not be empty")
	}
	if err := checkAct(e.Actor, e.Text); err != nil {
		return err
	}
	from, to := keys.NewWrapper(old), keys.NewWrapper(next)
	err := s.inLedger(ctx, func(tx *sql.Tx) error {
		wrapped, err := wrappedKeys(ctx, tx)
		if err != nil {
			return err
		}
		for name, key := range wrapped {
			if key, err = from.Unwrap(name, key); err != nil {
				return ErrWrongSecretKey
			}
			if err := replaceKey(ctx, tx, to, name, key); err != nil {
				return err
			}
		}
		_, err = s.insertEvent(ctx, tx, e)
		return err
	})
	if err != nil {
		return fmt.Errorf("rotate the secret key: %w", err)
	}
	return nil
}

func replaceKey(ctx context.Context, tx *sql.Tx, wrapper *keys.Wrapper, name string, key []byte) error {
	wrapped, err := wrapper.Wrap(name, key)
	if err == nil {
		_, err = tx.ExecContext(ctx, `INSERT INTO keys (name, wrapped) VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET wrapped = $2`, name, wrapped)
	}
	return err
}
