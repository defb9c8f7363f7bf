package service

import (
	"log/slog"
	"net"
	"strings"
	"testing"

	"crosstalk/canary"
	"crosstalk/internal/base/change"
	"crosstalk/internal/base/config"
	"crosstalk/internal/testkit/teststore"
	"crosstalk/store"
)

const firstConfig = `
targets:
  - name: prod
    url: http://127.0.0.1:1/v1
    model: sim
    context_tokens: 8192
    budget: 5M
    headers: {X-Team: s3cr3t-header}
    tenants: [{name: alpha, key: s3cr3t-alpha}, {name: bravo, key: s3cr3t-bravo}]
alerting: {remind_every: 30m}
auth:
  tokens: [{name: ci, token: s3cr3t-token-of-sixteen, role: viewer}]
`

func TestEachChangeIsRecordedOnceWithItsFieldsAndNoSecret(t *testing.T) {
	t.Parallel()
	teststore.Each(t, func(t *testing.T, s *store.Store) {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		teststore.Must(t, err)
		defer listener.Close()
		opts := Options{Config: &config.Config{DataDir: t.TempDir()}, Store: s, Listener: listener, Logger: slog.New(slog.DiscardHandler)}
		replicas, text, seen := []*Service{New(opts), New(opts)}, firstConfig, 0
		for _, step := range []struct {
			via      change.Via
			old, new string
			want     string
		}{
			{change.Start, "", "", "The target was added at a start. The settings were first recorded at a start."},
			{change.Signal, "", "", ""},
			{change.Signal, "role: viewer", "role: investigator", "The settings changed on SIGHUP: auth.tokens[ci].role from viewer to investigator."},
			{change.FileWatch, "budget: 5M", "budget: 1M\n    exclude_above: 4000\n    schedule: 1h\n    scenarios: {cancel: false}",
				`The config changed after an edit to a watched file: budget.tokens from 5000000 to 1000000; exclude_above set to 4000; ` +
					`scenarios.cancel.off set to true; schedule from "@every 5m" to "@every 1h".`},
			{change.Start, "s3cr3t-bravo", "s3cr3t-rotated", "Secrets changed at a start: targets[prod].tenants[bravo].key replaced."},
			{change.Signal, "remind_every: 30m", "remind_every: 2h, group_by: [], heartbeat_url: 'http://127.0.0.1:1/s3cr3t'",
				"The settings changed on SIGHUP: alerting.group_by set to []; alerting.heartbeat_url set to [hidden]; alerting.remind_every from 30m to 2h."},
			{change.Signal, "tokens: [", "tokens: [{name: new, token: s3cr3t-token-of-another, role: operator}, ",
				"The settings changed on SIGHUP: auth.tokens[new] added; auth.tokens[new].role set to operator; auth.tokens[new].token set to [hidden]."},
		} {
			text = strings.Replace(text, step.old, step.new, 1)
			cfg, err := config.Parse("crosstalk.yaml", []byte(text))
			teststore.Must(t, err)
			for _, r := range replicas {
				teststore.Must(t, r.apply(t.Context(), cfg, step.via))
			}
			events := allEvents(t, s)
			var texts []string
			for _, e := range events[:len(events)-seen] {
				if texts = append(texts, e.Text); e.Detail["via"] != string(step.via) || strings.Contains(e.Detail["changes"], "s3cr3t") {
					t.Errorf("%s has the detail %v", e.Text, e.Detail)
				}
			}
			if seen = len(events); strings.Join(texts, " ") != step.want {
				t.Errorf("recorded: %s\n    want: %s", strings.Join(texts, " "), step.want)
			}
		}
	})
}

func allEvents(t *testing.T, s *store.Store) []canary.Event {
	t.Helper()
	events, err := s.AuditTrail(t.Context(), 0, 100)
	teststore.Must(t, err)
	return events
}
