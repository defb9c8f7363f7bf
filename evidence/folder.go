package evidence

import (
	"bufio"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/gzip"
)

// folder is a pack being written. It hashes each file on its way to the disk.
type folder struct {
	dir string
	// made reports that dir did not exist before.
	made   bool
	open   []*packFile
	hashes map[string]string
}

// newFolder takes a directory that is new or empty.
func newFolder(dir string) (*folder, error) {
	entries, err := os.ReadDir(dir)
	f := &folder{dir: dir, made: errors.Is(err, fs.ErrNotExist), hashes: map[string]string{}}
	if f.made {
		err = os.MkdirAll(dir, 0o750)
	}
	if err != nil {
		return nil, fmt.Errorf("make the pack's folder: %w", err)
	}
	if len(entries) > 0 {
		return nil, fmt.Errorf("%s is not empty; a pack needs a new or empty folder", dir)
	}
	return f, nil
}

// packFile keeps the first error of a write until it is closed.
type packFile struct {
	*bufio.Writer
	name string
	file *os.File
	hash hash.Hash
	gzip *gzip.Writer
	// packed gathers gzip's output, which comes a few hundred bytes at a time.
	packed *bufio.Writer
}

const fileBuffer = 256 << 10

// create starts a file, which is gzipped if its name says so.
func (f *folder) create(name string) (*packFile, error) {
	file, err := os.OpenFile(filepath.Join(f.dir, name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o640)
	if err != nil {
		return nil, err
	}
	p := &packFile{name: name, file: file, hash: sha256.New()}
	f.open, f.hashes[name] = append(f.open, p), ""
	w := io.MultiWriter(file, p.hash)
	if strings.HasSuffix(name, ".gz") {
		p.packed = bufio.NewWriterSize(w, fileBuffer)
		p.gzip, _ = gzip.NewWriterLevel(p.packed, gzip.BestSpeed) // The level is valid.
		w = p.gzip
	}
	p.Writer = bufio.NewWriterSize(w, fileBuffer)
	return p, nil
}

func (p *packFile) line(text []byte) error {
	_, _ = p.Write(text) // The next write repeats its error.
	return p.WriteByte('\n')
}

// write stores a whole file, and closes every one that is open.
func (f *folder) write(name string, data []byte) error {
	p, err := f.create(name)
	if err != nil {
		return err
	}
	_, _ = p.Write(data) // Flush repeats its error.
	return f.closeAll()
}

func (f *folder) closeAll() error {
	var errs []error
	for _, p := range f.open {
		errs = append(errs, p.Flush())
		if p.gzip != nil {
			errs = append(errs, p.gzip.Close(), p.packed.Flush())
		}
		errs = append(errs, p.file.Sync(), p.file.Close())
		f.hashes[p.name] = hex.EncodeToString(p.hash.Sum(nil))
	}
	f.open = nil
	return errors.Join(errs...)
}

// discard leaves nothing of a pack that could not be finished.
func (f *folder) discard() {
	for _, p := range f.open {
		_ = p.file.Close()
	}
	for name := range f.hashes {
		_ = os.Remove(filepath.Join(f.dir, name))
	}
	if f.made {
		_ = os.Remove(f.dir)
	}
}
