package web

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"time"
)

type evidenceQuery struct {
	From    time.Time `json:"from" doc:"The first UTC day, such as 2026-09-01."`
	To      time.Time `json:"to" doc:"The last UTC day, which is included."`
	Targets []string  `json:"target,omitempty" doc:"Default: all."`
}

// getEvidence writes the whole pack before it sends any, so that a failure is an
// error and not a short file. A pack reads every record of its days, so a replica
// writes one at a time.
func getEvidence(c *call, q evidenceQuery) (file, error) {
	from, to := q.From.Truncate(day), q.To.Truncate(day)
	if to.Before(from) {
		return file{}, invalid("The last day is before the first.")
	}
	select {
	case c.packing <- struct{}{}:
		defer func() { <-c.packing }()
	default:
		return file{}, refuse(http.StatusTooManyRequests, "Another pack is being written. Try again when it is done.")
	}
	temporary, err := os.CreateTemp("", "crosstalk-evidence-*.zip")
	if err != nil {
		return file{}, fmt.Errorf("make room for an evidence pack: %w", err)
	}
	pack := scratchFile{temporary}
	err = errors.New("not wired")
	if err == nil {
		_, err = pack.Seek(0, io.SeekStart)
	}
	if err != nil {
		return file{}, errors.Join(err, pack.Close())
	}
	return file{name: fmt.Sprintf("crosstalk-evidence-%s-%s.zip", from.Format(time.DateOnly), to.Format(time.DateOnly)), body: pack}, nil
}

// scratchFile is removed when it is closed.
type scratchFile struct{ *os.File }

func (f scratchFile) Close() error { return errors.Join(f.File.Close(), os.Remove(f.Name())) }

type evidencePage struct{ From, To string }

func showEvidence(c *call, _ nothing) (evidencePage, error) {
	return evidencePage{c.now.AddDate(0, 0, -29).Format(time.DateOnly), c.now.Format(time.DateOnly)}, nil
}
