package simulation

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"crosstalk/canary"
	"crosstalk/internal/app/round"
	"crosstalk/internal/sim"
	"crosstalk/internal/testkit/teststore"
)

// tick is how often the service's chores are done, and the invariants checked.
const tick = 10 * time.Minute

// world is the service with all that surrounds it.
type world struct {
	t           *testing.T
	dir         string
	clock       *clock
	endpoint    *endpoint
	receiver    *receiver
	urls        struct{ endpoint, receiver string }
	random      *rand.Rand
	service     *process
	judge       *judge
	interrupted chan chan struct{}

	// These are what the story has done so far.
	settings settings
	window   int
	busy     bool
	trouble  trouble
	paused   bool
	// silencedUntil and acceptedUntil are by the wall, as people gave them.
	silencedUntil time.Time
	acceptedUntil map[canary.Kind]time.Time
	// downFor is how long a service that has stopped stays away.
	downFor time.Duration
	// waiting is an event that strikes when that many more probes have arrived.
	waiting *event

	mu    sync.Mutex
	lines []string
}

func newWorld(t *testing.T, s story) *world {
	w := &world{
		t: t, dir: t.TempDir(), clock: &clock{start: s.start}, random: rand.New(rand.NewPCG(s.seed, 1)),
		settings: s.settings, window: s.window, busy: s.busy,
		acceptedUntil: map[canary.Kind]time.Time{}, interrupted: make(chan chan struct{}),
	}
	w.judge = newJudge(w)
	w.receiver = &receiver{tell: func(line string) { w.tell("%s", line) }, open: map[int64]canary.Incident{}}
	w.endpoint = newEndpoint(w.clock, s, w.arriving)
	w.must(w.endpoint.deploy(s.window))
	mux := http.NewServeMux()
	for _, path := range paths {
		mux.Handle("/"+path+"/", http.StripPrefix("/"+path, w.endpoint))
	}
	endpoint, receiver := httptest.NewServer(mux), httptest.NewServer(w.receiver)
	w.urls.endpoint, w.urls.receiver = endpoint.URL, receiver.URL
	w.start()
	t.Cleanup(func() {
		w.must(w.service.close())
		endpoint.Close()
		receiver.Close()
	})
	w.tell("begin with a window of %d, busy: %t, and %+v", s.window, s.busy, s.settings)
	return w
}

func newEndpoint(c *clock, s story, arriving func()) *endpoint {
	cfg := sim.Config{
		Seed: s.seed << 16, PrefillRate: sim.Instant, DecodeRate: sim.Instant, Mode: sim.Copy, GarbleRate: s.garbleRate,
		Tuning: sim.Tuning{LongTokens: 5000},
	}
	if s.busy {
		cfg.Mode = sim.Loop // No marker comes back.
	}
	return &endpoint{clock: c, arriving: arriving, config: cfg, served: servedProbes{}}
}

func (w *world) must(err error) {
	w.t.Helper()
	teststore.Must(w.t, err)
}

// tell adds a line to the story as it is printed.
func (w *world) tell(format string, args ...any) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.lines = append(w.lines, fmt.Sprintf("%9s  ", w.clock.elapsed().Round(time.Minute))+fmt.Sprintf(format, args...))
}

func (w *world) told() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return strings.Join(w.lines, "\n")
}

func (w *world) start() {
	var err error
	w.service, err = startProcess(w.t.Context(), w.dir, w.clock, w.random.Uint64)
	w.must(err)
	w.reload()
}

func (w *world) reload() {
	cfg, err := w.settings.config(w.urls.endpoint, w.urls.receiver)
	w.must(err)
	w.must(w.service.apply(cfg))
}

// arriving holds a probe up while the story has its turn.
func (w *world) arriving() {
	resume := make(chan struct{})
	select {
	case w.interrupted <- resume:
		<-resume
	case <-w.t.Context().Done():
	}
}

// runRound runs one round, in the middle of which the waiting event may strike.
func (w *world) runRound(r canary.Round) {
	p, prober, done := w.service, w.service.prober, make(chan error, 1)
	go func() { done <- p.runner.RunQueued(p.ctx, r.ID, func(string) *round.Prober { return prober }) }()
	for {
		select {
		case resume := <-w.interrupted:
			if e := w.waiting; e != nil && p.ctx.Err() == nil && (!e.inLongRound || r.Kind != canary.ShortRound) {
				if e.afterProbes--; e.afterProbes == 0 {
					w.strike("in the middle of a " + string(r.Kind) + " round, ")
				}
			}
			close(resume)
		case <-time.After(2 * time.Minute):
			w.t.Fatalf("a %s round hangs", r.Kind)
		case err := <-done:
			if p.ctx.Err() == nil {
				w.must(err)
			}
			return
		}
	}
}

func (w *world) strike(when string) {
	e := w.waiting
	w.waiting = nil
	w.tell("%s%s", when, e.name)
	e.do(w)
}

// mostRounds at one tick is more than all follow-ups take. Past it, the service is spinning.
const mostRounds = 2000

// turn does all that is due, and has the result judged.
func (w *world) turn() {
	for rounds := 0; ; rounds++ {
		if w.service.ctx.Err() != nil {
			w.must(w.service.close())
			w.clock.pass(w.downFor)
			w.start()
			w.judge.observe(w.downFor > tick)
		}
		w.must(w.service.chores())
		r, err := w.service.due()
		if w.must(err); r.ID == 0 {
			break
		} else if rounds == mostRounds {
			w.t.Fatalf("%d rounds ran without a pause", rounds)
		}
		w.runRound(r)
	}
	w.judge.observe(false)
}

// serve lets time pass until span has, or until done reports true.
func (w *world) serve(span time.Duration, done func() bool) {
	for end := w.clock.elapsed() + span; w.clock.elapsed() < end && !done(); {
		w.clock.pass(min(tick, end-w.clock.elapsed()))
		w.turn()
	}
}

func never() bool { return false }

// play plays a story, and returns how each invariant that it broke was first broken.
func (w *world) play(events []event) map[invariant]string {
	w.turn()
	for _, e := range events {
		w.waiting = &e
		if e.afterProbes > 0 {
			w.serve(ample.deepFresh, func() bool { return w.waiting == nil })
		}
		if w.waiting != nil {
			w.strike("")
		}
		w.turn()
		w.serve(e.then, never)
	}
	return w.judge.broken
}
