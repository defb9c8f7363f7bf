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

type evidencePage struct {
	From, To string
	// Targets is all on record, since a pack may be wanted of one that has been removed.
	Targets []string
	Refusal string
}

func showEvidence(c *call, _ nothing) (evidencePage, error) {
	targets, err := c.Store.TargetNames(c.ctx)
	return evidencePage{From: c.now.AddDate(0, 0, -29).Format(time.DateOnly), To: c.now.Format(time.DateOnly), Targets: targets}, err
}

// downloadPack is getEvidence for its form, which a refusal shows again as it was sent.
func (c *call) downloadPack() error {
	pack, err := do(getEvidence).run(c)
	if err == nil {
		err = pack.(file).send(c, "application/zip")
	}
	if err == nil {
		return nil
	}
	p := c.problemOf(err)
	page, err := showEvidence(c, nothing{})
	if err != nil {
		return err
	}
	page.Refusal = p.Message
	return c.render(p.Status, "evidence", page)
}
