package evidence

import (
	"context"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"crosstalk/internal/base/config"
	"crosstalk/internal/base/wait"
	"crosstalk/store"
)

// Sequence enters everything that is queued in the ledger, and signs the logs' heads.
func Sequence(ctx context.Context, s *store.Store) error { return s.Sequence(ctx) }

// Keeper keeps the ledger while the service runs: it sequences records, sends
// checkpoints, writes scheduled packs and applies retention. Every replica runs
// one, and each slot of a schedule is done by one of them.
type Keeper struct {
	store  *store.Store
	config func() *config.Config
	log    *slog.Logger
	client *http.Client
}

// NewKeeper returns a keeper that follows the config that cfg returns at the time.
func NewKeeper(s *store.Store, cfg func() *config.Config, log *slog.Logger) *Keeper {
	return &Keeper{store: s, config: cfg, log: log, client: &http.Client{
		Transport:     &http.Transport{DisableKeepAlives: true}, // Without the environment's proxy.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Timeout:       30 * time.Second,
	}}
}

const (
	// tick is how long a row is queued before the ledger protects it.
	tick = time.Second
	// A busy replica rests this many times as long as it sequenced, up to longestRest.
	// Each log is then signed for more records at a time.
	restFactor, longestRest = 9, 4 * time.Second
	// complainEvery spaces the log's lines about a failure that lasts.
	complainEvery = time.Minute
	// lastCall is how long a shutdown waits for the queue to drain.
	lastCall = 2 * time.Second
)

// Run works until ctx ends, and then returns nil. What fails is logged and tried again.
func (k *Keeper) Run(ctx context.Context) error {
	var wg sync.WaitGroup
	// Each kind of chore has its own loop, so that a long pack holds up nothing else.
	for _, list := range []func(*config.Config) []chore{k.checkpointChores, k.reportChores, k.retentionChores} {
		due := timetable{}
		wg.Go(func() {
			for range wait.Ticks(ctx, tick) {
				k.doChores(ctx, list(k.config()), due, time.Now())
			}
		})
	}
	var complained time.Time
	for range wait.Ticks(ctx, tick) {
		start := time.Now()
		if err := k.store.Sequence(ctx); err != nil && ctx.Err() == nil && time.Since(complained) > complainEvery {
			k.log.Error("records wait for the ledger", "error", err)
			complained = time.Now()
		}
		wait.Sleep(ctx, min(restFactor*time.Since(start), longestRest))
	}
	wg.Wait()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lastCall)
	defer cancel()
	_ = k.store.Sequence(ctx) // What is left stays queued for the next start.
	return nil
}
