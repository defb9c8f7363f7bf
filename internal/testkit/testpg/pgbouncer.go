package testpg

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
	"time"
)

// Pool starts PgBouncer in front of one of the server's databases, and returns the URL
// that goes through it. All but its addresses, password and pool_mode is as it ships.
// Without PgBouncer it acts as Require does without Postgres.
func (s *Server) Pool(t testing.TB, database, mode string) string {
	t.Helper()
	program, err := exec.LookPath("pgbouncer")
	if err != nil {
		program, err = exec.LookPath("/usr/sbin/pgbouncer")
	}
	skipWithout(t, err)
	through, err := url.Parse(database)
	if err != nil {
		t.Fatal(err)
	}
	port := freePort()
	through.Host = net.JoinHostPort("127.0.0.1", strconv.Itoa(port))
	users, config := filepath.Join(s.dir, "users"), filepath.Join(s.dir, "pgbouncer.ini")
	for path, text := range map[string]string{
		users: fmt.Sprintf("%q %q\n", superuser, s.password),
		config: fmt.Sprintf("[databases]\n* = host=127.0.0.1 port=%d\n[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = %d\n"+
			"unix_socket_dir =\nauth_file = %s\npool_mode = %s\n", s.port, port, users, mode),
	} {
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil { // The folder is private.
			t.Fatal(err)
		}
	}

	// The shell ends it when its standard input closes, however this process ends.
	var log bytes.Buffer
	cmd := s.command("/bin/sh", "-c", `"$1" "$2" & read -r _; kill -KILL $!; wait`, "pgbouncer", program, config)
	cmd.Stderr = &log
	lifeline, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		lifeline.Close()
		if _ = cmd.Wait(); t.Failed() {
			t.Logf("PgBouncer's log ends:\n%s", log.Bytes()[max(0, log.Len()-3000):])
		}
	})
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	for ; ctx.Err() == nil; time.Sleep(20 * time.Millisecond) {
		if conn, err := net.Dial("tcp", through.Host); err == nil {
			conn.Close()
			return through.String()
		}
	}
	t.Fatal("PgBouncer did not start")
	return ""
}
