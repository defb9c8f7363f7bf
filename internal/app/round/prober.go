package round

import (
	"sync"
	"time"

	"crosstalk/canary"
	"crosstalk/canary/endpoint"
	"crosstalk/canary/schedule"
	"crosstalk/store"
)

// Prober is a target with its connections and its plan. It is safe for
// concurrent use.
type Prober struct {
	target   canary.Target
	snapshot string
	client   *endpoint.Client // Nil for a target with a Trouble, which never gets a plan.

	mu      sync.Mutex
	plan    *schedule.Plan
	planned planInputs

	// absent is set while the store may hold a Retry-After for the target. Its lock
	// is held across the store's reading or writing of that.
	absenceMu sync.Mutex
	absent    bool
}

// NewProber prepares to probe t. It sends nothing.
func NewProber(t canary.Target) (*Prober, error) {
	if t.Trouble != "" {
		return &Prober{target: t, snapshot: store.SnapshotID(t)}, nil
	}
	client, err := endpoint.New(t)
	if err != nil {
		return nil, err
	}
	return &Prober{target: t, snapshot: store.SnapshotID(t), client: client}, nil
}

// Target is the config that p probes by.
func (p *Prober) Target() canary.Target { return p.target }

// Close drops p's idle connections. Rounds that still use it can finish.
func (p *Prober) Close() {
	if p.client != nil {
		p.client.Close()
	}
}

// markAbsent notes that another process may have been told to stay away.
func (p *Prober) markAbsent() {
	p.absenceMu.Lock()
	defer p.absenceMu.Unlock()
	p.absent = true
}

// leastShortTimeout is what a short probe is always given, up to the target's timeout.
const leastShortTimeout = 2 * time.Minute

// timeout bounds one request. The target's must allow for the longest prompts, so
// short ones get a fifth of it: an endpoint that hangs is noticed sooner.
func (p *Prober) timeout(short bool) time.Duration {
	if short {
		return min(max(p.target.Timeout/5, leastShortTimeout), p.target.Timeout)
	}
	return p.target.Timeout
}
