package sim

import (
	"encoding/json"
	"net/http"
	"slices"
	"sync"
)

const (
	// The store forgets its oldest responses beyond this many, or this many
	// windows of tokens.
	storedResponses = 4096
	storedWindows   = 4
	// noOwner marks a stored response that any tenant may read.
	noOwner = -2
)

type storedResponse struct {
	id      string
	owner   int
	body    json.RawMessage
	history prompt
}

// A responseStore keeps Responses API replies for the whole fleet, oldest first.
type responseStore struct {
	mu        sync.Mutex
	responses []storedResponse
}

func (s *responseStore) put(r storedResponse, maxTokens int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.responses = append(s.responses, r)
	keep := len(s.responses)
	for keep > 0 && len(s.responses)-keep < storedResponses && maxTokens > 0 {
		keep--
		maxTokens -= len(s.responses[keep].history)
	}
	s.responses = slices.Delete(s.responses, 0, keep)
}

// get finds a response that tenant may read.
func (s *responseStore) get(id string, tenant int) (storedResponse, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, r := range s.responses {
		if r.id == id && (r.owner == tenant || r.owner == noOwner) {
			return r, true
		}
	}
	return storedResponse{}, false
}

func (s *responseStore) remove(match func(storedResponse) bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.responses = slices.DeleteFunc(s.responses, match)
}

// serveStored fetches or deletes a stored response.
func (s *Server) serveStored(w http.ResponseWriter, r *http.Request) {
	a, id := &responsesAPI{exchange: s.newExchange(w, r)}, r.PathValue("id")
	var f *failure
	if a.req.tenant, f = s.tenant(a.key()); f != nil {
		a.refuse(a, f)
		return
	}
	stored, ok := s.stored.get(id, a.req.tenant)
	if !ok {
		a.refuse(a, notFoundf("Response with id '%.100s' not found.", id))
		return
	}
	a.record(outcomeOK)
	if r.Method == http.MethodDelete {
		s.stored.remove(func(r storedResponse) bool { return r.id == id })
		writeJSON(w, http.StatusOK, object{"id": id, "object": "response.deleted", "deleted": true})
		return
	}
	writeJSON(w, http.StatusOK, stored.body)
}
