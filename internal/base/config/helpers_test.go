package config

import (
	"flag"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite the expected messages and the JSON Schema")

// Every secret in the tests holds this word, so that one search finds any leak.
const secretWord = "s3cr3t"

func setEnvironment(t testing.TB) {
	t.Setenv("ALPHA_KEY", "s3cr3t-alpha")
	t.Setenv("SLACK_WEBHOOK_URL", "https://hooks.example.com/s3cr3t-slack")
	t.Setenv("UNSET_KEY", "")
	t.Setenv(secretKeyVariable, "")
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func fixture(name string) string { return string(must(os.ReadFile(filepath.Join("testdata", name)))) }

// parse reads text as if it were a file in testdata.
func parse(t *testing.T, text string) *Config {
	t.Helper()
	c, err := Parse("testdata/test.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return c
}

// oneTarget is a valid file whose target has the given lines added.
func oneTarget(lines ...string) string {
	return `targets:
  - name: prod
    url: http://127.0.0.1:8000/v1
    model: m
    tenants: [{name: alpha, key: a}, {name: bravo, key: b}]
    ` + strings.Join(lines, "\n    ") + "\n"
}

func write(t *testing.T, path, text string) string {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("error = %v, want one with %q", err, part)
	}
}

func golden(t *testing.T, path, got string) {
	t.Helper()
	if *update {
		write(t, path, got)
	}
	if want := string(must(os.ReadFile(path))); got != want {
		t.Errorf("%s differs; if this is right, run go test ./internal/base/config -update:\n%.4000s", path, got)
	}
}
