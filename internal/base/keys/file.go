package keys

import (
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"crosstalk/canary"
)

// File is where a generated secret key is kept.
func File(dataDir string) string { return filepath.Join(dataDir, "secret.key") }

// PendingFile is where the next secret key waits while it replaces that one.
func PendingFile(dataDir string) string { return File(dataDir) + ".new" }

// Generate returns a fresh secret key.
func Generate() canary.Secret { return canary.Secret(base64.RawURLEncoding.EncodeToString(New())) }

// Read returns the secret key kept in dataDir. The error wraps fs.ErrNotExist if
// there is none.
func Read(dataDir string) (canary.Secret, error) { return ReadFile(File(dataDir)) }

const mostFileBytes = 4 << 10

// ReadFile returns the secret key in a file.
func ReadFile(path string) (canary.Secret, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", fmt.Errorf("read the secret key: %w", err)
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, mostFileBytes+1))
	secret := strings.TrimSpace(string(data))
	switch {
	case err != nil:
		return "", fmt.Errorf("read the secret key: %w", err)
	case len(data) > mostFileBytes:
		return "", fmt.Errorf("the secret key file %s is larger than %d bytes", path, mostFileBytes)
	case secret == "":
		return "", fmt.Errorf("the secret key file %s is empty; restore it from a backup, or delete it if it never held a key", path)
	}
	return canary.Secret(secret), nil
}

// Create generates a secret key and keeps it in dataDir. If another process got
// there first, it returns that one's.
func Create(dataDir string) (canary.Secret, error) {
	if err := os.MkdirAll(dataDir, 0o700); err != nil {
		return "", fmt.Errorf("create data_dir: %w", err)
	}
	return ReadOrCreate(File(dataDir))
}

// ReadOrCreate returns the secret key in a file, generating one if there is no such
// file. The file appears whole or not at all.
func ReadOrCreate(path string) (canary.Secret, error) {
	if secret, err := ReadFile(path); !errors.Is(err, fs.ErrNotExist) {
		return secret, err
	}
	tmp, err := os.CreateTemp(filepath.Dir(path), ".secret-*")
	if err != nil {
		return "", fmt.Errorf("write the secret key to %s: %w", path, err)
	}
	defer os.Remove(tmp.Name())
	_, err = tmp.WriteString(string(Generate()) + "\n")
	if err = errors.Join(err, tmp.Sync(), tmp.Close()); err != nil {
		return "", fmt.Errorf("write the secret key to %s: %w", path, err)
	}
	// Unlike a rename, a link never replaces a key that is already in use.
	if err := os.Link(tmp.Name(), path); err != nil && !errors.Is(err, fs.ErrExist) {
		return "", fmt.Errorf("write the secret key to %s: %w", path, err)
	}
	syncName(path)
	return ReadFile(path)
}

// Promote makes the pending key the one kept in dataDir.
func Promote(dataDir string) error {
	if err := os.Rename(PendingFile(dataDir), File(dataDir)); err != nil {
		return fmt.Errorf("the database needs the key in %s; move it to %s: %w", PendingFile(dataDir), File(dataDir), err)
	}
	syncName(File(dataDir))
	return nil
}

// syncName makes a file's name outlast a power cut, since the database depends on it.
func syncName(path string) {
	if dir, err := os.Open(filepath.Dir(path)); err == nil {
		_ = dir.Sync() // Not every file system can.
		_ = dir.Close()
	}
}
