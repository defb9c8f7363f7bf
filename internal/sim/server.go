package sim

import (
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
)

// backendHeader names the backend in a reply, and pins one in a request.
const backendHeader = "X-Backend"

// A Server is the simulated endpoint. It is safe for concurrent use, and does
// no work between requests.
type Server struct {
	cfg      Config
	mux      *http.ServeMux
	backends []*backend
	stored   responseStore

	mu      sync.Mutex // Guards the fields below, and cfg.Log.
	rng     *rand.Rand
	faults  faultSet
	tenants map[[sha256.Size]byte]int
	stats   Stats
}

// New returns a server for cfg, or an error that names each bad setting.
func New(cfg Config) (*Server, error) {
	cfg = cfg.withDefaults()
	if err := cfg.validate(); err != nil {
		return nil, fmt.Errorf("configure simulator: %w", err)
	}
	s := &Server{
		cfg:     cfg,
		mux:     http.NewServeMux(),
		rng:     rand.New(rand.NewPCG(cfg.Seed, 0)),
		tenants: map[[sha256.Size]byte]int{},
	}
	for i, key := range cfg.Keys {
		s.tenants[sha256.Sum256([]byte(key))] = i
	}
	for i := range cfg.Backends {
		s.backends = append(s.backends, newBackend(&s.cfg, i))
	}
	s.SetFaults(cfg.Faults...)
	s.routeAPIs()
	s.routeCapacity()
	s.routeControl()
	return s, nil
}

func (s *Server) routeAPIs() {
	s.route("POST /v1/chat/completions", func(x *exchange) api { return newChat(x, s.cfg.Engine) })
	s.route("POST /v1/completions", func(x *exchange) api { return &completionsAPI{compat{exchange: x, engine: s.cfg.Engine}} })
	s.routeResponses("/v1")
	s.routeAzure()
	s.routeAnthropic()
	s.routeGemini()
	s.routeVertex()
	s.routeBedrock()
	s.routeWorkers()
	s.routeOllama()
}

// ServeHTTP serves the inference APIs, the capacity routes and /sim/.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) { s.mux.ServeHTTP(w, r) }

// SetFaults replaces the faults that are on; with none, it heals the server.
// Names that ParseFault would refuse are ignored. Requests under way keep the
// faults they arrived under. A change empties the affected backends' caches, as
// a rollout would, but leaves their decode pages as they are.
func (s *Server) SetFaults(faults ...Fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.faults = newFaultSet(faults)
	if !s.faults.has(NoOwnerCheck) {
		s.stored.remove(func(r storedResponse) bool { return r.owner == noOwner })
	}
	for i, b := range s.backends {
		if len(s.cfg.FaultyBackends) == 0 || slices.Contains(s.cfg.FaultyBackends, i) {
			b.setFaults(s.faults)
		}
	}
}

// ActiveFaults returns the faults that are on.
func (s *Server) ActiveFaults() []Fault {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.faults)
}

func bearer(r *http.Request) string {
	scheme, key, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return strings.TrimSpace(key)
}

// tenant returns the number of the tenant that holds key, or -1 and a failure.
func (s *Server) tenant(key string) (int, *failure) {
	s.mu.Lock()
	defer s.mu.Unlock()
	hash := sha256.Sum256([]byte(key))
	if n, known := s.tenants[hash]; known {
		return n, nil
	}
	if key == "" || len(s.cfg.Keys) > 0 {
		return -1, &failure{kind: unauthorized, status: http.StatusUnauthorized, message: "unauthorized"}
	}
	n := len(s.tenants)
	s.tenants[hash] = n
	return n, nil
}

// candidates returns the backend that r pins, by name or number, or else all.
func (s *Server) candidates(r *http.Request) ([]*backend, *failure) {
	pin := r.Header.Get(backendHeader)
	if pin == "" {
		return s.backends, nil
	}
	for i, b := range s.backends {
		if b.name == pin || b.name == "backend-"+pin {
			return s.backends[i : i+1], nil
		}
	}
	return nil, invalidf("", "%s names no backend; use backend-0 to backend-%d.", backendHeader, len(s.backends)-1)
}
