package keys

import (
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/klauspost/compress/zstd"
)

// Sealer compresses and encrypts reply text. It is safe for concurrent use.
//
// A sealed value is a version byte, then AES-256-GCM (nonce first) of a 16-byte
// salt and the zstd-compressed text. The version and the probe's id are
// authenticated with it, so a value cannot be moved to another probe.
type Sealer struct {
	aead    cipher.AEAD
	encoder *zstd.Encoder
	decoder *zstd.Decoder
	// likenessKey keeps a likeness from being tested against guesses at its text.
	likenessKey []byte
}

const (
	sealVersion = 1
	// mostUnsealed bounds what Open decompresses.
	mostUnsealed = 256 << 20
)

// NewSealer returns a sealer for the sealing key.
func NewSealer(key []byte) (*Sealer, error) {
	aead, err := derive(key, "crosstalk replies")
	if err != nil {
		return nil, err
	}
	encoder, err := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1),
		zstd.WithWindowSize(64<<10), zstd.WithLowerEncoderMem(true), zstd.WithEncoderCRC(false))
	if err != nil {
		return nil, fmt.Errorf("set up compression: %w", err)
	}
	decoder, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(mostUnsealed))
	if err != nil {
		return nil, fmt.Errorf("set up compression: %w", err)
	}
	likenessKey, err := hkdf.Expand(sha256.New, key, "crosstalk likeness", Size)
	if err != nil {
		return nil, fmt.Errorf("derive a key: %w", err)
	}
	return &Sealer{aead: aead, encoder: encoder, decoder: decoder, likenessKey: likenessKey}, nil
}

// Likeness returns a number that is the same for equal texts, and tells nothing
// else of them. It is zero only for an empty text.
func (s *Sealer) Likeness(text string) uint32 {
	if text == "" {
		return 0
	}
	mac := hmac.New(sha256.New, s.likenessKey)
	mac.Write([]byte(text))
	return binary.BigEndian.Uint32(mac.Sum(nil)) | 1
}

// Seal returns text sealed for one probe, and its digest: SHA-256 of the salt
// and the text. The salt exists only inside the sealed value.
func (s *Sealer) Seal(probeID int64, text []byte) (sealed, digest []byte) {
	salt := random(saltSize)
	digest = digestOf(salt, text)
	return s.aead.Seal([]byte{sealVersion}, nil, s.encoder.EncodeAll(text, salt), bound(probeID)), digest
}

// Open reverses Seal, or returns ErrWrongKey.
func (s *Sealer) Open(probeID int64, sealed []byte) (text, digest []byte, err error) {
	if len(sealed) == 0 || sealed[0] != sealVersion {
		return nil, nil, errors.New("the sealed text is of an unknown version")
	}
	plain, err := s.aead.Open(nil, nil, sealed[1:], bound(probeID))
	if err != nil || len(plain) < saltSize {
		return nil, nil, ErrWrongKey
	}
	if text, err = s.decoder.DecodeAll(plain[saltSize:], nil); err != nil {
		return nil, nil, fmt.Errorf("decompress sealed text: %w", err)
	}
	return text, digestOf(plain[:saltSize], text), nil
}

func digestOf(salt, text []byte) []byte {
	h := sha256.New()
	h.Write(salt)
	h.Write(text)
	return h.Sum(nil)
}

func bound(probeID int64) []byte {
	return binary.BigEndian.AppendUint64([]byte{sealVersion}, uint64(probeID))
}
