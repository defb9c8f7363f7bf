package web

import (
	"fmt"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"crosstalk/internal/base/config"
	"crosstalk/internal/testkit/teststore"
	"crosstalk/store"
)

// needs says who may use each route. It is written out, so that a change to a
// route's role has to be made twice.
var needs = map[config.Role][]string{
	unchecked: {"GET /healthz", "GET /readyz"},
	anyone:    {"GET /assets/{name}", "GET /sign-in", "POST /sign-in", "POST /sign-out"},
	config.Viewer: slices.Concat(
		[]string{"GET /{$}", "GET /metrics", "GET /runbook", "GET /evidence/pack"},
		under("GET", "/api/v1", "/openapi.json /me /targets/{name}/trend /incidents/{id}/findings /incidents/{id}/write-up /acceptances"),
		inBoth("GET", "/targets /targets/{name} /incidents /incidents/{id} /probes /probes/{id} /search /silences /events /evidence"),
	),
	config.Operator: inBoth("POST", `/targets/{name}/pause /targets/{name}/resume /targets/{name}/deploys /targets/{name}/acceptances
		/incidents/{id}/acknowledge /incidents/{id}/notes /incidents/{id}/retest /incidents/{id}/resolve /silences /silences/{id}/end
		/targets/{name}/acceptances/withdraw /targets/pause /targets/resume /incidents/acknowledge /incidents/retest /incidents/resolve`),
	config.Investigator: inBoth("POST", "/probes/{id}/reveal /probes/{id}/erase /probes/{id}/legal-hold /incidents/{id}/erase /incidents/{id}/legal-hold"),
}

func under(method, prefix, paths string) (routes []string) {
	for _, path := range strings.Fields(paths) {
		routes = append(routes, method+" "+prefix+path)
	}
	return routes
}

func inBoth(method, paths string) []string {
	return append(under(method, "", paths), under(method, "/api/v1", paths)...)
}

func TestEveryRouteAdmitsExactlyItsRoles(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.leak()
	s.requireTokens()
	var listed, served []string
	for _, rt := range s.handler.(*server).routes() {
		served = append(served, rt.method+" "+rt.path)
	}
	callers := []config.Role{"nobody", config.Viewer, config.Operator, config.Investigator} // Nobody's token is unknown.
	for need, routes := range needs {
		listed = append(listed, routes...)
		for _, route := range routes {
			for rank, caller := range callers {
				// Every POST is sent input that it refuses, so that an admitted one changes nothing.
				w := s.send(pathOf(route), "token="+tokenOf(config.Viewer), as(caller))
				unknown := w.Code == http.StatusUnauthorized || strings.HasPrefix(w.Header().Get("Location"), "/sign-in?next=")
				switch allowed := rank >= slices.Index(callers, need); {
				case allowed && (unknown || w.Code > http.StatusBadRequest):
					t.Errorf("%s refuses %s with %d: %.200s", route, caller, w.Code, w.Body)
				case !allowed && rank == 0 && !unknown, !allowed && rank > 0 && w.Code != http.StatusForbidden:
					t.Errorf("%s gives %s status %d", route, caller, w.Code)
				}
			}
		}
	}
	slices.Sort(listed)
	if slices.Sort(served); !slices.Equal(listed, served) {
		t.Errorf("the routes served are\n%s\nand those tested\n%s", served, listed)
	}
}

func TestChangesFromOtherSitesAreRefused(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	for _, rt := range s.handler.(*server).routes() {
		if rt.method == http.MethodPost {
			mustHold(t, s.expect(403, "POST "+pathOf(rt.path), "", header("Sec-Fetch-Site", "cross-site")), "another site")
			mustHold(t, s.expect(403, "POST "+pathOf(rt.path), "", header("Origin", "http://127.0.0.1:9999")), "another site")
		}
	}
	s.expect(303, "POST /targets/prod/pause", "", header("Sec-Fetch-Site", "same-origin"))
	s.reload(func(cfg *config.Config) { cfg.ExternalURL = "http://ops.example" })
	s.expect(303, "POST /targets/prod/resume", "", header("Origin", "http://ops.example")) // A proxy has rewritten Host.
}

func TestWithoutAuthOnlyLoopbackByItsOwnNamesIsServed(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.reload(func(cfg *config.Config) { cfg.ExternalURL = "https://ops.example" })
	for _, name := range []string{"localhost:8080", "LOCALHOST", "127.0.0.1", "[::1]:8080", "ops.example"} {
		mustEqual(t, name, fetch[user](s, "/me", host(name)), "{local investigator false}")
	}
	for _, stranger := range []option{host("rebound.example:8080"), host("localhost.example"), host(""), from("192.0.2.7:4000")} {
		for _, path := range []string{"/", "/metrics", "/api/v1/targets", "/sign-in", "/nowhere"} {
			s.expect(403, "GET "+path, "", stranger, header("X-Forwarded-For", "127.0.0.1"))
		}
		s.get("/healthz", stranger)
		s.get("/readyz", stranger)
	}
}

