package endpoint

import (
	"cmp"
	"encoding/base64"
	"html"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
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

// maxLearnt is how many of the latest tokens stay hidden. At one a second, they outlast any probe.
const maxLearnt = 1024

// secrets blanks a target's credentials out of what its endpoint sends back. It is
// safe for concurrent use.
type secrets struct {
	mu sync.Mutex
	// configured come from the target, and learnt from token servers, oldest first.
	configured secretSet
	learnt     []string
	all        atomic.Pointer[secretSet]
}

type secretSet struct {
	long      []string // Longest first, since one may hold another.
	shortKeys []string
	short     *regexp.Regexp
}

func newSecrets(t canary.Target) *secrets {
	s := &secrets{}
	s.configured.addTarget(t)
	s.publish()
	return s
}

// learn hides a token from now on.
func (s *secrets) learn(token string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	before := len(s.learnt)
	s.learnt = append(slices.DeleteFunc(s.learnt, func(old string) bool { return old == token }), token)
	if len(s.learnt) > before {
		s.learnt = s.learnt[max(0, len(s.learnt)-maxLearnt):]
		s.publish()
	}
}

func (s *secrets) publish() {
	all := &secretSet{long: slices.Clone(s.configured.long), shortKeys: slices.Clone(s.configured.shortKeys)}
	for _, token := range s.learnt {
		all.addKey(token)
	}
	slices.SortFunc(all.long, func(a, b string) int { return cmp.Or(cmp.Compare(len(b), len(a)), cmp.Compare(a, b)) })
	all.long = slices.Compact(all.long)
	if len(all.shortKeys) > 0 {
		all.short = regexp.MustCompile(`\b(?:` + strings.ToValidUTF8(strings.Join(all.shortKeys, "|"), "") + `)\b`)
	}
	s.all.Store(all)
}

func (s *secretSet) addTarget(t canary.Target) {
	for _, tenant := range t.Tenants {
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
}

func (s *secretSet) addTenant(tenant canary.Tenant) {
	s.addKey(string(tenant.Key))
	if tenant.Credentials != nil {
		for _, secret := range tenant.Credentials.Secrets {
			s.add(string(secret))
		}
	}
	for _, value := range tenant.Headers {
		s.addHeader(string(value))
	}
	p := parser{maxValues: maxValues}
	for _, value := range tenant.Body {
		root, _, _ := p.parse(string(value))
		s.addStrings(root)
	}
}

// addKey adds a key or a token, however short.
func (s *secretSet) addKey(key string) {
	if key != "" && len(key) < minSecretBytes {
		s.shortKeys = append(s.shortKeys, regexp.QuoteMeta(key))
	}
	s.add(key)
}

// addHeader adds a header's value, and the credential after a scheme such as Bearer.
func (s *secretSet) addHeader(value string) {
	s.add(value)
	s.add(value[strings.LastIndexByte(value, ' ')+1:])
}

func (s *secretSet) addStrings(n *node) {
	s.add(n.str())
	for _, item := range n.items() {
		s.addStrings(item)
	}
}

// add takes a secret in the spellings that an echo may have.
func (s *secretSet) add(secret string) {
	if len(secret) >= minSecretBytes {
		s.long = append(s.long, secret, url.QueryEscape(secret), html.EscapeString(secret))
	}
}

func (s *secrets) blankLong(text string) string { return s.all.Load().blankLong(text) }

func (s *secretSet) blankLong(text string) string {
	for _, secret := range s.long {
		text = strings.ReplaceAll(text, secret, blanked)
	}
	return text
}

func (s *secrets) blank(text string) string {
	text = s.blankLong(text)
	if short := s.all.Load().short; short != nil {
		return short.ReplaceAllLiteralString(text, blanked)
	}
	return text
}

// blankField blanks the text of a field, which is yet to be scanned.
func (s *secrets) blankField(text string) string {
	text = s.blankLong(text)
	short := s.all.Load().short
	if short == nil {
		return text
	}
	return short.ReplaceAllStringFunc(text, func(key string) string {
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
