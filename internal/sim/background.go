package sim

import (
	"math"
	"slices"
)

const (
	// Other customers' prompts run from shortestOther tokens to half the corpus,
	// evenly on a log scale.
	shortestOther = 64
	// residentOthers is how many of them stay in the batch beside a caller.
	residentOthers = 4
	// stirSteps is the mean number of decode steps between their comings and goings.
	stirSteps = 16
)

// background is other customers' traffic. It runs through the same pools,
// slots and batch as any request, but takes no time and has no model.
type background struct {
	due     int // Tokens that have yet to pass.
	running []*sequence
}

// serveOthers passes the traffic that came since the last caller, and notes how
// much is due for this one. A caller follows another directly as often as its
// share of the traffic says.
func (b *backend) serveOthers(callerTokens int) {
	share := b.cfg.Background
	if share == 0 {
		return
	}
	if b.rng.Float64() < share {
		b.finishOthers(0)
		// Once the pool is full of it, more would only overwrite the like.
		for b.background.due > 0 {
			if !b.startOther(b.background.due) {
				b.background.due = 0
			}
		}
		b.finishOthers(residentOthers)
	}
	b.background.due += int(float64(callerTokens) * share / (1 - share))
}

// stirOthers now and then replaces one of the others in the batch.
func (b *backend) stirOthers() {
	if n := len(b.background.running); n > 0 && b.rng.IntN(stirSteps) == 0 {
		b.finishOthers(n - 1)
		b.startOther(chunkTokens)
	}
}

// startOther seats a request of at most limit tokens, if there is room.
func (b *backend) startOther(limit int) bool {
	longest := max(min(corpusTokens/2, b.cfg.Window/8), shortestOther)
	n := int(shortestOther * math.Pow(float64(longest)/shortestOther, b.rng.Float64()))
	n = min(n, max(limit, shortestOther))
	pages := b.cfg.pagesFor(n)
	if !b.prefillPool.hasRoom(pages) || !b.decodePool.hasRoom(pages) {
		return false
	}
	seq := &sequence{
		faults: b.faults,
		tokens: excerpt(b.rng, n),
		stamps: make([]uint64, pages),
		length: n,
		pool:   b.prefillPool,
		output: excerpt(b.rng, 8<<b.rng.IntN(6)),
	}
	for i := range seq.stamps {
		seq.stamps[i] = b.rng.Uint64()
	}
	seq.claim()
	seq.compute(pages)
	seq.pages = b.decodePool.take(nil, pages)
	b.transfer(seq)
	b.background.running = append(b.background.running, seq)
	b.background.due -= n
	return true
}

// finishOthers ends others' requests in random order until keep are left, and
// reports whether it ended any.
func (b *backend) finishOthers(keep int) bool {
	bg := &b.background
	if len(bg.running) <= keep {
		return false
	}
	for len(bg.running) > keep {
		i := b.rng.IntN(len(bg.running))
		b.release(bg.running[i])
		bg.running = slices.Delete(bg.running, i, i+1)
	}
	b.wakeWaiters()
	return true
}
