package round

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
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

	mu sync.Mutex
	// unwritten holds the batches that the disk would not take either.
	unwritten []store.Batch
	// empty is set while the folder is known to hold nothing of ours.
	empty bool
}

const spoolSuffix = ".sealed"

func newSpool(s *store.Store, dataDir string) *spool {
	return &spool{store: s, dir: filepath.Join(dataDir, "spool")}
}

func (s *spool) add(b store.Batch) error {
	err := s.write(b)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.empty = false; err != nil {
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
	return os.Rename(f.Name(), f.Name()+spoolSuffix)
}

// replay stores the waiting batches, oldest first.
func (s *spool) replay(ctx context.Context, log *slog.Logger, now time.Time) (err error) {
	s.replaying.Lock()
	defer s.replaying.Unlock()
	s.mu.Lock()
	unwritten, empty := s.unwritten, s.empty
	s.unwritten, s.empty = nil, true
	s.mu.Unlock()
	if empty {
		return nil
	}
	defer func() {
		if err != nil {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.unwritten, s.empty = append(unwritten, s.unwritten...), false
		}
	}()

	for ; len(unwritten) > 0; unwritten = unwritten[1:] {
		if err := s.store.Record(ctx, unwritten[0], now); err != nil {
			return err
		}
	}
	entries, _ := os.ReadDir(s.dir) // No folder, no batches.
	for _, entry := range entries {
		path := filepath.Join(s.dir, entry.Name())
		if filepath.Ext(path) != spoolSuffix {
			continue
		}
		b, err := s.read(path)
		if err != nil {
			// It may belong to another database. It is left for a person.
			log.Warn("waiting results cannot be read", "file", path, "error", err)
			continue
		}
		if err := s.store.Record(ctx, b, now); err != nil {
			return err
		}
		_ = os.Remove(path) // If it stays, it is stored again, to no effect.
	}
	return nil
}

func (s *spool) read(path string) (b store.Batch, err error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return b, err
	}
	if data, _, err = s.store.Sealer().Open(0, data); err != nil {
		return b, err
	}
	return b, json.Unmarshal(data, &b)
}
