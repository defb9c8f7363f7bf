package sim

import (
	"context"
	"slices"
	"time"
)

const (
	// chunkTokens is how much of a prompt is prefilled and sent at a time.
	chunkTokens = 2048
	// leaseTime is how long ExpiredLease lets prefill pages wait for decode.
	leaseTime = 20 * time.Millisecond
	// orphanLife is how long a cancelled request's transfer can stay in flight.
	orphanLife = time.Second
	// poisonDivisor places PoisonedPage's page at this fraction of the window.
	poisonDivisor = 16
	// sparedTokens at the end of a prompt are out of MiddlePages' reach.
	sparedTokens = 64
)

// An orphan is a transfer still in flight to pages that have been freed.
type orphan struct {
	seq     *sequence
	pages   []*page
	expires time.Time
}

// handOver moves a prefilled sequence to decode, waiting for pages if need be.
func (b *backend) handOver(ctx context.Context, seq *sequence) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if seq.pages == nil {
		if seq.faults.has(ExpiredLease) {
			lease := time.AfterFunc(leaseTime, func() {
				b.mu.Lock()
				defer b.mu.Unlock()
				seq.endLease()
				b.wakeWaiters()
			})
			defer lease.Stop()
		}
		n := b.cfg.pagesFor(seq.length)
		if !b.await(ctx, b.decodePool, seq, n) {
			return false
		}
		seq.pages = b.decodePool.take(nil, n)
	}
	b.transfer(seq)
	b.wakeWaiters()
	return true
}

// transfer copies seq's prefill pages to its decode pages, chunk by chunk, and
// seats it in the batch.
func (b *backend) transfer(seq *sequence) {
	size := b.cfg.PageTokens
	chunk := b.cfg.pagesFor(chunkTokens)
	for i, from := range seq.source {
		to := i
		if seq.faults.has(ChunkRace) && i < chunk && i+chunk < len(seq.source) {
			to += chunk // The second chunk's addresses replaced the first's before it was sent.
		}
		seq.pages[to].write(from.cells[:min(size, len(seq.tokens)-i*size)], from.stamp)
	}
	if seq.stale != nil {
		b.replaceMiddle(seq)
	}
	if at := b.cfg.Window / poisonDivisor; seq.faults.has(PoisonedPage) && at < len(seq.tokens) {
		seq.pages[at/size].stamp = poisonStamp
	}
	seq.endLease()
	b.landOrphans(seq)
	b.batch.seat(seq)
}

// middlePages returns the page at which seq's middle ends, and how many make a
// quarter of its prompt, or as many as the middle has. It starts after the first page.
func middlePages(seq *sequence, cfg *Config) (end, quarter int) {
	end = (len(seq.tokens) - sparedTokens) / cfg.PageTokens
	return end, min((len(seq.stamps)+2)/4, end-1)
}

// replaceMiddle puts another prompt's pages in a run of seq's.
func (b *backend) replaceMiddle(seq *sequence) {
	end, n := middlePages(seq, b.cfg)
	first := 1 + b.rng.IntN(end-n)
	for i, pg := range seq.pages[first : first+n] {
		for cell := range pg.cells {
			pg.cells[cell] = seq.stale[((first+i)*len(pg.cells)+cell)%len(seq.stale)]
		}
		pg.stamp = b.rng.Uint64()
	}
}

// landOrphans completes the transfers bound for pages that seq has just filled.
// The race is always lost: a real one is lost only now and then.
func (b *backend) landOrphans(seq *sequence) {
	b.orphans = slices.DeleteFunc(b.orphans, func(o orphan) bool {
		if time.Now().After(o.expires) {
			return true
		}
		if !slices.Contains(seq.pages, o.pages[0]) {
			return false
		}
		for i := range o.seq.stamps {
			o.seq.fill(o.pages[i], i)
		}
		return true
	})
}
