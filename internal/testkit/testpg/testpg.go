// Package testpg runs throwaway Postgres servers for tests and benchmarks, from
// the binaries installed on the machine. They listen on loopback only, and are
// stopped and removed when the process that started them ends, however it ends.
package testpg

import (
	"fmt"
	"os"
	"sync"
	"testing"
)

// shared is the server behind URL, started on first use.
var shared struct {
	once   sync.Once
	server *Server
	err    error
}

// URL returns the address of a new, empty database, dropped when the test ends.
// All tests of a binary share one server. Without Postgres it acts as Require.
func URL(t testing.TB) string {
	t.Helper()
	Require(t)
	shared.once.Do(func() { shared.server, shared.err = Start(Options{}) })
	if shared.err != nil {
		t.Fatal(shared.err)
	}
	name, err := shared.server.createDatabase()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := shared.server.exec("DROP DATABASE " + name + " WITH (FORCE)"); err != nil {
			t.Error(err)
		}
	})
	return shared.server.url(name)
}

// Require skips the test where Postgres is not installed, or fails it if the
// environment has CI=true.
func Require(t testing.TB) {
	t.Helper()
	_, err := installed()
	skipWithout(t, err)
}

func skipWithout(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		if os.Getenv("CI") == "true" {
			t.Fatal(err)
		}
		t.Skip(err)
	}
}

// Main runs the tests, then removes the server that URL started:
//
//	func TestMain(m *testing.M) { os.Exit(testpg.Main(m)) }
func Main(m *testing.M) int {
	code := m.Run()
	if shared.server != nil {
		if err := shared.server.Close(); err != nil {
			fmt.Fprintln(os.Stderr, err)
			return max(code, 1)
		}
	}
	return code
}
