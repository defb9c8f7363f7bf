package main

import (
	"context"
	"os"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// peakMemory returns a finished process's largest resident size, in bytes.
func peakMemory(state *os.ProcessState) float64 {
	peak := float64(state.SysUsage().(*syscall.Rusage).Maxrss)
	if runtime.GOOS != "darwin" {
		peak *= 1024
	}
	return peak
}

// ownCPU returns the processor time that this process has used.
func ownCPU() time.Duration {
	var u syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &u) // It cannot fail with these arguments.
	return time.Duration(u.Utime.Nano() + u.Stime.Nano())
}

// serverCPU returns the processor time of the Postgres connections that have
// ended, or zero where /proc does not tell.
func (l *loader) serverCPU(ctx context.Context) time.Duration {
	if l.pg == nil {
		return 0
	}
	time.Sleep(time.Second) // A connection's process ends a moment after its client.
	var pid string
	if l.pg.QueryRow(ctx, `SELECT split_part(pg_read_file('postmaster.pid'), E'\n', 1)`).Scan(&pid) != nil {
		return 0
	}
	stat, _ := os.ReadFile("/proc/" + pid + "/stat")
	fields := strings.Fields(string(stat))
	if len(fields) < 17 {
		return 0
	}
	user, _ := strconv.Atoi(fields[15])
	system, _ := strconv.Atoi(fields[16])
	return time.Duration(user+system) * 10 * time.Millisecond
}
