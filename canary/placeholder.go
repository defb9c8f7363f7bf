package canary

import (
	"maps"
	"regexp"
	"slices"
	"strings"
)

// The placeholders that Crosstalk fills in itself.
const (
	PromptValue      = "prompt"
	DocumentValue    = "document"
	TenantValue      = "tenant"
	KeyValue         = "key"
	ModelValue       = "model"
	ReplyTokensValue = "reply_tokens"
	// UUIDValue is new for each set-up. So is ConversationValue, unless a step keeps one.
	UUIDValue         = "uuid"
	ConversationValue = "conversation"
)

// InHeader starts the place of a kept value that is in a header, and not in the body.
const InHeader = "header:"

var placeholder = regexp.MustCompile(`\{\{ *(\w+) *\}\}`)

// Placeholders returns the names of those in template, in order.
func Placeholders(template string) (names []string) {
	for _, match := range placeholder.FindAllStringSubmatch(template, -1) {
		names = append(names, match[1])
	}
	return names
}

// Fill replaces each placeholder in template with the value of its name.
func Fill(template string, value func(name string) string) string {
	return placeholder.ReplaceAllStringFunc(template, func(match string) string { return value(strings.Trim(match, "{ }")) })
}

// TakeURL completes s for the address that it goes to. It keeps the query, which may
// hold a secret, notes the placeholders that s uses, and returns the rest of the address.
func (s *AppStep) TakeURL(address string) string {
	address, query, _ := strings.Cut(address, "?")
	s.Query, s.Uses = Secret(query), Placeholders(address)
	templates := []Secret{s.Query, s.Body, s.Text}
	for _, fields := range []map[string]Secret{s.Headers, s.Form, s.Files} {
		templates = slices.AppendSeq(templates, maps.Values(fields))
	}
	for _, template := range templates {
		s.Uses = append(s.Uses, Placeholders(string(template))...)
	}
	slices.Sort(s.Uses)
	s.Uses = slices.Compact(s.Uses)
	return address
}

// Takes reports whether s has that placeholder.
func (s AppStep) Takes(name string) bool { return slices.Contains(s.Uses, name) }
