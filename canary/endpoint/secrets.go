package endpoint

import (
	"cmp"
	"encoding/base64"
	"html"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"crosstalk/canary"
)

// The longest strings that a Receipt shows. A stored reply's id may be long
// because gateways wrap the provider's id in their own.
const (
	maxCodeBytes    = 48
	maxIDBytes      = 128
	maxReplyIDBytes = 512
)

const blanked = "[hidden]"

// minSecretBytes is the length from which a secret is blanked wherever it stands.
// Blanking a key such as "test" inside words would destroy markers, so shorter keys
// are blanked only as whole words, and not in the answer. One of letters alone may be
// a marker's word, and is blanked only in what is shown.
const minSecretBytes = 8

// secrets blanks a target's credentials out of what its endpoint sends back.
type secrets struct {
	long  []string // Longest first, since one may hold another.
	short *regexp.Regexp
}

func newSecrets(t canary.Target) *secrets {
	s := &secrets{}
	var short []string
	for _, tenant := range t.Tenants {
		if key := string(tenant.Key); key != "" && len(key) < minSecretBytes {
			short = append(short, regexp.QuoteMeta(key))
		}
		s.addTenant(tenant)
	}
	s.add(string(t.EngineKey))
	for _, backend := range t.Backends {
		for name, value := range backend.Headers {
			// The header that pins a backend is its name, which replies give back.
			if containsAny(strings.ToLower(name), "auth", "key", "token", "secret", "cookie", "password") {
				s.addHeader(string(value))
			}
		}
	}
	s.addApplication(t.Application)
	for name, value := range t.Query {
		if name != "api-version" {
			s.add(string(value))
		}
	}
	if proxy, err := url.Parse(string(t.Transport.Proxy)); err == nil && proxy.User != nil {
		password, _ := proxy.User.Password()
		s.add(password)
		s.add(base64.StdEncoding.EncodeToString([]byte(proxy.User.Username() + ":" + password)))
	}
	slices.SortFunc(s.long, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	if len(short) > 0 {
		s.short = regexp.MustCompile(`\b(?:` + strings.ToValidUTF8(strings.Join(short, "|"), "") + `)\b`)
	}
	return s
}

func (s *secrets) addTenant(tenant canary.Tenant) {
	s.add(string(tenant.Key))
	for _, value := range tenant.Headers {
		s.addHeader(string(value))
	}
	p := parser{maxValues: maxValues}
	for _, value := range tenant.Body {
		root, _, _ := p.parse(string(value))
		s.addStrings(root)
	}
}

// addHeader adds a header's value, and the credential after a scheme such as Bearer.
func (s *secrets) addHeader(value string) {
	s.add(value)
	s.add(value[strings.LastIndexByte(value, ' ')+1:])
}

func (s *secrets) addStrings(n *node) {
	s.add(n.str())
	for _, item := range n.items() {
		s.addStrings(item)
	}
}

// add takes a secret in the spellings that an echo may have.
func (s *secrets) add(secret string) {
	if len(secret) < minSecretBytes {
		return
	}
	for _, spelling := range [...]string{secret, url.QueryEscape(secret), html.EscapeString(secret)} {
		if !slices.Contains(s.long, spelling) {
			s.long = append(s.long, spelling)
		}
	}
}

func (s *secrets) blankLong(text string) string {
	for _, secret := range s.long {
		text = strings.ReplaceAll(text, secret, blanked)
	}
	return text
}

func (s *secrets) blank(text string) string {
	text = s.blankLong(text)
	if s.short != nil {
		return s.short.ReplaceAllLiteralString(text, blanked)
	}
	return text
}

// blankField blanks the text of a field, which is yet to be scanned.
func (s *secrets) blankField(text string) string {
	text = s.blankLong(text)
	if s.short == nil {
		return text
	}
	return s.short.ReplaceAllStringFunc(text, func(key string) string {
		if strings.TrimFunc(key, unicode.IsLetter) == "" {
			return key
		}
		return blanked
	})
}

// identifier returns text without secrets if it is an identifier, and otherwise
// nothing. The result shares no memory with the reply.
func (s *secrets) identifier(text string, limit int) string {
	if !isIdentifier(text, limit) {
		return ""
	}
	return strings.Clone(s.blank(text))
}

// printable replaces each run of NUL bytes and invalid UTF-8 with one U+FFFD.
func printable(text string) string {
	return strings.ToValidUTF8(strings.ReplaceAll(text, "\x00", "\xff"), "\ufffd")
}
