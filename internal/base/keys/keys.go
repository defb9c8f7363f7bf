// Package keys holds an installation's marker, sealing and signing keys, and
// wraps them with the one secret key.
package keys

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"

	"crosstalk/canary"
)

// The names under which the keys are stored.
const (
	Marker  = "marker"
	Sealing = "sealing"
	Signing = "signing"
)

// Size is the length of each key, in bytes.
const Size = 32

// Names lists the keys.
func Names() []string { return []string{Marker, Sealing, Signing} }

// ErrWrongKey means that the data was not sealed with this key, or was changed.
var ErrWrongKey = errors.New("the key does not match")

// New returns a fresh random key.
func New() []byte { return random(Size) }

func random(n int) []byte {
	b := make([]byte, n)
	_, _ = rand.Read(b) // It never fails.
	return b
}

// Wrapper encrypts keys under a secret key. It is not safe for concurrent use.
type Wrapper struct {
	secret canary.Secret
	salt   []byte
	// stretched remembers the slow derivation for each salt.
	stretched map[string][]byte
}

const (
	saltSize = 16
	// stretching slows guessing, as people choose secret keys too.
	stretching = 20_000
)

// NewWrapper returns a wrapper for that secret key.
func NewWrapper(secret canary.Secret) *Wrapper {
	return &Wrapper{secret: secret, salt: random(saltSize), stretched: map[string][]byte{}}
}

// Wrap encrypts key so that it opens only under the same name and secret key.
func (w *Wrapper) Wrap(name string, key []byte) ([]byte, error) {
	aead, err := w.aead(w.salt, name)
	if err != nil {
		return nil, err
	}
	return aead.Seal(append([]byte(nil), w.salt...), nil, key, nil), nil
}

// Unwrap reverses Wrap, or returns ErrWrongKey.
func (w *Wrapper) Unwrap(name string, wrapped []byte) ([]byte, error) {
	if len(wrapped) < saltSize {
		return nil, ErrWrongKey
	}
	aead, err := w.aead(wrapped[:saltSize], name)
	if err != nil {
		return nil, err
	}
	key, err := aead.Open(nil, nil, wrapped[saltSize:], nil)
	if err != nil {
		return nil, ErrWrongKey
	}
	return key, nil
}

func (w *Wrapper) aead(salt []byte, name string) (cipher.AEAD, error) {
	if w.stretched[string(salt)] == nil {
		stretched, err := pbkdf2.Key(sha256.New, string(w.secret), salt, stretching, Size)
		if err != nil {
			return nil, fmt.Errorf("stretch the secret key: %w", err)
		}
		w.stretched[string(salt)] = stretched
	}
	return derive(w.stretched[string(salt)], "crosstalk wrap "+name)
}

// derive returns AES-256-GCM, with random nonces, under a key for one purpose.
func derive(key []byte, purpose string) (cipher.AEAD, error) {
	derived, err := hkdf.Expand(sha256.New, key, purpose, Size)
	if err != nil {
		return nil, fmt.Errorf("derive a key: %w", err)
	}
	block, err := aes.NewCipher(derived)
	if err != nil {
		return nil, fmt.Errorf("derive a key: %w", err)
	}
	return cipher.NewGCMWithRandomNonce(block)
}
