package config

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/textproto"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"crosstalk/canary"
	"crosstalk/canary/endpoint"
)

var tenantsForm = distinctNames(listOf(section(canary.Tenant{}, tenantFields, nil)), func(t canary.Tenant) string { return t.Name })

func tenantFields(t *canary.Tenant) []field {
	return []field{
		bind("name", &t.Name, nameForm, "Names the tenant in findings.").required("give the tenant one, such as alpha"),
		bind("key", &t.Key, keyForm, "The API key. Leave it out for a server without keys.").secret(),
		bind("credentials", &t.Credentials, credentialsForm, "How to get tokens or sign requests, in place of a key."),
		bind("headers", &t.Headers, headersForm, "Request headers of this tenant.").secret(),
		bind("body", &t.Body, bodyForm, "Top-level request fields of this tenant, such as cache_salt.").secret(),
		bind("account", &t.Account, textForm, "The provider account. Tenants of one account test cross-request isolation only."),
	}
}

// finishTenants gives every tenant the target's headers and body, and checks
// that the endpoint can tell the tenants apart.
func finishTenants(n *node, t *targetDraft) {
	items := n.get("tenants").items()
	if given := n.get("tenants"); given != nil && len(items) < 2 {
		given.fail("needs at least two tenants, since a leak is text crossing between them; add a second key")
	}
	shared := 0
	for _, secrets := range []map[string]canary.Secret{t.headers, t.body} {
		for name, value := range secrets {
			shared += weight(name + string(value))
		}
	}
	if !n.source.spend(n, shared*len(items)) {
		return
	}
	seen := map[string]string{}
	for i, item := range items {
		tenant := &t.Tenants[i]
		tenant.Headers, tenant.Body = overlaid(t.headers, tenant.Headers), overlaid(t.body, tenant.Body)
		if !item.usable() {
			continue
		}
		proof, replacedBy := string(tenant.Key), replacingHeader(t.API, *tenant)
		if tenant.Credentials != nil {
			if proof, replacedBy = finishCredentials(item, *tenant, t.URL), ""; proof == "" {
				continue
			}
		} else if replacedBy != "" {
			proof = ""
		}
		identity := fmt.Sprintf("%q %q %q", proof, revealed(tenant.Headers), revealed(tenant.Body))
		if other, same := seen[identity]; same && replacedBy != "" {
			item.fail("%s and %s share the header %s, which replaces their keys, so the endpoint sees one tenant; remove it, or give each its own", other, tenant.Name, replacedBy)
		} else if same && tenant.Credentials != nil {
			item.fail("%s and %s have credentials of one account, so the endpoint sees one tenant; give each its own client, role or service account", other, tenant.Name)
		} else if same {
			item.failBy(n.get("tenants"), "%s and %s would send the same key, headers and body, so the endpoint sees one tenant; give each its own key (any two words, if the server checks none)", other, tenant.Name)
		}
		seen[identity] = tenant.Name
		if len(tenant.Key) >= 12 && strings.Contains(t.URL, string(tenant.Key)) {
			n.at("url").fail("holds a tenant's key, and this URL is shown in pages and evidence; remove the key from it")
		}
	}
}

// replacingHeader returns the tenant's header that is sent in place of its key, or "".
func replacingHeader(api canary.API, t canary.Tenant) string {
	for _, name := range endpoint.KeyHeaders(api) {
		if t.Headers[name] != "" {
			return name
		}
	}
	return ""
}

// overlaid returns under with over's entries on top, or nil if both are empty.
func overlaid(under, over map[string]canary.Secret) map[string]canary.Secret {
	if len(under)+len(over) == 0 {
		return nil
	}
	both := map[string]canary.Secret{}
	maps.Copy(both, under)
	maps.Copy(both, over)
	return both
}

func revealed(secrets map[string]canary.Secret) map[string]string {
	plain := map[string]string{}
	for name, s := range secrets {
		plain[name] = string(s)
	}
	return plain
}

var keyForm = single(typed("string", "number"), parseKey)

func parseKey(text string) (canary.Secret, error) {
	switch {
	case strings.HasPrefix(strings.ToLower(text), "bearer "):
		return "", errors.New("starts with Bearer, which Crosstalk adds itself; give the key alone")
	case strings.ContainsFunc(text, func(r rune) bool { return r <= ' ' || r > '~' }):
		return "", errors.New("holds a space, a line break or a character outside ASCII; give the key alone, on one line")
	case strings.HasPrefix(text, `"`) || strings.HasPrefix(text, "'"):
		return "", errors.New("starts with a quote, which would be sent as part of the key; remove the quotes from the file or variable")
	}
	return canary.Secret(text), nil
}

var (
	headerPattern  = regexp.MustCompile("^[A-Za-z0-9!#$%&'*+.^_`|~-]{1,128}$")
	headerNameForm = single(typed("string"), parseHeaderName)
	headersForm    = mapOf(parseHeaderName, lineSecretForm)

	lineSecretForm = single(typed("string", "number", "boolean"), func(text string) (canary.Secret, error) {
		if strings.ContainsFunc(text, unicode.IsControl) {
			return "", errors.New("holds a line break or a control character; write it on one line")
		}
		return canary.Secret(text), nil
	})
)

func parseHeaderName(text string) (string, error) {
	if !headerPattern.MatchString(text) {
		return "", errors.New("is not a header's name; use letters, digits and dashes, as in X-Tenant-Id")
	}
	name := textproto.CanonicalMIMEHeaderKey(text)
	if name == "Content-Length" || name == "Transfer-Encoding" {
		return "", errors.New("is a header that Crosstalk sets itself; remove it")
	}
	return name, nil
}

var bodyForm = mapOf(parseBodyField, form[canary.Secret]{
	typed("string", "number", "boolean", "object", "array", "null"),
	func(n *node) canary.Secret {
		text, _ := json.Marshal(jsonValue(n)) // jsonValue returns only what marshals.
		return canary.Secret(text)
	},
})

func parseBodyField(text string) (string, error) {
	if slices.Contains([]string{"messages", "prompt", "input", "contents", "stream"}, text) {
		return "", errors.New("would replace part of the probe itself; remove it")
	}
	return parseText(text)
}

// jsonValue keeps YAML's types: a quoted scalar, a variable or a file is a string.
func jsonValue(n *node) any {
	switch {
	case n.shape == null:
		return nil
	case n.shape == list:
		values := []any{}
		for _, c := range n.children {
			values = append(values, jsonValue(c))
		}
		return values
	case n.shape == mapping:
		values := map[string]any{}
		for _, c := range n.children {
			values[c.key] = jsonValue(c)
		}
		return values
	case n.bare && json.Valid([]byte(strings.ToLower(n.text))):
		return json.RawMessage(strings.ToLower(n.text))
	default:
		text, _ := n.value()
		return text
	}
}
