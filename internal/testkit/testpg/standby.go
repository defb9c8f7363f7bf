package testpg

import (
	"fmt"
	"path/filepath"
)

// Standby starts a server that streams from s, and has the same databases and password.
func (s *Server) Standby() (*Server, error) {
	return s.start(s.options, s.password, func(standby *Server) error {
		out, err := s.command(filepath.Join(s.bin, "pg_basebackup"), "--dbname", s.url("postgres"), "--pgdata", standby.dataDir(),
			"--write-recovery-conf", "--checkpoint=fast", "--no-sync").CombinedOutput()
		if err != nil {
			return fmt.Errorf("pg_basebackup: %w\n%s", err, out)
		}
		return nil
	})
}

// Promote makes a standby take writes.
func (s *Server) Promote() error { return s.exec("SELECT pg_promote()") }

// Address is the server's host and port.
func (s *Server) Address() string { return fmt.Sprintf("127.0.0.1:%d", s.port) }
