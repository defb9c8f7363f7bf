package web

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"crosstalk/evidence"
	"crosstalk/store"
)

type evidenceQuery struct {
	From    time.Time `json:"from" doc:"The first UTC day, such as 2026-09-01."`
	To      time.Time `json:"to" doc:"The last UTC day, which is included."`
	Targets []string  `json:"target,omitempty" doc:"Default: all."`
}

// getEvidence writes one pack at a time on a replica, since a pack reads every
// record of its days.
func getEvidence(c *call, q evidenceQuery) (file, error) {
	options := evidence.Options{From: q.From, To: q.To, Targets: q.Targets}
	for _, t := range c.cfg.Targets {
		options.Configured = append(options.Configured, t.Name)
	}
	name := fmt.Sprintf("crosstalk-evidence-%s-%s.zip", q.From.Format(time.DateOnly), q.To.Format(time.DateOnly))
	return file{name: name, write: func(w io.Writer) error {
		select {
		case c.packing <- struct{}{}:
			defer func() { <-c.packing }()
		default:
			return refuse(http.StatusTooManyRequests, "Another pack is being written. Try again when it is done.")
		}
		err := evidence.WriteZip(c.ctx, c.Store, options, w)
		if errors.Is(err, store.ErrAltered) {
			return refuse(http.StatusConflict, "%s", sentence(err.Error()))
		}
		return err
	}}, nil
}

type evidencePage struct{ From, To string }

func showEvidence(c *call, _ nothing) (evidencePage, error) {
	return evidencePage{c.now.AddDate(0, 0, -29).Format(time.DateOnly), c.now.Format(time.DateOnly)}, nil
}
