package evidence

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"crosstalk/canary"
	"crosstalk/evidence/ledger"
	"crosstalk/internal/base/config"
	"crosstalk/store"
)

// Checkpoints enters what is queued, and returns a signed checkpoint of every log,
// one after another. A log that was altered gets none and is reported with
// store.ErrAltered, beside the checkpoints of the others.
func Checkpoints(ctx context.Context, s *store.Store) ([]byte, error) {
	signer, err := s.Signer()
	if err != nil {
		return nil, err
	}
	if err := s.Sequence(ctx); err != nil && !errors.Is(err, store.ErrAltered) {
		return nil, err
	}
	logs, err := s.Logs(ctx)
	if err != nil {
		return nil, err
	}
	var all []byte
	var altered []error
	for _, log := range logs {
		head, err := s.CloseLog(ctx, log)
		if errors.Is(err, store.ErrAltered) {
			altered = append(altered, err)
			continue
		} else if err != nil {
			return nil, err
		}
		signed, err := signer.Sign(ledger.Checkpoint{Log: log, Tree: head.Closed.Tree(), At: ledger.TimeOf(time.Now())}.Text())
		if err != nil {
			return nil, err
		}
		all = append(all, signed...)
	}
	return all, errors.Join(altered...)
}

// fileTime is how a time is written in a file's name.
const fileTime = "20060102T150405Z"

// checkpointChores has one for each destination, so that one that is down holds up no other.
func (k *Keeper) checkpointChores(cfg *config.Config) []chore {
	c := cfg.Evidence.Checkpoints
	if c == nil {
		return nil
	}
	var chores []chore
	add := func(name string, send func(context.Context, []byte) error) {
		chores = append(chores, chore{name: name, spec: c.Schedule, atOnce: true, do: func(ctx context.Context, _, _ time.Time) error {
			signed, err := Checkpoints(ctx, k.store)
			if len(signed) == 0 {
				return err
			}
			if err != nil {
				k.log.Error("a log gets no checkpoint", "error", err)
			}
			return send(ctx, signed)
		}})
	}
	if c.Dir != "" {
		add("checkpoints/dir", func(_ context.Context, signed []byte) error { return keepCheckpoints(c.Dir, signed) })
	}
	if c.URL != "" {
		add("checkpoints/url", func(ctx context.Context, signed []byte) error { return k.postCheckpoints(ctx, c.URL, signed) })
	}
	return chores
}

// keepCheckpoints writes a new file. It neither renames nor overwrites, so that
// the folder can be write-once.
func keepCheckpoints(dir string, signed []byte) error {
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return fmt.Errorf("make the folder for checkpoints: %w", err)
	}
	name := "checkpoints-" + time.Now().UTC().Format(fileTime) + "-" + hashOf(signed)[:8] + ".txt"
	f, err := os.OpenFile(filepath.Join(dir, name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o640)
	if err != nil {
		return fmt.Errorf("write checkpoints: %w", err)
	}
	_, err = f.Write(signed)
	if err = errors.Join(err, f.Sync(), f.Close()); err != nil {
		_ = os.Remove(f.Name()) // Half a file would fail a later verify.
		return fmt.Errorf("write checkpoints: %w", err)
	}
	return nil
}

func (k *Keeper) postCheckpoints(ctx context.Context, address canary.Secret, signed []byte) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, string(address), bytes.NewReader(signed))
	if err != nil {
		return errors.New("post checkpoints: evidence.checkpoints.url is not a URL")
	}
	req.Header.Set("Content-Type", "text/plain; charset=utf-8")
	resp, err := k.client.Do(req)
	if err != nil {
		var withURL *url.Error
		if errors.As(err, &withURL) {
			err = withURL.Err // The URL may be a credential.
		}
		return fmt.Errorf("post checkpoints: %w", err)
	}
	defer resp.Body.Close()
	if resp.StatusCode/100 != 2 {
		return fmt.Errorf("post checkpoints: the receiver answered HTTP %d", resp.StatusCode)
	}
	return nil
}
