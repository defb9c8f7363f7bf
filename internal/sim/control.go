package sim

import (
	"encoding/json"
	"net/http"
)

// routeControl serves /sim/, which needs no key.
func (s *Server) routeControl() {
	s.mux.HandleFunc("GET /sim/faults", s.showFaults)
	s.mux.HandleFunc("PUT /sim/faults", s.putFaults)
	s.mux.HandleFunc("DELETE /sim/faults", func(w http.ResponseWriter, r *http.Request) {
		s.SetFaults()
		s.showFaults(w, r)
	})
	s.mux.HandleFunc("GET /sim/stats", func(w http.ResponseWriter, _ *http.Request) {
		writeJSON(w, http.StatusOK, s.Stats())
	})
}

func (s *Server) showFaults(w http.ResponseWriter, r *http.Request) {
	body := object{"faults": s.ActiveFaults()}
	if r.Method == http.MethodGet {
		body["available"], body["behaviours"] = Faults(), Behaviours()
	}
	writeJSON(w, http.StatusOK, body)
}

func (s *Server) putFaults(w http.ResponseWriter, r *http.Request) {
	var body struct {
		Faults []Fault `json:"faults"`
	}
	if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, 1<<16)).Decode(&body); err != nil || body.Faults == nil {
		writeJSON(w, http.StatusBadRequest, object{"error": `send a body such as {"faults": ["cloudflare"]}`})
		return
	}
	for _, f := range body.Faults {
		if _, err := ParseFault(string(f)); err != nil {
			writeJSON(w, http.StatusBadRequest, object{"error": err.Error()})
			return
		}
	}
	s.SetFaults(body.Faults...)
	s.showFaults(w, r)
}
