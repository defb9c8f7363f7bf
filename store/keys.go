package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"crosstalk/canary"
	"crosstalk/canary/marker"
	"crosstalk/internal/base/keys"
)

// ErrWrongSecretKey means that the database was made with another secret key.
var ErrWrongSecretKey = errors.New("the secret key does not match this database")

const secretKeyRemedy = "give it the key that the database was created with, as CROSSTALK_SECRET_KEY or secret_key_file; " +
	"if that key is lost, `crosstalk secret reset` resumes probing and gives up the stored reply text"

// keyAtHand is an ErrWrongSecretKey whose right key is in that file.
type keyAtHand string

func (path keyAtHand) Error() string {
	return fmt.Sprintf("%v, but the key in %s does; give that one, as secret_key_file or CROSSTALK_SECRET_KEY", ErrWrongSecretKey, string(path))
}

func (keyAtHand) Unwrap() error { return ErrWrongSecretKey }

// keyring holds the stored keys by name.
type keyring map[string][]byte

// unwrap returns the plain keys, or nil if secret does not fit.
func (wrapped keyring) unwrap(secret canary.Secret) keyring {
	wrapper, plain := keys.NewWrapper(secret), keyring{}
	for _, name := range keys.Names() {
		key, err := wrapper.Unwrap(name, wrapped[name])
		if err != nil {
			return nil
		}
		plain[name] = key
	}
	return plain
}

// fits reports whether a file holds the secret key.
func (wrapped keyring) fits(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	secret, err := keys.ReadFile(path)
	return err == nil && wrapped.unwrap(secret) != nil
}

// loadKeys unwraps the keys, creating them in a new database.
func (s *Store) loadKeys(ctx context.Context, cfg Config) error {
	wrapped, err := wrappedKeys(ctx, s.read)
	if err != nil {
		return err
	}
	secret, err := secretKey(cfg, len(wrapped) == 0)
	if len(wrapped) == 0 {
		if err != nil {
			return err
		}
		if err := s.inTx(ctx, func(tx *sql.Tx) error { return createKeys(ctx, tx, keys.NewWrapper(secret)) }); err != nil {
			return fmt.Errorf("create keys: %w", err)
		}
		if wrapped, err = wrappedKeys(ctx, s.read); err != nil {
			return err
		}
	}
	plain := wrapped.unwrap(secret)
	if plain == nil {
		if plain, err = s.settleKeys(ctx, cfg); err != nil {
			return err
		}
	}
	s.markerKey, s.signingKey = marker.NewKey(plain[keys.Marker]), plain[keys.Signing]
	s.sealer, err = keys.NewSealer(plain[keys.Sealing])
	return err
}

// settleKeys finishes a rotation that has committed, and returns the plain keys or says
// where to find the secret key. It holds the lock that rotations take, so it never
// judges a file by wrapped keys that have since changed.
func (s *Store) settleKeys(ctx context.Context, cfg Config) (plain keyring, err error) {
	err = s.inLedger(ctx, func(tx *sql.Tx) error {
		wrapped, err := wrappedKeys(ctx, tx)
		if err != nil {
			return err
		}
		if cfg.SecretKey == "" && wrapped.fits(keys.PendingFile(cfg.DataDir)) {
			if err := keys.Promote(cfg.DataDir); err != nil {
				return err
			}
			s.log.InfoContext(ctx, "finished rotating the secret key; back the new one up", "file", keys.File(cfg.DataDir))
		}
		secret, unread := secretKey(cfg, false)
		if plain = wrapped.unwrap(secret); plain != nil {
			return nil
		}
		files, err := rotatedTo(ctx, tx)
		if err != nil {
			return err
		}
		for _, path := range append(files, keys.File(cfg.DataDir), keys.PendingFile(cfg.DataDir)) {
			if wrapped.fits(path) {
				return keyAtHand(path)
			}
		}
		return cmp.Or(unread, fmt.Errorf("%w; %s", ErrWrongSecretKey, secretKeyRemedy))
	})
	return plain, err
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

func wrappedKeys(ctx context.Context, q querier) (keyring, error) {
	wrapped := keyring{}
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
