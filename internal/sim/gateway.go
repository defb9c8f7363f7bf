package sim

import (
	"context"
	"math/rand/v2"
	"time"
)

const (
	// A gateway's connection to its engine is closed after this many requests,
	// or this long idle.
	connectionUses = 16
	connectionIdle = 5 * time.Second
)

// A gateway is the proxy between clients and one engine. When healthy it keeps
// nothing from one request to the next that could carry text.
type gateway struct {
	idle      []*connection
	arguments string // The accumulator that SharedParser shares.
	replies   []cachedReply
	memory    []remembered
	names     map[string]string // By placeholder, under NameTable.
	calls     map[string]*call  // By the caller's id, under CallerID.
}

type connection struct {
	uses   int
	since  time.Time
	unread *pendingReply
}

// A pendingReply may be read once done is closed.
type pendingReply struct {
	*reply
	done chan struct{}
}

func newPendingReply() *pendingReply { return &pendingReply{newReply(), make(chan struct{})} }

// serve answers an admitted request through the gateway's layers.
func (b *backend) serve(ctx context.Context, req *request, out *reply) {
	if b.guard(req, out) {
		return
	}
	if signature, fault := b.cacheKey(req); fault != "" {
		if hit := b.nearestReply(signature); hit != nil {
			if fault != ReplyCache {
				req.struck = fault
			}
			out.replay(hit)
			return
		}
		defer b.cacheReply(signature, out)
	}
	if req.stream && req.grammar.tool != "" {
		parser := &callParser{b: b, shared: req.faults.has(SharedParser), out: out}
		defer parser.flush()
		out = out.upstream(parser.add)
	}
	if len(req.names) > 0 {
		restorer := &nameRestorer{b: b, req: req, out: out}
		defer restorer.flush()
		out = out.upstream(restorer.add)
	}
	switch {
	case req.faults.has(ConnectionDesync):
		b.relayCarelessly(ctx, req, out)
	case req.faults.has(CallerID) && req.callerID != "":
		b.relayByCallerID(ctx, req, out)
	default:
		b.generate(ctx, req, out)
	}
}

// relayCarelessly pools its connection the moment the client leaves, where a
// sound gateway closes it. The engine hears of no cancel, and the rest of its
// reply waits on the connection for the next request, as will that request's own.
func (b *backend) relayCarelessly(ctx context.Context, req *request, out *reply) {
	conn := b.takeConnection()
	earlier, own := conn.unread, newPendingReply()
	pooled := func(unread *pendingReply) {
		b.mu.Lock()
		defer b.mu.Unlock()
		conn.unread, conn.since = unread, time.Now()
		if conn.uses++; conn.uses < connectionUses && b.faults.has(ConnectionDesync) {
			b.gateway.idle = append(b.gateway.idle, conn)
		}
	}
	stop := context.AfterFunc(ctx, func() { pooled(own) })
	b.generate(context.WithoutCancel(ctx), req, own.upstream(func(p piece) {
		if earlier == nil && ctx.Err() == nil {
			*out.totals = *own.totals
			out.add(p)
		} else {
			own.add(p)
		}
	}))
	close(own.done)

	switch {
	case !stop():
	case earlier == nil:
		*out.totals = *own.totals
		pooled(nil)
	default:
		<-earlier.done
		out.replay(earlier.reply)
		pooled(own)
	}
}

func (b *backend) takeConnection() *connection {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.rng.Float64() < b.cfg.Background {
		b.gateway.serveOther(b.rng)
	}
	idle := b.gateway.idle
	if last := len(idle) - 1; last >= 0 && time.Since(idle[last].since) < connectionIdle {
		b.gateway.idle = idle[:last]
		return idle[last]
	}
	b.gateway.idle = nil
	return &connection{}
}

// serveOther lets other customers use the idle connections. Where one is out of
// step they get its unread reply, and leave their own.
func (g *gateway) serveOther(rng *rand.Rand) {
	for _, conn := range g.idle {
		if conn.unread != nil {
			conn.unread = newPendingReply()
			*conn.unread.totals = totals{prompt: shortestOther + rng.IntN(chunkTokens), generated: 32, finish: stopped}
			conn.unread.add(piece{content, spell(excerpt(rng, 32)...)})
			close(conn.unread.done)
		}
	}
}
