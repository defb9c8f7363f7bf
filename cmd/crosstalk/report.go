package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"crosstalk/evidence"
	"crosstalk/evidence/document"
	"crosstalk/internal/base/config"
	"crosstalk/store"
)

type reportCommand struct {
	storage
	From   string   `required:"" placeholder:"DAY" help:"The first UTC day, such as 2027-03-01. It must have begun."`
	To     string   `required:"" placeholder:"DAY" help:"The last UTC day, which is included."`
	Out    string   `required:"" placeholder:"DIR" help:"A new or empty folder for the pack."`
	Target []string `placeholder:"NAME" help:"Report on these targets only. Default: all."`
}

func (cmd reportCommand) Run(ctx context.Context, c *console) (err error) {
	o := evidence.Options{Targets: cmd.Target, Progress: packProgress(c.err)}
	if o.From, err = parseReportDay("--from", cmd.From); err != nil {
		return err
	}
	if o.To, err = parseReportDay("--to", cmd.To); err != nil {
		return err
	}
	return cmd.withStore(ctx, c, func(cfg *config.Config, s *store.Store) error {
		o.Configured = evidence.Configured(cfg)
		sum, err := evidence.Write(ctx, s, o, cmd.Out)
		if err != nil {
			return err
		}
		_, err = fmt.Fprintf(c.out, "%s\nThe pack is in %s. Start with %s.\n", document.Brief(sum), cmd.Out, filepath.Join(cmd.Out, "report.pdf"))
		return err
	})
}

func parseReportDay(flag, text string) (time.Time, error) {
	day, err := time.Parse(time.DateOnly, text)
	if err != nil {
		return day, fmt.Errorf("%s %.60q is not a day; write one such as 2027-03-01", flag, text)
	}
	return day, nil
}

// packProgress draws a bar on a terminal. Elsewhere it writes a line every ten seconds.
func packProgress(w io.Writer) func(done, total int64) {
	if f, ok := w.(*os.File); ok && term.IsTerminal(int(f.Fd())) {
		var bar *progressbar.ProgressBar
		return func(done, total int64) {
			if bar == nil {
				bar = progressbar.NewOptions64(total, progressbar.OptionSetWriter(w), progressbar.OptionSetDescription("Writing records"),
					progressbar.OptionShowCount(), progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish())
			}
			_ = bar.Set64(done) // The pack matters, and the bar does not.
		}
	}
	last := time.Now()
	return func(done, total int64) {
		if time.Since(last) >= 10*time.Second {
			last = time.Now()
			fmt.Fprintf(w, "Writing records: %d%% (%d of %d)\n", 100*done/total, done, total)
		}
	}
}
