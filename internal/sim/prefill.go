package sim

import (
	"context"
	"time"

	"crosstalk/internal/base/wait"
)

// prefillOverhead is the time that any prefill takes before its first token.
const prefillOverhead = 4 * time.Millisecond

// prefill computes seq's prompt into the prefill pool, and reports false if the
// request was cancelled first.
func (b *backend) prefill(ctx context.Context, seq *sequence) bool {
	if !b.schedule(ctx, seq) {
		return false
	}
	work := timeFor(len(seq.tokens)-seq.cached*b.cfg.PageTokens, b.cfg.PrefillRate)
	overhead := prefillOverhead
	if work == 0 {
		overhead = 0
	}
	start := time.Now()
	finished := wait.Sleep(ctx, overhead+work)

	b.mu.Lock()
	defer b.mu.Unlock()
	if seq.long {
		b.longPrefills--
	}
	if finished {
		seq.compute(len(seq.source))
		return true
	}
	share := 0.0
	if worked := time.Since(start) - overhead; work > 0 {
		share = min(max(float64(worked)/float64(work), 0), 1)
	}
	b.abortPrefill(seq, share)
	return false
}

// schedule waits for prefill pages. Decode reserves its own at the same time if
// it has room, so that the transfer has somewhere to go.
func (b *backend) schedule(ctx context.Context, seq *sequence) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.serveOthers(seq.length)
	seq.pool = b.prefillPool
	if len(seq.stamps) > seq.pool.size {
		// The pool shrank after admission. The old worker sees the request out.
		seq.pool = newPool(len(seq.stamps), b.cfg.PageTokens)
	}
	if !b.await(ctx, seq.pool, seq, len(seq.stamps)) {
		return false
	}
	seq.claim()
	if seq.long = len(seq.tokens)-seq.cached*b.cfg.PageTokens >= longPrefillTokens; seq.long {
		b.longPrefills++
	}
	if n := b.cfg.pagesFor(seq.length); b.decodePool.hasRoom(n) {
		seq.pages = b.decodePool.take(nil, n)
	}
	return true
}

// claim takes s's prefill pages: those already cached, then those that the host
// tier can restore, then the rest. The last token is always computed afresh.
func (s *sequence) claim() {
	reusable := (len(s.tokens) - 1) / s.pool.pageTokens
	for s.cached < reusable {
		pg, ok := s.pool.hold(s.key(s.cached))
		if !ok {
			break
		}
		s.source = append(s.source, pg)
		s.cached++
	}
	s.source = s.pool.take(s.source, len(s.stamps)-s.cached)
	s.leased = true
	for ; s.cached < reusable && s.pool.tier.has(s.key(s.cached)); s.cached++ {
		if !s.faults.has(BadRestore) {
			s.fill(s.source[s.cached], s.cached)
		}
	}
}

// compute fills the first n pages, where they are not cached, and caches them.
func (s *sequence) compute(n int) {
	for i := s.cached; i < n; i++ {
		s.fill(s.source[i], i)
	}
	s.publish(n)
}

// publish caches the whole pages among the first n.
func (s *sequence) publish(n int) {
	for i := range min(n, len(s.tokens)/s.pool.pageTokens) {
		s.pool.publish(s.source[i], s.key(i))
	}
}

// abortPrefill keeps the share of the work that was done before a cancel.
func (b *backend) abortPrefill(seq *sequence, share float64) {
	seq.compute(seq.cached + int(share*float64(len(seq.source)-seq.cached)))
	if seq.faults.has(UnfilledBlocks) {
		seq.publish(len(seq.source))
	}
	if seq.faults.has(LateWrite) && seq.pages != nil {
		// Decode frees its pages without waiting to hear that the transfer is off.
		b.orphans = append(b.orphans, orphan{seq, seq.pages, time.Now().Add(orphanLife)})
	}
}
