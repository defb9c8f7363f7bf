package keys_test

import (
	"bytes"
	"errors"
	"os"
	"testing"

	"crosstalk/internal/base/keys"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestKeyUnwrapsOnlyUnderItsNameAndSecret(t *testing.T) {
	key := keys.New()
	wrapped, err := keys.NewWrapper("right").Wrap(keys.Marker, key)
	must(t, err)
	got, err := keys.NewWrapper("right").Unwrap(keys.Marker, wrapped)
	must(t, err)
	if !bytes.Equal(got, key) || bytes.Contains(wrapped, key) {
		t.Error("the key is not wrapped, or does not come back")
	}
	for name, unwrap := range map[string]func() ([]byte, error){
		"another secret": func() ([]byte, error) { return keys.NewWrapper("wrong").Unwrap(keys.Marker, wrapped) },
		"another name":   func() ([]byte, error) { return keys.NewWrapper("right").Unwrap(keys.Signing, wrapped) },
		"cut short":      func() ([]byte, error) { return keys.NewWrapper("right").Unwrap(keys.Marker, wrapped[:20]) },
		"missing":        func() ([]byte, error) { return keys.NewWrapper("right").Unwrap(keys.Marker, nil) },
	} {
		if _, err := unwrap(); !errors.Is(err, keys.ErrWrongKey) {
			t.Errorf("%s: %v, want ErrWrongKey", name, err)
		}
	}
}

func TestSealedTextOpensOnlyUnchangedAndForItsProbe(t *testing.T) {
	sealer, err := keys.NewSealer(keys.New())
	must(t, err)
	text := []byte("a stranger's words")
	sealed, digest := sealer.Seal(7, text)
	got, gotDigest, err := sealer.Open(7, sealed)
	must(t, err)
	if !bytes.Equal(got, text) || !bytes.Equal(gotDigest, digest) || bytes.Contains(sealed, text) {
		t.Error("the text is not sealed, or does not come back with its digest")
	}
	if _, again := sealer.Seal(7, text); bytes.Equal(again, digest) {
		t.Error("the digest has no salt, so erased text could be guessed from it")
	}
	if _, _, err := sealer.Open(8, sealed); !errors.Is(err, keys.ErrWrongKey) {
		t.Errorf("opening it for another probe gave %v", err)
	}
	for i := range sealed {
		changed := bytes.Clone(sealed)
		changed[i] ^= 1
		if _, _, err := sealer.Open(7, changed); err == nil {
			t.Errorf("it opens with byte %d changed", i)
		}
	}
}

func TestGeneratedSecretIsPrivateAndNeverReplaced(t *testing.T) {
	dir := t.TempDir()
	first, err := keys.Create(dir)
	must(t, err)
	second, err := keys.Create(dir)
	must(t, err)
	if first != second || len(first) < keys.Size {
		t.Error("the secret key was replaced, or is short")
	}
	info, err := os.Stat(keys.File(dir))
	must(t, err)
	if info.Mode().Perm() != 0o600 {
		t.Errorf("mode = %s, want 0600", info.Mode())
	}
	must(t, os.WriteFile(keys.File(dir), nil, 0o600))
	if _, err := keys.Read(dir); err == nil {
		t.Error("an empty file was taken for a secret key")
	}
}
