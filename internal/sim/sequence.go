package sim

import (
	"context"
	"slices"
)

// A sequence is one request's state in the engine.
type sequence struct {
	faults  faultSet
	tokens  []token  // What prefill computes.
	stamps  []uint64 // The stamp of each page of tokens.
	length  int      // Tokens that decode expects; more than len(tokens) for a stand-in.
	grammar grammar
	stale   []token // Under MiddlePages, what takes the place of some of its pages.
	salt    uint64  // Keeps tenants apart in the prefix cache.

	pool   *pool   // The prefill pool it arrived under.
	source []*page // Its pages there.
	leased bool    // It still holds source.
	cached int     // How many of them needed no computing.
	long   bool    // The rest make a long prefill.

	pages     []*page // Its pages in the decode pool.
	slot      *slot
	row       int
	output    []token
	preempted bool
}

var standInTokens = tokenize(".")

func (b *backend) newSequence(req *request) *sequence {
	seq := &sequence{faults: req.faults, tokens: req.prompt, length: req.reserved, grammar: req.grammar}
	if req.standIn {
		seq.tokens = standInTokens
	}
	if !req.faults.has(SharedPrefix) {
		seq.salt = hashTokens(mix(1, uint64(req.tenant)+2), tokenize(req.salt))
	}
	if req.uncached {
		seq.salt = req.rng.Uint64()
	}
	stamp := uint64(1)
	seq.stamps = make([]uint64, 0, b.cfg.pagesFor(len(seq.tokens)))
	for cells := range slices.Chunk(seq.tokens, b.cfg.PageTokens) {
		stamp = hashTokens(stamp, cells)
		seq.stamps = append(seq.stamps, stamp)
	}
	return seq
}

// context hashes the whole prompt.
func (s *sequence) context() uint64 { return s.stamps[len(s.stamps)-1] }

// key names the sequence's ith page in the prefix cache.
func (s *sequence) key(i int) uint64 { return mix(s.stamps[i], s.salt) | 1 }

// fill computes the ith page of the prompt into pg.
func (s *sequence) fill(pg *page, i int) {
	pg.write(s.tokens[i*len(pg.cells):], s.stamps[i])
}

// generate takes an admitted request through prefill and decode.
func (b *backend) generate(ctx context.Context, req *request, out *reply) {
	seq := b.newSequence(b.throughBatchCache(req))
	b.enter(req, seq)
	defer b.retire(seq)
	defer func() {
		if out.finish == cancelled && req.faults.has(EmptyAfterCancel) {
			b.noteCancel()
		}
	}()
	req.besidePrefill = req.faults.has(Nonsense) && b.besideLongPrefill()
	if !b.prefill(ctx, seq) || !b.handOver(ctx, seq) {
		return
	}
	b.cacheBatch(seq)
	out.prompt, out.cached = len(req.prompt), seq.cached*b.cfg.PageTokens
	if req.faults.has(WrongUsage) {
		out.prompt = (out.prompt-1)%chunkTokens + 1
		out.cached = min(out.cached, out.prompt-1)
	}
	switch {
	case b.filters(req):
		out.finish = filtered
	case b.empties(req):
		out.finish = stopped
	default:
		b.decode(ctx, req, seq, out)
	}
}

// enter counts seq as in flight until it retires.
func (b *backend) enter(req *request, seq *sequence) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.inFlight = append(b.inFlight, seq)
	if req.faults.has(BatchCache) && req.batched && req.struck == "" {
		b.batchCache.join(seq)
	}
	if _, n := middlePages(seq, b.cfg); n > 0 && req.earlier != nil && req.strikes(MiddlePages, 1) {
		seq.stale = req.earlier
	}
}

// retire gives back whatever seq still holds.
func (b *backend) retire(seq *sequence) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.inFlight = slices.DeleteFunc(b.inFlight, func(s *sequence) bool { return s == seq })
	b.batchCache.forget(seq)
	b.release(seq)
	b.wakeWaiters()
}

func (b *backend) release(seq *sequence) {
	seq.endLease()
	b.batch.leave(seq)
	b.batch.vacate(seq)
	b.decodePool.release(seq.pages)
	seq.pages = nil
}

func (s *sequence) endLease() {
	if s.leased {
		s.leased = false
		s.pool.release(s.source)
	}
}
