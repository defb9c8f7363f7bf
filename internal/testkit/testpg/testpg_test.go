package testpg

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
)

const abandonVariable = "TESTPG_ABANDON"

func TestMain(m *testing.M) {
	if os.Getenv(abandonVariable) != "" {
		startAndWaitToBeKilled()
	}
	os.Exit(Main(m))
}

func startAndWaitToBeKilled() {
	s, err := Start(Options{})
	if err != nil {
		panic(err)
	}
	fmt.Println(s.dir, s.url("postgres"))
	_, _ = io.Copy(io.Discard, os.Stdin)
	os.Exit(1)
}

// query runs statements and returns the first value of the last, if it has one.
func query(t *testing.T, url, statements string) string {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), url)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close(t.Context())
	results, err := conn.PgConn().Exec(t.Context(), statements).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	if rows := results[len(results)-1].Rows; len(rows) > 0 {
		return string(rows[0][0])
	}
	return ""
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestEachURLIsAnEmptyDatabaseOnLoopback(t *testing.T) {
	t.Parallel()
	first, second := URL(t), URL(t)
	query(t, first, "CREATE TABLE notes (text TEXT)")
	for statement, want := range map[string]string{
		"SELECT count(*) FROM pg_tables WHERE schemaname = 'public'": "0",
		"SHOW listen_addresses": "127.0.0.1",
		"SHOW fsync":            "off",
	} {
		if got := query(t, second, statement); got != want {
			t.Errorf("%s = %q, want %q", statement, got, want)
		}
	}
}

func TestDataOutlivesAStopAndACrashButNotClose(t *testing.T) {
	t.Parallel()
	Require(t)
	s, err := Start(Options{Durable: true})
	must(t, err)
	defer s.Close()
	url, err := s.NewDatabase()
	must(t, err)
	query(t, url, "CREATE TABLE notes AS SELECT current_setting('fsync') AS text")
	for _, stop := range []func() error{s.Crash, s.Stop} {
		must(t, stop())
		if _, err := s.NewDatabase(); err == nil {
			t.Error("a stopped server made a database")
		}
		must(t, s.Start())
		if got := query(t, url, "SELECT text FROM notes"); got != "on" {
			t.Errorf("stored fsync setting = %q, want on", got)
		}
	}
	must(t, s.Close())
	if _, err := os.Stat(s.dir); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("after Close, stat of the folder = %v, want it gone", err)
	}
}

func TestServerDiesWithItsParent(t *testing.T) {
	t.Parallel()
	Require(t)
	parent := exec.CommandContext(t.Context(), os.Args[0])
	parent.Env = append(os.Environ(), abandonVariable+"=1")
	stdin, err := parent.StdinPipe()
	must(t, err)
	defer stdin.Close()
	stdout, err := parent.StdoutPipe()
	must(t, err)
	must(t, parent.Start())
	var dir, url string
	_, err = fmt.Fscanln(bufio.NewReader(stdout), &dir, &url)
	must(t, err)
	conn, err := pgx.Connect(t.Context(), url)
	must(t, err)
	defer conn.Close(t.Context())

	must(t, parent.Process.Kill())
	_ = parent.Wait() // It reports the kill.
	for deadline := time.Now().Add(patience); ; time.Sleep(20 * time.Millisecond) {
		if _, err := os.Stat(dir); errors.Is(err, fs.ErrNotExist) {
			break
		}
		if time.Now().After(deadline) {
			t.Fatalf("%s is still there", dir)
		}
	}
	if conn.Ping(t.Context()) == nil {
		t.Error("the server still answers")
	}
}
