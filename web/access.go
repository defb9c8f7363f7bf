package web

import (
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"crosstalk/internal/base/config"
)

// Two needs of a route that are below every role.
const (
	// anyone needs no sign-in, but passes the Host and cross-site checks.
	anyone config.Role = "anyone"
	// unchecked is for health checks, which come by any name and from anywhere.
	unchecked config.Role = "unchecked"
)

// roles lists the roles. Each includes those before it.
var roles = []config.Role{config.Viewer, config.Operator, config.Investigator}

// localUser is who everyone is when there is no authentication.
var localUser = user{Name: "local", Role: config.Investigator}

// user is who is calling. The zero user is nobody.
type user struct {
	Name string      `json:"name"`
	Role config.Role `json:"role"`
	// SignedIn is set if a session cookie named the user.
	SignedIn bool `json:"-"`
}

// Is reports whether u has that role or a higher one.
func (u user) Is(role config.Role) bool {
	need := slices.Index(roles, role)
	return need >= 0 && slices.Index(roles, u.Role) >= need
}

// admit finds out who is calling, and refuses those who lack the role.
func (c *call) admit(role config.Role) (err error) {
	switch auth := c.cfg.Auth; {
	case role == unchecked:
		return nil
	case c.shell != nil:
		c.user = *c.shell
	case len(auth.Tokens) > 0 || auth.Proxy != nil:
		c.user, err = c.identify(role)
	default:
		if err = c.checkLocal(); err == nil {
			c.user = localUser
		}
	}
	switch {
	case err != nil:
		return err
	case c.crossSite():
		return refuse(http.StatusForbidden, "This request came from another site, so it was refused.")
	case role == anyone || c.user.Is(role):
		return nil
	case c.user.Name == "" && len(c.cfg.Auth.Tokens) == 0:
		return refuse(http.StatusUnauthorized, "Come through the sign-on proxy: no trusted proxy named you.")
	case c.user.Name == "":
		return refuse(http.StatusUnauthorized, "Sign in, or send a valid token as \"Authorization: Bearer TOKEN\".")
	case c.user.Role == "":
		return refuse(http.StatusForbidden, "%s has no role here. One is given under auth.proxy in the config.", c.user.Name)
	default:
		return refuse(http.StatusForbidden, "This needs the %s role, and %s has the %s role.", role, c.user.Name, c.user.Role)
	}
}

// checkLocal guards a service without authentication. The Host check stops a web
// page that points its own name at 127.0.0.1. The peer is checked too, because a
// reload can drop the tokens while the old, wider listener stays open.
func (c *call) checkLocal() error {
	if !c.peer().IsLoopback() {
		return refuse(http.StatusForbidden, "Without auth in its config, Crosstalk answers only on loopback.")
	}
	host, external := (&url.URL{Host: c.r.Host}).Hostname(), externalURL(c.cfg)
	address, _ := netip.ParseAddr(host)
	if address.IsLoopback() || strings.EqualFold(host, "localhost") || host != "" && strings.EqualFold(host, external.Hostname()) {
		return nil
	}
	return refuse(http.StatusForbidden, "Without auth in its config, Crosstalk answers only to localhost and to the host of external_url.")
}

// peer is the other end of the connection. No header has a say in it.
func (c *call) peer() netip.Addr {
	peer, _ := netip.ParseAddrPort(c.r.RemoteAddr)
	return peer.Addr().Unmap().WithZone("")
}

var sameOrigin = http.NewCrossOriginProtection()

// crossSite reports whether another site made a browser send this change. The
// external URL is our own origin even when a proxy has rewritten Host.
func (c *call) crossSite() bool {
	external := externalURL(c.cfg)
	ours := external.Host != "" && c.r.Header.Get("Origin") == external.Scheme+"://"+external.Host
	return !ours && sameOrigin.Check(c.r) != nil
}

// identify asks a bearer token, the proxy and the session cookie, in that order.
// An unknown bearer token is passed over, since proxies forward their own.
func (c *call) identify(need config.Role) (user, error) {
	scheme, secret, _ := strings.Cut(c.r.Header.Get("Authorization"), " ")
	if t, ok := findToken(c.cfg.Auth.Tokens, secret); ok && strings.EqualFold(scheme, "Bearer") {
		return user{Name: t.Name, Role: t.Role}, nil
	}
	if u := c.proxyUser(); u.Name != "" {
		return u, nil
	}
	return c.sessionUser(need)
}

// findToken takes the same time however much of a secret is right.
func findToken(tokens []config.Token, secret string) (found config.Token, ok bool) {
	secret = strings.TrimSpace(secret)
	given := sha256.Sum256([]byte(secret))
	for _, t := range tokens {
		if want := sha256.Sum256([]byte(t.Token)); subtle.ConstantTimeCompare(given[:], want[:]) == 1 {
			found, ok = t, secret != ""
		}
	}
	return found, ok
}

// proxyUser is whom a trusted proxy names, with the highest role that their name
// or groups give, or else the default.
func (c *call) proxyUser() user {
	p := c.cfg.Auth.Proxy
	if p == nil || !slices.ContainsFunc(p.Trusted, func(r netip.Prefix) bool { return r.Contains(c.peer()) }) {
		return user{}
	}
	// A repeated header means that the proxy passed on the client's own.
	names := c.r.Header.Values(p.UserHeader)
	if len(names) != 1 || names[0] == "" || len(c.r.Header.Values(p.GroupsHeader)) > 1 {
		return user{}
	}
	u := user{Name: names[0], Role: p.Users[names[0]]}
	for group := range strings.SplitSeq(c.r.Header.Get(p.GroupsHeader), ",") {
		if role, ok := p.Groups[strings.TrimSpace(group)]; ok && !u.Is(role) {
			u.Role = role
		}
	}
	if u.Role == "" {
		u.Role = p.DefaultRole
	}
	return u
}
