package endpoint

import (
	"context"
	"errors"
	"io"
	"net/http/httptrace"
	"sync"
	"time"

	"crosstalk/canary"
)

// The reasons for which we end a request ourselves.
var (
	errTimedOut = errors.New("timed out")
	errPlanned  = errors.New("cancelled as planned")
	errLingered = errors.New("still open after its end")
)

// stopped says why ctx ended, or is zero if it has not.
func stopped(ctx context.Context) ending {
	switch cause := context.Cause(ctx); {
	case cause == nil:
		return ending{}
	case errors.Is(cause, errPlanned):
		return ending{status: canary.Cancelled}
	case errors.Is(cause, errTimedOut):
		return ending{status: canary.TimedOut}
	case errors.Is(cause, errLingered):
		return ending{status: canary.CutOff}
	}
	return ending{status: canary.Interrupted}
}

// flight times one request, and drops it where its delivery says.
type flight struct {
	delivery   canary.Delivery
	began      func()
	cancel     context.CancelCauseFunc
	sentAt     time.Time
	firstToken time.Duration
	lingering  *time.Timer
	lastLine   time.Duration // Kept only after the end marker.

	mu       sync.Mutex // The transport writes the request from a goroutine of its own.
	uploaded time.Time
	planned  *time.Timer
	landed   bool
}

func newFlight(ctx context.Context, d canary.Delivery, began func()) (context.Context, *flight) {
	f := &flight{delivery: d, began: began}
	ctx, f.cancel = context.WithCancelCause(ctx)
	return httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{WroteRequest: f.wrote}), f
}

// upload returns a body that cancels the request half-way through.
func (f *flight) upload(body io.Reader, length int64) io.Reader {
	return io.MultiReader(io.LimitReader(body, length/2), canceller{f})
}

type canceller struct{ *flight }

func (c canceller) Read([]byte) (int, error) {
	c.cancel(errPlanned)
	return 0, errPlanned
}

// minCancelAfter lets the transport flush the request's last bytes, which it does
// just after reporting them written.
const minCancelAfter = time.Millisecond

func (f *flight) wrote(info httptrace.WroteRequestInfo) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if info.Err != nil || f.landed {
		return
	}
	f.uploaded = time.Now()
	if f.delivery.CancelAt == canary.BeforeFirstToken {
		f.planned = time.AfterFunc(max(f.delivery.CancelAfter, minCancelAfter), func() { f.cancel(errPlanned) })
	}
}

// progress is called after each line of the reply. Reading goes on past the end
// marker, since text after it is evidence, but not for long.
func (f *flight) progress(r *reading) {
	if f.delivery.Stream && r.generated && f.firstToken == 0 {
		f.firstToken = max(time.Since(f.sentAt), time.Nanosecond)
		if f.began != nil {
			f.began()
		}
		if f.delivery.CancelAt == canary.MidStream && !r.ended {
			f.cancel(errPlanned)
		}
	}
	if r.ended {
		f.lastLine = time.Since(f.sentAt)
		if f.lingering == nil {
			f.lingering = time.AfterFunc(linger, func() { f.cancel(errLingered) })
		}
	}
}

func (f *flight) receipt(e ending) canary.Receipt {
	r := canary.Receipt{Status: e.status, Code: e.code, SentAt: f.sentAt, FirstToken: f.firstToken, Duration: f.lastLine}
	if r.Duration == 0 {
		r.Duration = time.Since(f.sentAt)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if !f.uploaded.IsZero() {
		r.Uploaded = min(f.uploaded.Sub(f.sentAt), r.Duration)
	}
	return r
}

// land releases the timers, and ends an upload that is still going.
func (f *flight) land() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.landed = true
	for _, timer := range [...]*time.Timer{f.planned, f.lingering} {
		if timer != nil {
			timer.Stop()
		}
	}
	f.cancel(nil)
}
