package sim

import (
	"context"
	"sync/atomic"
)

// A call is a request under way that is known by its caller's id.
type call struct {
	namesake atomic.Pointer[call] // Another with the same id, once the two overlap.
	diverted *pendingReply        // What was generated from then on.
}

// relayByCallerID routes output by an id that the caller chose. From the moment
// that two requests have the same, each gets what is generated for the other.
func (b *backend) relayByCallerID(ctx context.Context, req *request, out *reply) {
	own := &call{diverted: newPendingReply()}
	b.openCall(req.callerID, own)
	b.generate(ctx, req, out.upstream(func(p piece) {
		if own.namesake.Load() == nil {
			out.add(p)
		} else {
			own.diverted.add(p)
		}
	}))
	b.closeCall(req.callerID, own)
	close(own.diverted.done)

	other := own.namesake.Load()
	if other == nil {
		return
	}
	req.struck = CallerID
	select {
	case <-other.diverted.done:
		for _, p := range other.diverted.pieces {
			out.add(p)
		}
	case <-ctx.Done():
	}
}

func (b *backend) openCall(id string, c *call) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if other := b.gateway.calls[id]; other != nil {
		other.namesake.Store(c)
		c.namesake.Store(other)
		delete(b.gateway.calls, id)
		return
	}
	if b.gateway.calls == nil {
		b.gateway.calls = map[string]*call{}
	}
	b.gateway.calls[id] = c
}

func (b *backend) closeCall(id string, c *call) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.gateway.calls[id] == c {
		delete(b.gateway.calls, id)
	}
}