func TestOnlyATrustedProxyNamesUsers(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	proxy := config.Proxy{
		Trusted: []netip.Prefix{netip.MustParsePrefix("192.0.2.0/28")}, UserHeader: "X-User", GroupsHeader: "X-Groups",
		Users:  map[string]config.Role{"lead": config.Investigator},
		Groups: map[string]config.Role{"sre": config.Operator, "staff": config.Viewer},
	}
	s.reload(func(cfg *config.Config) { cfg.Auth.Proxy = &proxy })
	via := from("192.0.2.5:4000")
	who := func(name, groups string) user {
		return fetch[user](s, "/me", via, header("X-User", name), header("X-Groups", groups), header("Authorization", "Bearer the-proxys-own"))
	}
	mustEqual(t, "a listed user", who("lead", "staff").Role, "investigator")
	mustEqual(t, "a member of two groups", who("on-call", "sre, staff").Role, "operator")
	mustHold(t, s.expect(403, "GET /api/v1/me", "", via, header("X-User", "guest")), "guest has no role")
	s.expect(401, "GET /", "", via)
	s.expect(401, "GET /", "", via, header("X-User", "lead"), header("X-User", "guest"))
	s.expect(401, "GET /", "", header("X-User", "lead"), header("X-Forwarded-For", "192.0.2.5"))
	proxy.DefaultRole = config.Viewer
	mustEqual(t, "anyone else", who("guest", "").Role, "viewer")
}

func TestSignInLastsUntilItExpiresOrTheTokenGoes(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.requireTokens()
	s.reload(func(cfg *config.Config) { cfg.ExternalURL = "https://ops.example/crosstalk" })
	mustEqual(t, "redirect", s.send("GET /crosstalk/probes?verdict=leak", "").Header().Get("Location"), "/crosstalk/sign-in?next=%2Fprobes%3Fverdict%3Dleak")
	mustLack(t, s.expect(403, "POST /crosstalk/sign-in", "token=a-mistyped-token"), "a-mistyped-token")

	w := s.send("POST /crosstalk/sign-in", "next=%2Fprobes&token="+tokenOf(config.Operator))
	mustEqual(t, "redirect", w.Header().Get("Location"), "/crosstalk/probes")
	set := w.Header().Get("Set-Cookie")
	mustHold(t, set, "Path=/crosstalk/", "HttpOnly", "Secure", "SameSite=Lax")
	mustLack(t, set, tokenOf(config.Operator))
	cookie, _, _ := strings.Cut(set, ";")
	mustEqual(t, "user", fetch[user](s, "/me", header("Cookie", cookie)).Name, "a operator")
	mustHold(t, s.send("POST /sign-out", "").Header().Get("Set-Cookie"), "Max-Age=0")

	expired := sessionValue(s.config.Load().Auth.Tokens[1], fmt.Sprint(time.Now().Add(-time.Second).Unix()))
	s.expect(401, "GET /api/v1/me", "", header("Cookie", sessionCookie+"="+expired))
	s.expect(401, "GET /api/v1/me", "", header("Cookie", strings.Replace(cookie, "=", "=9", 1)))
	s.reload(func(cfg *config.Config) { cfg.Auth.Tokens = cfg.Auth.Tokens[:1] })
	s.expect(401, "GET /api/v1/me", "", header("Cookie", cookie))
	s.expect(401, "GET /api/v1/me", "", as(config.Operator))
}

func TestSigningOutEndsThatSessionOnEveryReplica(t *testing.T) {
	t.Parallel()
	teststore.Each(t, func(t *testing.T, db *store.Store) {
		s, replica := siteOn(t, db), siteOn(t, db)
		s.requireTokens()
		replica.requireTokens()
		signIn := func() option {
			cookie, _, _ := strings.Cut(s.send("POST /sign-in", "token="+tokenOf(config.Operator)).Header().Get("Set-Cookie"), ";")
			return header("Cookie", cookie)
		}
		ofRelease1 := header("Cookie", sessionCookie+"="+sessionValue(s.config.Load().Auth.Tokens[1], fmt.Sprint(time.Now().Add(time.Hour).Unix())))
		colleague := signIn()
		for _, copied := range []option{signIn(), ofRelease1} {
			replica.get("/api/v1/me", copied)
			s.expect(303, "POST /sign-out", "", copied)
			replica.expect(401, "POST /api/v1/targets/prod/pause", "", copied)
			s.expect(401, "GET /api/v1/me", "", copied)
		}
		replica.get("/api/v1/me", colleague)
		replica.get("/api/v1/me", signIn())
	})
}

func TestSignInLeadsToNoOtherSite(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.requireTokens()
	for _, next := range []string{"//other.example", "https://other.example", `/\other.example`, "/%09/other.example", ""} {
		w := s.send("POST /sign-in", "token="+tokenOf(config.Viewer)+"&next="+next)
		mustEqual(t, next, w.Header().Get("Location"), "/")
	}
}
