// Package marker spells the unguessable value that belongs to one probe, and
// finds it again in a model's reply.
//
// A marker is eight common words, one for each byte of a 64-bit block. The block
// is a keyed permutation of the marker's ID and a run of zero bits, so the key
// alone recognises it, at a cost that does not depend on how many were issued.
package marker

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"strings"
)

// Version names the codec. It is mixed into the key, so a marker of one version
// is never mistaken for a marker of another.
const Version = 1

// ID identifies a marker. Only its low 36 bits are spelt.
type ID int64

// MaxID is the largest ID that has a spelling of its own.
const MaxID ID = 1<<idBits - 1

const (
	markerWords = 8

	// A plain block is, from the top: 23 zero bits, the decoy bit, the attempt, the ID.
	idBits      = 36
	attemptBits = 4
	decoyBit    = 1 << (idBits + attemptBits)

	rounds = 10
)

// Key spells and recognises markers. It is safe for concurrent use.
type Key struct{ aes cipher.Block }

// NewKey returns the key for secret, which should be 32 random bytes.
func NewKey(secret []byte) *Key {
	mac := hmac.New(sha256.New, secret)
	mac.Write(fmt.Appendf(nil, "crosstalk marker v%d", Version))
	block, err := aes.NewCipher(mac.Sum(nil))
	if err != nil {
		panic(err) // A SHA-256 sum is always a valid AES key.
	}
	return &Key{aes: block}
}

// Spell returns id's marker: eight different lower-case words, 47 bytes in all.
func (k *Key) Spell(id ID) string {
	var words [markerWords]string
	for i, index := range wordsOf(k.code(id)) {
		words[i] = vocabulary[index]
	}
	return strings.Join(words[:], " ")
}

func (k *Key) code(id ID) uint64  { return k.seal(uint64(id & MaxID)) }
func (k *Key) decoy(id ID) uint64 { return k.seal(uint64(id&MaxID) | decoyBit) }

// seal enciphers plain with the first attempt that repeats no word. A model
// copies by looking up what followed the last word, and a repeat misleads it.
func (k *Key) seal(plain uint64) (code uint64) {
	var buf scratch
	for attempt := range uint64(1 << attemptBits) {
		if code = k.encipher(plain|attempt<<idBits, &buf); !repeatsWord(code) {
			break
		}
	}
	return code
}

// open returns the ID that code spells, if there is one.
func (k *Key) open(code uint64, buf *scratch) (ID, bool) {
	plain := k.decipher(code, buf)
	id := ID(plain) & MaxID
	return id, plain < decoyBit && k.code(id) == code
}

// scratch is the AES block of one call, passed down so that it is allocated once.
type scratch [aes.BlockSize]byte

// encipher is a Feistel network over AES. A whole permutation, unlike a masked ID
// beside a short MAC, never gives two IDs related spellings, so miscopying one
// word of a marker is no likelier to spell another than a guess is.
func (k *Key) encipher(block uint64, buf *scratch) uint64 {
	left, right := uint32(block>>32), uint32(block)
	for round := range rounds {
		left, right = right, left^k.mix(round, right, buf)
	}
	return uint64(left)<<32 | uint64(right)
}

func (k *Key) decipher(block uint64, buf *scratch) uint64 {
	left, right := uint32(block>>32), uint32(block)
	for round := rounds - 1; round >= 0; round-- {
		left, right = right^k.mix(round, left, buf), left
	}
	return uint64(left)<<32 | uint64(right)
}

func (k *Key) mix(round int, half uint32, buf *scratch) uint32 {
	*buf = scratch{byte(round)}
	binary.BigEndian.PutUint32(buf[1:], half)
	k.aes.Encrypt(buf[:], buf[:])
	return binary.BigEndian.Uint32(buf[:])
}

func wordsOf(code uint64) (words [markerWords]byte) {
	binary.BigEndian.PutUint64(words[:], code)
	return words
}

func repeatsWord(code uint64) bool {
	var seen [len(vocabulary)]bool
	for _, index := range wordsOf(code) {
		if seen[index] {
			return true
		}
		seen[index] = true
	}
	return false
}
