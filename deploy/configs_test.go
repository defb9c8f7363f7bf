// Package deploy has only tests, which check the files for running Crosstalk.
package deploy

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"crosstalk/internal/base/config"
)

func TestEveryShippedConfigLoads(t *testing.T) {
	for _, path := range glob(t, "*/crosstalk.yaml") {
		t.Run(path, func(t *testing.T) { load(t, read(t, path)) })
	}
}

var (
	yamlBlock = regexp.MustCompile("(?ms)^```yaml\n(.*?)^```")
	// A block is Crosstalk's if it has one of these at the top level.
	ownField = regexp.MustCompile(`(?m)^(targets|defaults|alerts|auth|evidence|retention|listen|database):`)
)

const anyTarget = `
targets:
  - {name: prod, url: "http://127.0.0.1:8000/v1", model: m, tenants: [{name: alpha, key: a}, {name: bravo, key: b}]}
`

func TestEveryConfigInTheDocsLoads(t *testing.T) {
	for _, path := range glob(t, "../*.md", "../docs/*.md", "../docs/*/*.md") {
		page := read(t, path)
		for _, at := range yamlBlock.FindAllStringSubmatchIndex(page, -1) {
			text := page[at[2]:at[3]]
			if !ownField.MatchString(text) {
				continue
			}
			if !strings.Contains("\n"+text, "\ntargets:") {
				text += anyTarget
			}
			line := 1 + strings.Count(page[:at[0]], "\n")
			t.Run(fmt.Sprintf("%s:%d", filepath.Base(path), line), func(t *testing.T) { load(t, text) })
		}
	}
}

var (
	variable    = regexp.MustCompile(`\$\{(\w+)\}`)
	storageFile = regexp.MustCompile(`(?m)^(database|secret_key)_file:.*`)
)

// load reads a config with every variable set. Its secrets' files are absent,
// so the two that even an offline load needs become variables.
func load(t *testing.T, text string) {
	t.Helper()
	t.Setenv("CROSSTALK_SECRET_KEY", "")
	text = storageFile.ReplaceAllString(text, "$1: $${$1}")
	for _, match := range variable.FindAllStringSubmatch(text, -1) {
		t.Setenv(match[1], plausible(strings.ToUpper(match[1])))
	}
	path := filepath.Join(t.TempDir(), "crosstalk.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := config.LoadOffline(path); err != nil {
		t.Fatal(err)
	}
}

func plausible(variable string) string {
	switch {
	case strings.Contains(variable, "DATABASE"):
		return "postgres://db.example.com/crosstalk"
	case strings.HasSuffix(variable, "URL"):
		return "https://example.com/v1"
	case strings.HasSuffix(variable, "TOKENS"):
		return "4096"
	case strings.HasSuffix(variable, "SECRET"):
		return "whsec_" + strings.Repeat("A", 32)
	default:
		return "a-long-value-for-" + variable
	}
}

func glob(t *testing.T, patterns ...string) (paths []string) {
	t.Helper()
	for _, pattern := range patterns {
		matches, _ := filepath.Glob(pattern) // The patterns are well formed.
		paths = append(paths, matches...)
	}
	if len(paths) == 0 {
		t.Fatalf("nothing matches %s", patterns)
	}
	return paths
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}
