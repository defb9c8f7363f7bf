package testpg

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"sync/atomic"
)

// Options configure a Server.
type Options struct {
	// Durable keeps fsync and Postgres's other defaults on, as in production.
	Durable bool
}

// Server is one throwaway Postgres. Its methods are safe for concurrent use.
type Server struct {
	installation
	options   Options
	dir       string
	password  string
	port      int
	databases atomic.Int64

	mu       sync.Mutex
	running  *process // Nil while stopped.
	janitor  *exec.Cmd
	lifeline io.Closer // The janitor's standard input.
}

// Start creates a server and returns once it accepts connections. Without
// Postgres it returns ErrNotInstalled.
func Start(options Options) (*Server, error) {
	in, err := installed()
	if err != nil {
		return nil, err
	}
	return in.start(options, rand.Text(), (*Server).initialise)
}

// start creates a server whose data folder is made by fill.
func (in installation) start(options Options, password string, fill func(*Server) error) (*Server, error) {
	dir, err := in.privateFolder()
	if err != nil {
		return nil, fmt.Errorf("make a folder for Postgres: %w", err)
	}
	s := &Server{installation: in, options: options, dir: dir, password: password}
	if err := s.startJanitor(); err != nil {
		return nil, errors.Join(fmt.Errorf("start the Postgres janitor: %w", err), os.RemoveAll(dir))
	}
	if err := fill(s); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	for range 5 { // Another process may take a free port first.
		s.port = freePort()
		if err = s.Start(); err == nil {
			return s, nil
		}
	}
	return nil, errors.Join(err, s.Close())
}

// Close stops the server and removes its files. Repeating it does nothing.
func (s *Server) Close() error {
	stopErr := s.Crash()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.janitor == nil {
		return nil
	}
	err := errors.Join(stopErr, s.lifeline.Close(), s.janitor.Wait())
	s.janitor = nil
	if err != nil {
		return fmt.Errorf("remove Postgres in %s: %w", s.dir, err)
	}
	return nil
}

// startJanitor starts a shell that cleans up when its standard input closes,
// which the kernel sees to even if this process is killed.
func (s *Server) startJanitor() (err error) {
	const script = `read -r _; "$1/pg_ctl" stop -m immediate -D "$2/data"; rm -rf "$2"`
	s.janitor = s.command("/bin/sh", "-c", script, "janitor", s.bin, s.dir)
	if s.lifeline, err = s.janitor.StdinPipe(); err != nil {
		return err
	}
	return s.janitor.Start()
}

func (s *Server) initialise() error {
	passwordFile := filepath.Join(s.dir, "password")
	if err := os.WriteFile(passwordFile, []byte(s.password), 0o644); err != nil { // The folder is private.
		return err
	}
	// SCRAM would cost every connection thousands of hashes.
	out, err := s.command(filepath.Join(s.bin, "initdb"), "--pgdata", s.dataDir(), "--username", superuser,
		"--pwfile", passwordFile, "--auth", "md5", "--encoding", "UTF8", "--locale", "C", "--no-sync").CombinedOutput()
	if err != nil {
		return fmt.Errorf("initdb: %w\n%s", err, out)
	}
	return nil
}

func (s *Server) dataDir() string { return filepath.Join(s.dir, "data") }
