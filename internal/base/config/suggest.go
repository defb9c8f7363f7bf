package config

import (
	"slices"
	"strings"
)

const looseProblem = "holds a word with no value; write field: value with a space after the colon, and put a value with commas in quotes"

// synonyms maps what other tools call a thing to what it may be called here.
var synonyms = map[string][]string{
	"apikey":          {"key"},
	"token":           {"key", "bot_token", "bearer_token"},
	"keys":            {"tenants"},
	"baseurl":         {"url"},
	"apibase":         {"url"},
	"endpoint":        {"url"},
	"url":             {"webhook_url", "token_url"},
	"webhook":         {"webhook_url"},
	"webhookurl":      {"url"},
	"provider":        {"api"},
	"context":         {"context_tokens"},
	"contextlength":   {"context_tokens"},
	"contextwindow":   {"context_tokens"},
	"maxmodellen":     {"context_tokens"},
	"maxtokens":       {"reply_tokens"},
	"interval":        {"schedule"},
	"cron":            {"schedule"},
	"receivers":       {"alerts"},
	"databaseurl":     {"database"},
	"port":            {"listen"},
	"secret":          {"signing_secret", "client_secret"},
	"auth":            {"credentials"},
	"file":            {"json_file"},
	"keyfile":         {"json_file"},
	"credentialsfile": {"json_file"},
	"tokenendpoint":   {"token_url"},
	"role":            {"role_arn"},
	"inputprice":      {"price", "input"},
	"outputprice":     {"price", "output"},
}

func (n *node) failUnknown(c *node, known []string) {
	if n.source.gaveUp() {
		c.unusable = true
		return
	}
	written, _, _ := strings.Cut(c.key, ":")
	c.meant = closest(written, known)
	switch {
	case c.loose:
		c.fail("%s", looseProblem)
	case c.meant != "":
		c.fail("is not a known field; did you mean %s?", c.meant)
	default:
		c.fail("is not a known field here; check its indentation, or use one of %s", strings.Join(known, ", "))
	}
}

// misspelt reports whether an unknown field of n was taken to mean key.
func (n *node) misspelt(key string) bool {
	return slices.ContainsFunc(n.children, func(c *node) bool { return c.meant == key || c.meant == twin(key) })
}

// closest returns the candidate that word was probably meant to be, or "".
func closest(word string, candidates []string) (best string) {
	if len(word) > 64 {
		return ""
	}
	word = squash(word)
	nearest := 2 + len(word)/7
	for _, c := range candidates {
		if slices.Contains(synonyms[word], c) {
			return c
		}
		if d := distance(word, squash(c)); d < nearest {
			best, nearest = c, d
		}
	}
	return best
}

var separators = strings.NewReplacer("_", "", "-", "", " ", "", ".", "")

func squash(word string) string { return separators.Replace(strings.ToLower(word)) }

// distance counts the insertions, deletions, changes and swaps between a and b.
func distance(a, b string) int {
	d := make([][]int, len(a)+1)
	for i := range d {
		d[i] = make([]int, len(b)+1)
		for j := range d[i] {
			if i == 0 || j == 0 {
				d[i][j] = i + j
				continue
			}
			change := d[i-1][j-1]
			if a[i-1] != b[j-1] {
				change++
			}
			d[i][j] = min(change, d[i-1][j]+1, d[i][j-1]+1)
			if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				d[i][j] = min(d[i][j], d[i-2][j-2]+1)
			}
		}
	}
	return d[len(a)][len(b)]
}
