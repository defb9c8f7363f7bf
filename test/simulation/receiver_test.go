package simulation

import (
	"encoding/json"
	"fmt"
	"net/http"
	"sync"

	"crosstalk/canary"
)

// receiver is on-call's webhook. It knows only what it has been sent.
type receiver struct {
	tell func(line string)

	mu   sync.Mutex
	open map[int64]canary.Incident
}

func (r *receiver) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	var event struct {
		Type string
		Data struct {
			Text      string
			Incidents []canary.Incident
		}
	}
	if err := json.NewDecoder(req.Body).Decode(&event); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, i := range event.Data.Incidents {
		if r.open[i.ID] = i; i.State() == canary.IncidentResolved {
			delete(r.open, i.ID)
		}
		if event.Type != "incident.reminder" {
			r.tell(fmt.Sprintf("    %s %d, %s: %.300q", event.Type, i.ID, i.Kind, event.Data.Text))
		}
	}
}

// knows reports whether on-call has been told of such an incident, and not of its end.
func (r *receiver) knows(such func(canary.Incident) bool) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, i := range r.open {
		if such(i) {
			return true
		}
	}
	return false
}
