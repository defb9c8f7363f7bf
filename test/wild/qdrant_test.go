//go:build wild

package wild

import (
	"encoding/json"
	"net/http"
	"slices"
	"sync"
	"testing"
)

// qdrant stands in for the part of Qdrant's HTTP API that LiteLLM's cache uses: one
// collection, and the nearest of its unit vectors that passes a filter.
type qdrant struct {
	mu     sync.Mutex
	points []point
}

type point struct {
	Vector  []float64
	Payload map[string]any
}

type condition struct {
	Key   string
	Match struct{ Value string }
}

func startQdrant(t *testing.T) string { return serve(t, &qdrant{}) }

func (q *qdrant) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var request struct {
		Points []point
		Vector []float64
		Filter struct{ Must []condition }
	}
	if r.Method != http.MethodGet {
		if err := json.NewDecoder(r.Body).Decode(&request); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	var result any = fields{"exists": true}
	switch r.URL.Path {
	case "/collections/replies/points":
		q.points = append(q.points, request.Points...)
	case "/collections/replies/points/search":
		result = q.nearest(request.Vector, request.Filter.Must)
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(fields{"result": result}) // LiteLLM may have gone.
}

func (q *qdrant) nearest(vector []float64, must []condition) []fields {
	found, best := []fields{}, -1.0
	for _, p := range q.points {
		if slices.ContainsFunc(must, func(c condition) bool { return p.Payload[c.Key] != c.Match.Value }) {
			continue
		}
		var score float64
		for i, x := range vector {
			score += x * p.Vector[i]
		}
		if score > best {
			found, best = []fields{{"score": score, "payload": p.Payload}}, score
		}
	}
	return found
}
