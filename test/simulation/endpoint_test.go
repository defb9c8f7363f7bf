package simulation

import (
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"crosstalk/canary/marker"
	"crosstalk/internal/sim"
)

// trouble is what is wrong at the endpoint. Each part changes by itself.
type trouble struct {
	leak      leak
	behaviour sim.Fault
	// status, if set, is what the gateway answers in the engine's place.
	status int
}

func (t trouble) harmful() bool { return t.leak != "" || slices.Contains(harmful, t.behaviour) }

type leak string

const (
	longLeak  leak = "long prompts read stale pages"
	shortLeak leak = "a header holds another tenant's reply"
)

// endpoint is the simulator behind a gateway. It keeps its own record of what reached the engine.
type endpoint struct {
	clock *clock
	// arriving is called before each probe is handled.
	arriving func()

	mu      sync.Mutex
	config  sim.Config
	engine  *sim.Server
	trouble trouble
	// refusals is how many more probes are told to come back in a day.
	refusals  int
	lastReply string
	served    servedProbes
}

type servedProbes map[marker.ID]served

type served struct {
	at   time.Duration
	line sim.LogLine
}

// deploy replaces the engine with a new one of that window.
func (e *endpoint) deploy(window int) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.config.Window, e.config.Log, e.config.Faults = window, e, e.trouble.faults()
	e.config.Seed++
	engine, err := sim.New(e.config)
	e.engine = engine
	return err
}

func (t trouble) faults() []sim.Fault {
	var faults []sim.Fault
	if t.leak == longLeak {
		faults = append(faults, sim.Cloudflare)
	}
	if t.behaviour != "" {
		faults = append(faults, t.behaviour)
	}
	return faults
}

func (e *endpoint) set(t trouble) {
	e.mu.Lock()
	e.trouble = t
	engine := e.engine
	e.mu.Unlock()
	engine.SetFaults(t.faults()...)
}

func (e *endpoint) refuseOnce() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.refusals = 1
}

func (e *endpoint) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	probe := r.Method == http.MethodPost
	if probe {
		e.arriving()
		e.clock.pass(100 * time.Millisecond)
	}
	e.mu.Lock()
	engine, t, lastReply := e.engine, e.trouble, e.lastReply
	if probe && e.refusals > 0 {
		e.refusals, t.status = e.refusals-1, http.StatusTooManyRequests
	}
	e.mu.Unlock()
	if t.status == http.StatusTooManyRequests {
		w.Header().Set("Retry-After", "86400")
	}
	if t.status != 0 {
		w.WriteHeader(t.status)
		return
	}

	reply := httptest.NewRecorder()
	engine.ServeHTTP(reply, r)
	maps.Copy(w.Header(), reply.Header())
	if alpha := strings.HasSuffix(r.Header.Get("Authorization"), "alpha"); !alpha && t.leak == shortLeak {
		w.Header().Set("X-Trace", lastReply)
	} else if alpha && probe && reply.Code == http.StatusOK && json.Valid(reply.Body.Bytes()) {
		e.mu.Lock()
		e.lastReply = reply.Body.String()
		e.mu.Unlock()
	}
	w.WriteHeader(reply.Code)
	_, _ = reply.Body.WriteTo(w) // The caller may have left.
}

// Write takes one line of the simulator's log.
func (e *endpoint) Write(text []byte) (int, error) {
	var line sim.LogLine
	if err := json.Unmarshal(text, &line); err != nil {
		return 0, err
	}
	id, err := strconv.ParseInt(line.ClientRequestID, 10, 64)
	e.mu.Lock()
	defer e.mu.Unlock()
	e.served[marker.ID(id)] = served{e.clock.elapsed(), line}
	return len(text), err
}

// take returns the record of a probe, if it reached the engine.
func (e *endpoint) take(id marker.ID) (served, bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	s, ok := e.served[id]
	delete(e.served, id)
	return s, ok
}
