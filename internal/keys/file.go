package keys

import (
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"crosstalk/canary"
)

// File is where a generated secret key is kept.
func File(dataDir string) string { return filepath.Join(dataDir, "secret.key") }

// Generate returns a fresh secret key.
func Generate() canary.Secret { return canary.Secret(base64.RawURLEncoding.EncodeToString(New())) }

// Read returns the secret key kept in dataDir. The error wraps fs.ErrNotExist if
// there is none.
func Read(dataDir string) (canary.Secret, error) {
	data, err := os.ReadFile(File(dataDir))
	if err != nil {
		return "", fmt.Errorf("read the secret key: %w", err)
	}
	secret := strings.TrimSpace(string(data))
	if secret == "" {
		return "", fmt.Errorf("the secret key file %s is empty; restore it from a backup", File(dataDir))
	}
	return canary.Secret(secret), nil
}

// Create generates a secret key and keeps it in dataDir. If another process got
// there first, it returns that one's.
func Create(dataDir string) (canary.Secret, error) {
	if err := os.MkdirAll(dataDir, 0o700); err != nil {
		return "", fmt.Errorf("create data_dir: %w", err)
	}
	tmp, err := os.CreateTemp(dataDir, ".secret-*")
	if err != nil {
		return "", fmt.Errorf("write the secret key: %w", err)
	}
	defer os.Remove(tmp.Name())
	_, err = tmp.WriteString(string(Generate()) + "\n")
	if err = errors.Join(err, tmp.Sync(), tmp.Close()); err != nil {
		return "", fmt.Errorf("write the secret key: %w", err)
	}
	// Unlike a rename, a link never replaces a key that is already in use.
	if err := os.Link(tmp.Name(), File(dataDir)); err != nil && !errors.Is(err, fs.ErrExist) {
		return "", fmt.Errorf("write the secret key: %w", err)
	}
	// The database is about to depend on it, so its name must outlast a power cut too.
	if dir, err := os.Open(dataDir); err == nil {
		_ = dir.Sync() // Not every file system can.
		_ = dir.Close()
	}
	return Read(dataDir)
}
