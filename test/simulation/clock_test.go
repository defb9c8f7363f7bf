package simulation

import (
	"context"
	"sync/atomic"
	"time"
)

// clock moves only when it is told to. The service reads the wall, which may be
// stepped. The invariants go by the time elapsed, which never is.
type clock struct {
	start          time.Time
	passed, offset atomic.Int64
}

func (c *clock) elapsed() time.Duration { return time.Duration(c.passed.Load()) }

// wall gives a later time at each reading, as a real clock does.
func (c *clock) wall() time.Time {
	return c.start.Add(time.Duration(c.passed.Add(int64(time.Microsecond)) + c.offset.Load()))
}

func (c *clock) pass(d time.Duration) { c.passed.Add(int64(max(d, 0))) }

func (c *clock) step(d time.Duration) { c.offset.Add(int64(d)) }

func (c *clock) sleep(ctx context.Context, d time.Duration) bool {
	c.pass(d)
	return ctx.Err() == nil
}
