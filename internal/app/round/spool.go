package round

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"time"

	"crosstalk/store"
)

// spool keeps batches that the database would not take, each in a sealed file.
// Storing a batch twice changes nothing, so processes may share the folder.
type spool struct {
	store *store.Store
	dir   string

	// replaying admits one replay at a time, without holding up add.
	replaying sync.Mutex
	// foreign holds the files that are not this database's. They are left for a person.
	foreign map[string]bool

	mu sync.Mutex
	// unwritten holds the batches that the disk would not take either.
	unwritten []store.Batch
}

const spoolSuffix = ".sealed"

func newSpool(s *store.Store, dataDir string) *spool {
	return &spool{store: s, dir: filepath.Join(dataDir, "spool"), foreign: map[string]bool{}}
}

func (s *spool) add(b store.Batch) error {
	err := s.write(b)
	if err != nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.unwritten = append(s.unwritten, b)
	}
	return err
}

func (s *spool) write(b store.Batch) error {
	data, err := json.Marshal(b)
	if err != nil {
		return err
	}
	sealed, _ := s.store.Sealer().Seal(0, data)
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return err
	}
	f, err := os.CreateTemp(s.dir, fmt.Sprintf("%d-*", time.Now().UnixNano()))
	if err != nil {
		return err
	}
	_, err = f.Write(sealed)
	if err = errors.Join(err, f.Sync(), f.Close()); err != nil {
		return errors.Join(err, os.Remove(f.Name()))
	}
	if err := os.Rename(f.Name(), f.Name()+spoolSuffix); err != nil {
		return err
	}
	if dir, err := os.Open(s.dir); err == nil {
		_ = dir.Sync() // The name should outlast a power cut, but not every file system can do that.
		_ = dir.Close()
	}
	return nil
}

// replay stores the waiting batches, whichever process left them.
func (s *spool) replay(ctx context.Context, log *slog.Logger, now time.Time) error {
	s.replaying.Lock()
	defer s.replaying.Unlock()
	if err := s.replayUnwritten(ctx, now); err != nil {
		return err
	}
	entries, _ := os.ReadDir(s.dir) // No folder, no batches.
	for _, entry := range entries {
		path := filepath.Join(s.dir, entry.Name())
		if filepath.Ext(path) != spoolSuffix || s.foreign[path] {
			continue
		}
		b, err := s.read(path)
		if err == nil {
			if err = s.record(ctx, b, now); err != nil && !errors.Is(err, errUnknownRound) {
				return err
			}
		}
		if err == nil {
			err = os.Remove(path)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) { // Another process may have been first.
			s.foreign[path] = true
			log.Warn("a file of waiting results is left as it is", "file", path, "error", err)
		}
	}
	return nil
}

func (s *spool) replayUnwritten(ctx context.Context, now time.Time) error {
	s.mu.Lock()
	waiting := s.unwritten
	s.mu.Unlock()
	for _, b := range waiting {
		if err := s.record(ctx, b, now); err != nil && !errors.Is(err, errUnknownRound) {
			return err
		}
		s.mu.Lock()
		s.unwritten = s.unwritten[1:]
		s.mu.Unlock()
	}
	return nil
}

var errUnknownRound = errors.New("the database does not know their round; it may have been restored from an earlier backup")

func (s *spool) record(ctx context.Context, b store.Batch, now time.Time) error {
	if known, err := s.store.Knows(ctx, b); err != nil || !known {
		return cmp.Or(err, errUnknownRound)
	}
	return s.store.Record(ctx, b, now)
}

func (s *spool) read(path string) (b store.Batch, err error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return b, err
	}
	if data, _, err = s.store.Sealer().Open(0, data); err != nil {
		return b, err
	}
	err = json.Unmarshal(data, &b)
	return b, err
}
