package config

import (
	"errors"
	"net/netip"

	"crosstalk/canary"
)

var (
	roleForm  = oneOf(Viewer, Operator, Investigator)
	rolesForm = mapOf(parseText, roleForm)
)

var authForm = section(Auth{}, func(a *Auth) []field {
	tokens := distinctNames(listOf(section(Token{Role: Viewer}, tokenFields, nil)), func(t Token) string { return t.Name })
	return []field{
		bind("tokens", &a.Tokens, tokens, "Bearer tokens, each with a role."),
		bind("proxy", &a.Proxy, pointer(section(Proxy{}, proxyFields, finishProxy)), "Single sign-on through headers set by a trusted proxy."),
	}
}, finishAuth)

func tokenFields(t *Token) []field {
	return []field{
		bind("name", &t.Name, textForm, "The actor in the audit trail.").required("name the person or program that holds the token"),
		bind("token", &t.Token, checked(keyForm, checkUnguessable), "At least 16 characters.").secret().required(unguessableRemedy),
		bind("role", &t.Role, roleForm, "What the token may do. Default: viewer."),
	}
}

const unguessableRemedy = "make one with: openssl rand -hex 32"

func checkUnguessable(n *node, s canary.Secret) {
	if len([]rune(s)) < 16 {
		n.fail("is shorter than 16 characters; %s", unguessableRemedy)
	}
}

// finishAuth drops tokens that LoadOffline did without, so that none is empty.
func finishAuth(n *node, a *Auth) {
	var kept []Token
	holders := map[canary.Secret]string{}
	for i, item := range n.get("tokens").items() {
		if !item.usable() {
			continue
		}
		t := a.Tokens[i]
		if other, shared := holders[t.Token]; shared {
			item.at("token").fail("is also the token of %s, so the audit trail could not tell them apart; %s", other, unguessableRemedy)
		}
		holders[t.Token] = t.Name
		kept = append(kept, t)
	}
	a.Tokens = kept
}

func proxyFields(p *Proxy) []field {
	return []field{
		bind("trusted", &p.Trusted, listOf(single(typed("string"), parseTrusted)), "The addresses or ranges that the proxy connects from.").required("list the proxy's addresses, such as 10.0.0.0/24"),
		bind("user_header", &p.UserHeader, headerNameForm, "The header that names the signed-in user.").required("name the header that the proxy sets, such as X-Forwarded-Email"),
		bind("groups_header", &p.GroupsHeader, headerNameForm, "The header that lists the user's groups."),
		bind("users", &p.Users, rolesForm, "Roles by user."),
		bind("groups", &p.Groups, rolesForm, "Roles by group."),
		bind("default_role", &p.DefaultRole, roleForm, "The role of everyone else whom the proxy signed in. Default: they are refused."),
	}
}

func parseTrusted(text string) (netip.Prefix, error) {
	if address, err := netip.ParseAddr(text); err == nil {
		return address.Unmap().Prefix(address.Unmap().BitLen())
	}
	prefix, err := netip.ParsePrefix(text)
	switch {
	case err != nil:
		return prefix, errors.New("is not an IP address or range; write one such as 10.0.0.5 or 10.0.0.0/24")
	case prefix.Bits() == 0:
		return prefix, errors.New("would let anyone claim to be any user; list only the proxy's own addresses")
	}
	return prefix.Masked(), nil
}

func finishProxy(n *node, p *Proxy) {
	switch {
	case !n.usable():
	case len(p.Trusted) == 0:
		n.at("trusted").fail("is empty; list the proxy's addresses")
	case len(p.Groups) > 0:
		n.require("groups_header", "groups needs it; name the header that the proxy sets, such as X-Forwarded-Groups")
	case len(p.Users) == 0 && p.DefaultRole == "":
		n.fail("gives nobody a role; add users, groups or default_role")
	}
}

// checkExposure refuses to serve a network without asking who is there.
func checkExposure(root *node, c *configDraft) {
	open := len(c.Auth.Tokens) == 0 && c.Auth.Proxy == nil && root.get("auth").usable() && !root.misspelt("auth")
	if open && root.get("listen").usable() && !isLoopback(c.Listen) {
		root.at("listen").fail("is not a loopback address, so anyone who reaches it could read replies; %s, or listen on 127.0.0.1",
			root.source.fileOrFlags("add auth.tokens or auth.proxy", "use a config file with auth.tokens or auth.proxy"))
	}
}
