package sim

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"time"
)

// The sizes in the Cloudflare incident.
const (
	cloudflareWindow  = 1_048_576
	cloudflarePool    = 681_280
	cloudflareVersion = "0.5.21"
)

// A backend is one prefill worker, one decode worker and the gateway before them.
type backend struct {
	name string
	cfg  *Config

	mu      sync.Mutex    // Guards everything below, and all pages.
	changed chan struct{} // Closed, and replaced, when waiters should look again.
	rng     *rand.Rand
	faults  faultSet

	prefillPool, decodePool *pool
	orphans                 []orphan
	batch                   batch
	batchCache              batchCache
	inFlight                []*sequence // Callers' sequences, from arrival to the end of the reply.
	gateway                 gateway
	background              background

	longPrefills int     // How many callers' are under way.
	emptyChance  float64 // Under EmptyAfterCancel.
}

func newBackend(cfg *Config, number int) *backend {
	b := &backend{
		name:       fmt.Sprintf("backend-%d", number),
		cfg:        cfg,
		changed:    make(chan struct{}),
		rng:        rand.New(rand.NewPCG(cfg.Seed, ^uint64(number))),
		decodePool: newPool(cfg.pagesFor(cfg.DecodePool), cfg.PageTokens),
	}
	if cfg.Background > 0 {
		b.background.due = cfg.DecodePool // It was busy before the first caller came.
	}
	b.restart(nil)
	return b
}

func (b *backend) setFaults(faults faultSet) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if !slices.Equal(faults, b.faults) {
		b.restart(faults)
	}
}

// restart replaces the prefill worker and the gateway, so that no damage from
// an old fault outlives it. Decode keeps its pages and what they hold.
func (b *backend) restart(faults faultSet) {
	pages := b.cfg.pagesFor(b.cfg.PrefillPool)
	if faults.has(Cloudflare) {
		pages = min(pages, b.cfg.Window*cloudflarePool/cloudflareWindow/b.cfg.PageTokens)
	}
	b.faults = faults
	b.prefillPool = newPool(pages, b.cfg.PageTokens)
	b.orphans, b.emptyChance = nil, 0
	b.gateway, b.batchCache = gateway{}, batchCache{}
}

// capacity is what a backend says of itself.
type capacity struct {
	prefill, decode int
	version         string
	autoTruncate    bool
}

func (b *backend) capacity() capacity {
	b.mu.Lock()
	defer b.mu.Unlock()
	c := capacity{b.prefillPool.tokens(), b.decodePool.tokens(), b.cfg.Version, b.faults.has(TruncateKeepHead)}
	if b.faults.has(Cloudflare) && b.cfg.Engine == SGLang {
		c.version = cloudflareVersion
	}
	return c
}

// await queues seq until p has n pages for it, and reports false if ctx ends
// first. The caller holds b.mu, which await gives up while it waits.
func (b *backend) await(ctx context.Context, p *pool, seq *sequence, n int) bool {
	if p.hasRoom(n) {
		return true
	}
	p.queue = append(p.queue, seq)
	defer func() {
		p.queue = slices.DeleteFunc(p.queue, func(s *sequence) bool { return s == seq })
		b.wakeWaiters()
	}()
	for p.queue[0] != seq || p.available() < n {
		if p == b.decodePool && b.finishOthers(0) {
			continue
		}
		changed := b.changed
		b.mu.Unlock()
		select {
		case <-changed:
		case <-ctx.Done():
		}
		b.mu.Lock()
		if ctx.Err() != nil {
			return false
		}
	}
	return true
}

func (b *backend) wakeWaiters() {
	close(b.changed)
	b.changed = make(chan struct{})
}

// timeFor returns how long that many tokens take at a rate from Config.
func timeFor(tokens int, rate float64) time.Duration {
	if rate < 0 {
		return 0
	}
	return time.Duration(float64(tokens) / rate * float64(time.Second))
}
