package evidence

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"

	"golang.org/x/mod/sumdb/note"

	"crosstalk/evidence/ledger"
	"crosstalk/evidence/summary"
)

// Verification is what Verify found. The pack is whole only if it has no problems.
// Its texts may quote the pack, so make them printable before showing them.
type Verification struct {
	Problems []string
	// Notices say what could not be checked, or deserves a look.
	Notices []string
	// Summary is computed from the records. It is nil if they are not sound.
	Summary *summary.Summary
	// Records counts those that were checked, and Checkpoints the earlier
	// checkpoints that the pack was found to extend.
	Records, Checkpoints int
}

// Earlier is a file of checkpoints that was kept apart from the operator.
type Earlier struct {
	Name string
	Text []byte
}

// mostFileBytes bounds a file that the verifier holds in memory.
const mostFileBytes = 1 << 30

type verifier struct {
	Verification
	pack     fs.FS
	key      note.Verifier
	manifest *manifest
	// present holds the manifest's files that are there, and intact those that match it.
	present, intact map[string]bool
	// resets are the events that changed the signing key.
	resets []*ledger.Event
	// roots holds each log's tree at the end of each page, if there are earlier checkpoints.
	roots map[string]*history
}

// Verify checks a pack against a public key, and against earlier checkpoints if any
// are given. It needs no database and no network. An error means that it could not
// tell; what is wrong with the pack is in the result.
func Verify(ctx context.Context, pack fs.FS, publicKey string, earlier ...Earlier) (*Verification, error) {
	key, err := ledger.ParseKey(publicKey)
	if err != nil {
		return nil, err
	}
	entries, err := fs.ReadDir(pack, ".")
	if err != nil {
		return nil, fmt.Errorf("list the pack's files: %w", err)
	}
	v := &verifier{pack: pack, key: key, present: map[string]bool{}, intact: map[string]bool{}}
	if len(earlier) > 0 {
		v.roots = map[string]*history{}
	}
	if err := v.readManifest(entries); err != nil || v.manifest == nil {
		return &v.Verification, err
	}
	if err := v.checkFiles(ctx, entries); err != nil {
		return nil, err
	}
	if v.checkRecords(ctx); v.Summary != nil {
		v.checkDerived(publicKey)
		v.checkEarlier(earlier)
		for _, e := range v.resets {
			v.notice("The signing key was reset at %s by %q. The key before it was %s; compare that with your own copy.", e.At, e.Actor, e.Get("old_key"))
		}
	}
	return &v.Verification, ctx.Err()
}

func (v *verifier) problem(format string, args ...any) {
	v.Problems = append(v.Problems, fmt.Sprintf(format, args...))
}

func (v *verifier) notice(format string, args ...any) {
	v.Notices = append(v.Notices, fmt.Sprintf(format, args...))
}

func (v *verifier) readFile(name string) ([]byte, error) {
	f, err := v.pack.Open(name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, mostFileBytes+1))
	if len(data) > mostFileBytes {
		return nil, errors.New("it is larger than 1 GiB")
	}
	return data, err
}

func (v *verifier) readManifest(entries []fs.DirEntry) error {
	if !slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == manifestFile && e.Type().IsRegular() }) {
		v.problem("%s is missing: it was removed, or this is not an evidence pack", manifestFile)
		return nil
	}
	signed, err := v.readFile(manifestFile)
	if errors.Is(err, fs.ErrPermission) {
		return err
	} else if err == nil {
		v.manifest, err = openManifest(signed, v.key)
	}
	switch {
	case errors.Is(err, errNewerFormat):
		return err
	case errors.Is(err, ledger.ErrOtherKey):
		v.problem("%s: %v than the one given (id %08x): the key is wrong, or the signature was replaced", manifestFile, err, v.key.KeyHash())
	case err != nil:
		v.problem("%s: %v", manifestFile, err)
	}
	return nil
}

// checkFiles holds the folder against the manifest, and that against the format.
func (v *verifier) checkFiles(ctx context.Context, entries []fs.DirEntry) error {
	m := v.manifest
	for _, e := range entries {
		name := e.Name()
		want, listed := m.Files[name]
		switch {
		case name == manifestFile:
		case !listed:
			v.problem("%q was added: the manifest does not list it", name)
		case !e.Type().IsRegular():
			v.problem("%s is not a plain file", name)
		default:
			got, err := v.hashFile(name)
			if errors.Is(err, fs.ErrPermission) || ctx.Err() != nil {
				return errors.Join(err, ctx.Err())
			}
			if v.present[name], v.intact[name] = true, err == nil && got == want; !v.intact[name] {
				v.problem("%s was changed: its SHA-256 is not the one that was signed", name)
			}
		}
	}
	expected := []string{checkpointsFile, configsFile, summaryFile, htmlFile, pdfFile, gapsFile, incidentsFile, m.bulk(recordsFile)}
	for _, kind := range ledger.Kinds() {
		expected = append(expected, m.bulk(tableOf(kind)))
	}
	for _, name := range distinct(slices.AppendSeq(slices.Clone(expected), maps.Keys(m.Files))) {
		_, listed := m.Files[name]
		switch {
		case !listed:
			v.problem("%s is missing from the manifest", name)
		case !slices.Contains(expected, name):
			v.problem("%q is in the manifest, but is no part of a pack", name)
		case !slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == name }):
			v.problem("%s is missing: it was removed", name)
		}
	}
	return nil
}

func (v *verifier) hashFile(name string) (string, error) {
	f, err := v.pack.Open(name)
	if err != nil {
		return "", err
	}
	defer f.Close()
	h := sha256.New()
	_, err = io.Copy(h, f)
	return hex.EncodeToString(h.Sum(nil)), err
}

// checkDerived computes the remaining files from the records, and compares.
func (v *verifier) checkDerived(publicKey string) {
	differs := func(name string, want []byte) (got []byte, differs bool) {
		if !v.present[name] {
			return nil, false
		}
		got, _ = v.readFile(name) // What cannot be read differs.
		return got, !bytes.Equal(got, want)
	}
	want, _ := indented(v.Summary) // It holds nothing that fails to marshal.
	if got, ok := differs(summaryFile, want); ok {
		if difference := jsonDifference(got, want); difference != "" {
			v.problem("%s disagrees with the records: %s", summaryFile, difference)
		}
	}
	tables := summaryTables(v.Summary)
	for _, name := range slices.Sorted(maps.Keys(tables)) {
		if _, ok := differs(name, tables[name]); ok {
			v.problem("%s disagrees with the records", name)
		}
	}
	docs, err := documents(v.manifest, v.Summary, publicKey)
	for _, name := range []string{htmlFile, pdfFile} {
		_, ok := differs(name, docs[name])
		switch {
		case !ok && err == nil || !v.intact[name]:
		case v.manifest.Build == build():
			v.problem("%s disagrees with the records: they do not give this document", name)
		default:
			v.notice("%s is as it was signed, but Crosstalk %q laid it out and this is %q, so its text was not compared with the records. "+
				"Compare it with %s, or verify with that build.", name, v.manifest.Build, build(), summaryFile)
		}
	}
}
