package config_test

import (
	"fmt"
	"strings"
	"testing"

	"crosstalk/internal/base/config"
)

func TestCredentialsAreToldFromIDsValueByValue(t *testing.T) {
	t.Parallel()
	const signIn = `body: {password: "{{key}}"}, `
	for name, c := range map[string]struct{ header, step, want string }{
		"a token in Authorization":   {"Authorization", signIn + `keep: {token: t}`, "[token]"},
		"a token in another header":  {"X-Session-Id", signIn + `keep: {token: t}`, "keeps token, which may be"},
		"the same, with no sign-in":  {"X-Session-Id", `keep: {token: t}`, "as in login: [token]"},
		"the same, declared":         {"X-Session-Id", signIn + `keep: {token: t}, login: token`, "[token]"},
		"an id beside the token":     {"Authorization", signIn + `keep: {token: t, ws: w}`, "keeps ws, which may be"},
		"an id that is declared so":  {"Authorization", signIn + `keep: {token: t, ws: w}, login: [token]`, "[token]"},
		"an id in a header":          {"X-Workspace-Key", `keep: {token: t}, login: []`, "[]"},
		"a name that it never keeps": {"Authorization", `keep: {token: t}, login: [tokn]`, "does not keep"},
	} {
		cfg, err := config.Parse("c.yaml", fmt.Appendf(nil, `targets:
  - name: app
    api: http
    url: http://127.0.0.1:9000/ask
    request: {headers: {%s: "{{token}}"}, body: {q: "{{prompt}}"}}
    setup: [{url: /login, %s}]
    tenants: [{name: alpha, key: password-a}, {name: bravo, key: password-b}]`, c.header, c.step))
		if err == nil && fmt.Sprint(cfg.Targets[0].Application.Setup[0].Login) != c.want {
			t.Errorf("%s: the credentials are %v, want %s", name, cfg.Targets[0].Application.Setup[0].Login, c.want)
		} else if err != nil && (c.want[0] == '[' || !strings.Contains(err.Error(), c.want)) {
			t.Errorf("%s: %v, want %s", name, err, c.want)
		}
	}
}
