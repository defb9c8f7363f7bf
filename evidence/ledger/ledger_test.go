package ledger

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"golang.org/x/mod/sumdb/tlog"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func signerOf(t *testing.T, seedByte byte) *Signer {
	t.Helper()
	s, err := NewSigner(bytes.Repeat([]byte{seedByte}, 32))
	must(t, err)
	return s
}

// vectorRecords sets every field of every kind.
func vectorRecords() []Record {
	at, cached := ParseTime("2027-03-01T12:00:00.25Z"), int64(0)
	config := Config{"44136fa355b3678a1146ad16f7e8649e", "44136fa355b3678a1146ad16f7e8649e94fb4fc21fe77e8310c060f61caaff8a"}
	return []Record{
		&Probe{
			Common{7, "prod", at}, 3, "bravo", "ladder", "answer", 7, 700000, 524288, 1048576, "worker-1", `{"version":1,"seed":9}`, `{"stream":true}`,
			"answered", "leak", "wrong", true, true, true, 200, "none", "stop", "req-7", "cmpl-7", "worker-1", 700012, 14, &cached, at + 1000, 5, 20, 50,
			strings.Repeat("ab", 32),
		},
		&Finding{Common{1, "prod", at + 2000}, "cross_tenant_leak", 1, 3, "ladder", 524288, 1048576, "A marker came back.", 7, "bravo", 700000,
			"req-7", "worker-1", 6, "prod", "alpha", at - 250_000},
		&Round{Common{3, "prod", at - 250_000}, "scenario", "ladder", "completed", "leak", "It leaked.", 2, at, at + 3000, config},
		&Event{Common{2, "prod", at + 4000}, "noted", 1, "Zoë", "a \"b\" \\ <c>\n", `{"snapshot_id":"44136fa355b3678a1146ad16f7e8649e"}`, config},
	}
}

// The vectors are what every later release must still give. Never regenerate them.
func TestVersionOneMatchesItsVectors(t *testing.T) {
	var got strings.Builder
	var e Encoder
	head := Head{Log: "prod"}
	for _, r := range vectorRecords() {
		leaf := e.Encode(r)
		hash := tlog.RecordHash(leaf)
		head.Append(Entry{r.Ref(), hash}, r.Time())
		fmt.Fprintf(&got, "%s\n%s\n\n", leaf, hash)
	}
	page, _, err := head.ClosePage()
	must(t, err)
	signer := signerOf(t, 0)
	signed, err := signer.Sign(Checkpoint{"prod", head.Closed.Tree(), ParseTime("2027-03-02T00:00:00Z")}.Text())
	must(t, err)
	fmt.Fprintf(&got, "%s\n%s\n\n%s\n\n%s", page.Leaf(), tlog.RecordHash(page.Leaf()), signer.PublicKey(), signed)

	want, err := os.ReadFile("testdata/vectors.txt")
	must(t, err)
	if got.String() != string(want) {
		t.Errorf("got:\n%s<end>", got.String())
	}
}

func TestOnlyTheCanonicalSpellingDecodes(t *testing.T) {
	var e Encoder
	for _, r := range vectorRecords() {
		leaf := string(e.Encode(r))
		if _, err := e.Decode([]byte(leaf)); err != nil {
			t.Errorf("%s: %v", r.Ref(), err)
		}
		for name, other := range map[string]string{
			"repeated field": strings.Replace(leaf, `"target"`, `"target":"other","target"`, 1),
			"unknown field":  strings.Replace(leaf, `"target"`, `"more":1,"target"`, 1),
			"space":          leaf + " ",
			"escape":         strings.Replace(leaf, `"prod"`, `"\u0070rod"`, 1),
			"later version":  strings.Replace(leaf, `"v":1`, `"v":2`, 1),
		} {
			if _, err := e.Decode([]byte(other)); err == nil {
				t.Errorf("%s with a %s was accepted", r.Ref(), name)
			}
		}
	}
}

func TestJoinedRangesGiveTheTreeThatTlogDoes(t *testing.T) {
	var stored, leaves []tlog.Hash
	reader := tlog.HashReaderFunc(func(indexes []int64) (hashes []tlog.Hash, _ error) {
		for _, i := range indexes {
			hashes = append(hashes, stored[i])
		}
		return hashes, nil
	})
	for n := range int64(36) {
		data := []byte{byte(n)}
		hashes, err := tlog.StoredHashes(n, data, reader)
		must(t, err)
		stored, leaves = append(stored, hashes...), append(leaves, tlog.RecordHash(data))
		want, err := tlog.TreeHash(n+1, reader)
		must(t, err)
		for a := range n + 1 {
			for b := a; b <= n+1; b++ {
				var tree Range
				for _, cut := range [][2]int64{{0, a}, {a, b}, {b, n + 1}} {
					part := RangeAt(cut[0])
					for _, leaf := range leaves[cut[0]:cut[1]] {
						part.Add(leaf)
					}
					must(t, tree.Join(part))
				}
				if got := tree.Tree(); got.N != n+1 || got.Hash != want {
					t.Fatalf("%d leaves cut at %d and %d give %v, want %v", n+1, a, b, got, want)
				}
			}
		}
	}
}

func TestRangeWithTheWrongNumberOfHashesIsRefused(t *testing.T) {
	for _, hashes := range []int{0, 1, 3} { // Three leaves are two subtrees.
		if err := new(Range).Join(Range{End: 3, Hashes: make([]tlog.Hash, hashes)}); err == nil {
			t.Errorf("%d hashes were accepted", hashes)
		}
	}
}

func TestEveryChangedByteOfANoteIsRefused(t *testing.T) {
	signer, want := signerOf(t, 1), Checkpoint{Administration, tlog.Tree{N: 5}, 1_000_000}
	signed, err := signer.Sign(want.Text())
	must(t, err)
	if got, err := OpenCheckpoint(signed, signer.Verifier()); err != nil || got != want {
		t.Fatalf("opened %+v, %v", got, err)
	}
	for i := range signed {
		changed := bytes.Clone(signed)
		changed[i]++ // In the signature's last character this changes only padding bits.
		if _, err := OpenCheckpoint(changed, signer.Verifier()); err == nil {
			t.Errorf("a change of byte %d was accepted", i)
		}
	}
	other, err := signerOf(t, 2).Sign(want.Text())
	must(t, err)
	if _, err := OpenCheckpoint(other, signer.Verifier()); !errors.Is(err, ErrOtherKey) {
		t.Errorf("another key's note: %v", err)
	}
	if _, err := OpenCheckpoint(append(signed, other[len(want.Text())+1:]...), signer.Verifier()); err == nil {
		t.Error("an added signature was accepted")
	}
}

func TestHeadOfOneLogIsNotAnothers(t *testing.T) {
	signer := signerOf(t, 1)
	signed, err := (&Head{Log: "staging"}).Sign(signer)
	must(t, err)
	if _, err := OpenHead("prod", signed, signer.Verifier()); err == nil {
		t.Error("it was accepted")
	}
}
