package web

import (
	"log/slog"
	"net/http"

	"crosstalk/internal/base/config"
	"crosstalk/store"
)

// Local returns the JSON API for a command that has opened the store itself, so that
// it does what a server would. Every request has every role, and is recorded as the
// actor's. It must never be served on a network.
func Local(db *store.Store, cfg *config.Config, actor string) http.Handler {
	s := &server{
		Config: Config{Store: db, Logger: slog.New(slog.DiscardHandler), Config: func() *config.Config { return cfg }},
		mux:    http.NewServeMux(), packing: make(chan struct{}, 1), shell: &user{Name: actor, Role: config.Investigator},
	}
	for _, op := range operations() {
		s.mux.Handle(op.method+" "+apiPrefix+op.path, s.guard(route{op.method, op.path, op.role, op.serveAPI}))
	}
	return s.mux
}
