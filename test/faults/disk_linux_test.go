package faults

import (
	"errors"
	"os"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"crosstalk/internal/sim"
)

// smallDisk makes the data folder a small tmpfs, and returns a way to fill it.
// Where mounting is not allowed, filling limits the size of the server's files.
func smallDisk(in *installation) (fill func(*replica) (free func()), complaint string) {
	t, dir := in.t, in.path("data")
	must(t, os.Mkdir(dir, 0o700))
	if unix.Mount("tmpfs", dir, "tmpfs", 0, "size=16m") != nil {
		return func(r *replica) func() {
			var limit unix.Rlimit
			must(t, unix.Prlimit(r.cmd.Process.Pid, unix.RLIMIT_FSIZE, nil, &limit))
			must(t, unix.Prlimit(r.cmd.Process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Max: limit.Max}, nil))
			return func() { must(t, unix.Prlimit(r.cmd.Process.Pid, unix.RLIMIT_FSIZE, &limit, nil)) }
		}, "disk I/O error"
	}
	t.Cleanup(func() { must(t, unix.Unmount(dir, unix.MNT_DETACH)) })
	return func(*replica) func() {
		ballast := in.path("data/ballast")
		if err := os.WriteFile(ballast, make([]byte, 16<<20), 0o600); !errors.Is(err, syscall.ENOSPC) {
			t.Fatalf("filling the disk gave %v", err)
		}
		return func() { must(t, os.Remove(ballast)) }
	}, "disk is full"
}

func TestFullDiskAlertsAndDamagesNothing(t *testing.T) {
	t.Parallel()
	in, e := install(t, ""), simulate(t, sim.Config{})
	fill, complaint := smallDisk(in)
	in.configureProd(e)
	server := in.serve()
	in.awaitPass("prod")

	// The write-ahead log is emptied first, or its old pages would be room to spare.
	await(t, "a checkpoint", func() bool {
		var busy, pages, moved int
		must(t, in.sql().QueryRow(`PRAGMA wal_checkpoint(TRUNCATE)`).Scan(&busy, &pages, &moved))
		return busy == 0
	})
	free := fill(server)
	server.awaitLog(complaint)
	in.awaitAlert("has not reached its database")
	free()
	in.awaitAlert("The database is back")
	in.awaitPass("prod")
	server.stop()

	if got := column[string](in, `PRAGMA integrity_check`); len(got) != 1 || got[0] != "ok" {
		t.Errorf("integrity check: %q", got)
	}
	for _, request := range e.requests() {
		if in.count(`outcomes WHERE probe_id = $1 AND status <> 'lost'`, request.ClientRequestID) != 1 {
			t.Errorf("the outcome of probe %s was lost", request.ClientRequestID)
		}
	}
	in.awaitRow(`rounds WHERE state = 'missed'`)
	in.wantWholeEvidence()
}
