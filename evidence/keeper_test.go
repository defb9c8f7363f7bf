package evidence

import (
	"bytes"
	"context"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"crosstalk/canary"
	"crosstalk/internal/base/config"
	"crosstalk/internal/testkit/teststore"
)

func (x *site) keeper(cfg *config.Config, log io.Writer) *Keeper {
	return NewKeeper(teststore.Open(x, x.cfg), func() *config.Config { return cfg }, slog.New(slog.NewTextHandler(log, nil)))
}

func TestReplicasDoEachSlotOnceAndRetryOneThatFailed(t *testing.T) {
	eachSite(t, func(x *site) {
		x.week()
		var posts atomic.Int32
		var down atomic.Bool
		receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			if down.Load() {
				w.WriteHeader(http.StatusBadGateway)
			} else {
				posts.Add(1)
			}
		}))
		defer receiver.Close()
		kept, packs := x.TempDir(), x.TempDir()
		cfg := &config.Config{Evidence: config.Evidence{
			Checkpoints: &config.Checkpoints{Schedule: "@daily", URL: canary.Secret(receiver.URL + "/token"), Dir: kept},
			Reports:     []config.Report{{Name: "weekly", Schedule: "0 6 * * 4", Dir: packs}},
		}}
		replicas := []*Keeper{x.keeper(cfg, io.Discard), x.keeper(cfg, io.Discard)}
		tick := func(now time.Time) {
			var wg sync.WaitGroup
			for _, k := range replicas {
				wg.Go(func() {
					k.doChores(x.Context(), append(k.checkpointChores(cfg), k.reportChores(cfg)...), timetable{}, now)
				})
			}
			wg.Wait()
		}
		tick(march(5))
		tick(march(5).Add(time.Hour))
		down.Store(true)
		tick(march(6)) // A Thursday.
		down.Store(false)
		tick(march(6).Add(time.Hour))

		files, _ := filepath.Glob(filepath.Join(kept, "*"))
		written, _ := filepath.Glob(filepath.Join(packs, "*"))
		if posts.Load() != 2 || len(files) != 2 || len(written) != 1 || filepath.Base(written[0]) != "weekly-2025-02-27-to-2025-03-05" {
			x.Fatalf("%d posts, checkpoints %q and packs %q; want two of each checkpoint and last week's pack", posts.Load(), files, written)
		}
		text, err := os.ReadFile(files[0])
		must(x, err)
		if problems := x.problems(os.DirFS(written[0]), Earlier{"kept", text}); problems != "" {
			x.Error(problems)
		}
	})
}

func TestChoresKeepTheirScheduleAfterTheClockStepsBack(t *testing.T) {
	t.Parallel()
	x := embeddedSite(t)
	var slots []time.Time
	chores := []chore{{name: "daily", spec: "@daily", atOnce: true, do: func(_ context.Context, _, slot time.Time) error {
		slots = append(slots, slot)
		return nil
	}}}
	k, due := x.keeper(&config.Config{}, io.Discard), timetable{}
	k.doChores(x.Context(), chores, due, march(9))
	must(x, x.s.HandOutSlots(x.Context(), march(9)))
	for i := range 10 { // The store takes some seconds to believe the step.
		now := march(2).Add(time.Duration(i) * time.Second)
		k.doChores(x.Context(), chores, due, now)
		must(x, x.s.HandOutSlots(x.Context(), now))
	}
	k.doChores(x.Context(), chores, due, march(3))
	if len(slots) != 2 || slots[1].Day() != 3 {
		t.Errorf("slots done = %v, want those of 9 and 3 March", slots)
	}
}

func TestFailedPostDoesNotLogItsURL(t *testing.T) {
	t.Parallel()
	receiver := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer receiver.Close()
	cfg := &config.Config{Evidence: config.Evidence{Checkpoints: &config.Checkpoints{Schedule: "@daily", URL: canary.Secret(receiver.URL + "/token")}}}
	var log bytes.Buffer
	k := embeddedSite(t).keeper(cfg, &log)
	k.doChores(t.Context(), k.checkpointChores(cfg), timetable{}, march(1))
	if wantIn(t, "log", log.String(), "post checkpoints"); strings.Contains(log.String(), "token") {
		t.Errorf("the log holds the URL: %s", &log)
	}
}

// signalWriter closes its channel when a line holds its text.
type signalWriter struct {
	text string
	once sync.Once
	seen chan struct{}
}

func (w *signalWriter) Write(line []byte) (int, error) {
	if bytes.Contains(line, []byte(w.text)) {
		w.once.Do(func() { close(w.seen) })
	}
	return len(line), nil
}

func TestRunOutlivesADatabaseErrorAndAppliesRetention(t *testing.T) {
	t.Parallel()
	x := embeddedSite(t)
	x.check("prod", march(1))
	failed, expired := &signalWriter{text: "records wait", seen: make(chan struct{})}, &signalWriter{text: "replies=2", seen: make(chan struct{})}
	century := 100 * 365 * 24 * time.Hour
	k := x.keeper(&config.Config{Retention: config.Retention{Replies: time.Hour, Probes: century, Incidents: century}}, io.MultiWriter(failed, expired))
	x.exec(`ALTER TABLE ledger_open RENAME TO away`)

	ctx, stop := context.WithCancel(t.Context())
	done := make(chan error)
	go func() { done <- k.Run(ctx) }()
	<-failed.seen
	<-expired.seen
	x.exec(`ALTER TABLE away RENAME TO ledger_open`)
	stop()
	must(t, <-done)
	if _, sum := x.pack(days(1, 1)); sum.Probes.Total != 2 || x.hasReply(1) {
		t.Errorf("%d probes, want 2 whose replies have expired", sum.Probes.Total)
	}
}
