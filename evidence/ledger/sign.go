package ledger

import (
	"crypto/ed25519"
	"errors"
	"fmt"
	"strings"

	"golang.org/x/mod/sumdb/note"
)

// Signer signs notes with an installation's Ed25519 key.
type Signer struct {
	key    signingKey
	public string
}

// signingKey is a note.Signer made from a seed.
type signingKey struct {
	note.Verifier
	private ed25519.PrivateKey
}

func (k signingKey) Sign(text []byte) ([]byte, error) { return ed25519.Sign(k.private, text), nil }

// NewSigner returns the signer for a 32-byte seed.
func NewSigner(seed []byte) (*Signer, error) {
	if len(seed) != ed25519.SeedSize {
		return nil, errors.New("the signing key is not open")
	}
	private := ed25519.NewKeyFromSeed(seed)
	public, err := note.NewEd25519VerifierKey("crosstalk", private.Public().(ed25519.PublicKey))
	if err != nil {
		return nil, err
	}
	verifier, err := note.NewVerifier(public)
	return &Signer{key: signingKey{verifier, private}, public: public}, err
}

// PublicKey is the key that checks the signatures, as text.
func (s *Signer) PublicKey() string { return s.public }

// Verifier checks the signatures.
func (s *Signer) Verifier() note.Verifier { return s.key.Verifier }

// Sign returns text, which must end in a newline, as a signed note.
func (s *Signer) Sign(text string) ([]byte, error) { return note.Sign(&note.Note{Text: text}, s.key) }

// ParseKey reads a public key.
func ParseKey(text string) (note.Verifier, error) {
	key, err := note.NewVerifier(strings.TrimSpace(text))
	if err != nil {
		return nil, errors.New("not a public key; it is one line, as `crosstalk key` prints it: crosstalk+1a2b3c4d+…")
	}
	return key, nil
}

// ErrOtherKey means that a note was signed, but with none of the keys given.
var ErrOtherKey = errors.New("it is signed with another key")

// Open returns the text of a note that one of the keys has signed. Unlike
// note.Open, it refuses added signatures and other spellings of the signature.
func Open(signed []byte, keys ...note.Verifier) (string, error) {
	n, err := note.Open(signed, note.VerifierList(keys...))
	var unverified *note.UnverifiedNoteError
	var invalid *note.InvalidSignatureError
	switch {
	case errors.As(err, &unverified):
		sig := unverified.Note.UnverifiedSigs[0]
		return "", fmt.Errorf("%w (id %08x)", ErrOtherKey, sig.Hash)
	case errors.As(err, &invalid):
		return "", errors.New("it was changed after it was signed")
	case err != nil:
		return "", errors.New("it is not a signed note")
	}
	sig := n.Sigs[0]
	if _, err := strictBase64.DecodeString(sig.Base64); err != nil || string(signed) != n.Text+"\n— "+sig.Name+" "+sig.Base64+"\n" {
		return "", errors.New("its signature lines were changed")
	}
	return n.Text, nil
}
