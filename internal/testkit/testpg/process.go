package testpg

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
	"time"
)

// patience bounds every wait for Postgres. It is generous, for loaded machines.
const patience = 2 * time.Minute

// process is one run of a server.
type process struct {
	*os.Process
	exited chan struct{}
}

// Start starts a stopped server again, with its data and on its port, and
// returns once it accepts connections.
func (s *Server) Start() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.running != nil {
		return nil
	}
	log, err := os.Create(filepath.Join(s.dir, "log"))
	if err != nil {
		return fmt.Errorf("start Postgres: %w", err)
	}
	defer log.Close()
	cmd := s.command(filepath.Join(s.bin, "postgres"), s.arguments()...)
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Start(); err != nil {
		return fmt.Errorf("start Postgres: %w", err)
	}
	p := &process{Process: cmd.Process, exited: make(chan struct{})}
	go func() {
		_ = cmd.Wait() // The log says why it ended.
		close(p.exited)
	}()
	if err := s.awaitReady(p); err != nil {
		logged, _ := os.ReadFile(log.Name())
		return errors.Join(fmt.Errorf("start Postgres: %w\n%s", err, logged), p.end(syscall.SIGQUIT))
	}
	s.running = p
	return nil
}

// Stop disconnects every client and shuts the server down cleanly.
func (s *Server) Stop() error { return s.end(syscall.SIGINT) }

// Crash stops the server without a checkpoint, so that Start has to recover.
func (s *Server) Crash() error { return s.end(syscall.SIGQUIT) }

func (s *Server) end(signal os.Signal) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.running == nil {
		return nil
	}
	if err := s.running.end(signal); err != nil {
		return err
	}
	s.running = nil
	return nil
}

func (p *process) end(signal os.Signal) error {
	if err := p.Signal(signal); err != nil && !errors.Is(err, os.ErrProcessDone) {
		return fmt.Errorf("stop Postgres: %w", err)
	}
	select {
	case <-p.exited:
		return nil
	case <-time.After(patience):
		return fmt.Errorf("stop Postgres: still running after %s", patience)
	}
}

func (s *Server) arguments() []string {
	args := []string{
		"-D", s.dataDir(), "-p", strconv.Itoa(s.port),
		"--listen_addresses=127.0.0.1", "--unix_socket_directories=", "--max_connections=300",
	}
	if !s.options.Durable {
		args = append(args, "--fsync=off", "--full_page_writes=off")
	}
	return args
}

// awaitReady watches the status in the pid file, as pg_ctl does.
func (s *Server) awaitReady(p *process) error {
	deadline := time.After(patience)
	for {
		status, _ := os.ReadFile(filepath.Join(s.dataDir(), "postmaster.pid")) // Missing at first.
		if bytes.HasPrefix(status, fmt.Appendf(nil, "%d\n", p.Pid)) && bytes.Contains(status, []byte("\nready")) {
			return nil
		}
		select {
		case <-p.exited:
			return errors.New("it exited")
		case <-deadline:
			return fmt.Errorf("not ready after %s", patience)
		case <-time.After(20 * time.Millisecond):
		}
	}
}

// freePort picks from below the ports that the kernel hands out, so that no
// outgoing connection takes this one while the server is stopped.
func freePort() (port int) {
	for range 100 {
		port = 20000 + rand.IntN(12000)
		if l, err := net.Listen("tcp", "127.0.0.1:"+strconv.Itoa(port)); err == nil {
			l.Close()
			break
		}
	}
	return port
}
