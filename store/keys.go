package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"

	"crosstalk/canary"
	"crosstalk/canary/marker"
	"crosstalk/internal/keys"
)

// ErrWrongSecretKey means that the database was made with another secret key.
var ErrWrongSecretKey = errors.New("the secret key does not match this database")

const secretKeyRemedy = "give it the key that the database was created with, as CROSSTALK_SECRET_KEY or secret_key_file; " +
	"if that key is lost, `crosstalk secret reset` resumes probing and gives up the stored reply text"

// loadKeys unwraps the keys, creating them in a new database.
func (s *Store) loadKeys(ctx context.Context, cfg Config) error {
	wrapped, err := wrappedKeys(ctx, s.read)
	if err != nil {
		return err
	}
	secret, err := secretKey(cfg, len(wrapped) == 0)
	if err != nil {
		return err
	}
	wrapper := keys.NewWrapper(secret)
	if len(wrapped) == 0 {
		if err := s.inTx(ctx, func(tx *sql.Tx) error { return createKeys(ctx, tx, wrapper) }); err != nil {
			return fmt.Errorf("create keys: %w", err)
		}
		if wrapped, err = wrappedKeys(ctx, s.read); err != nil {
			return err
		}
	}

	plain := map[string][]byte{}
	for _, name := range keys.Names() {
		if plain[name], err = wrapper.Unwrap(name, wrapped[name]); err != nil {
			return fmt.Errorf("%w; %s", ErrWrongSecretKey, secretKeyRemedy)
		}
	}
	s.markerKey, s.signingKey = marker.NewKey(plain[keys.Marker]), plain[keys.Signing]
	s.sealer, err = keys.NewSealer(plain[keys.Sealing])
	return err
}

// secretKey returns the configured key, or else the one in the data directory.
// It generates that only for a new database: for any other it could not match.
func secretKey(cfg Config, newDatabase bool) (canary.Secret, error) {
	if cfg.SecretKey != "" {
		return cfg.SecretKey, nil
	}
	secret, err := keys.Read(cfg.DataDir)
	switch {
	case !errors.Is(err, fs.ErrNotExist):
		return secret, err
	case newDatabase:
		return keys.Create(cfg.DataDir)
	default:
		return "", fmt.Errorf("%w: none is set, and there is no %s; %s", ErrWrongSecretKey, keys.File(cfg.DataDir), secretKeyRemedy)
	}
}

// createKeys stores fresh keys, unless another process has just done so.
func createKeys(ctx context.Context, tx *sql.Tx, wrapper *keys.Wrapper) error {
	for _, name := range keys.Names() {
		wrapped, err := wrapper.Wrap(name, keys.New())
		if err != nil {
			return err
		}
		_, err = tx.ExecContext(ctx, `INSERT INTO keys (name, wrapped) VALUES ($1, $2) ON CONFLICT DO NOTHING`, name, wrapped)
		if err != nil {
			return err
		}
	}
	return nil
}

func wrappedKeys(ctx context.Context, q querier) (map[string][]byte, error) {
	wrapped := map[string][]byte{}
	err := eachRow(ctx, q, func(row scanner) error {
		var name string
		var key []byte
		err := row.Scan(&name, &key)
		wrapped[name] = key
		return err
	}, `SELECT name, wrapped FROM keys`)
	if err != nil {
		return nil, fmt.Errorf("read keys: %w", err)
	}
	return wrapped, nil
}
