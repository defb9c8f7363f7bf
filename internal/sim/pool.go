package sim

import "slices"

// A page holds the KV cells of consecutive tokens. Nothing ever wipes one.
type page struct {
	cells []token
	// stamp hashes the prompt up to the end of this page, as it was when the
	// cells were computed. Real KV depends on all that precedes it in the same
	// way, which is why a page from another prompt does not fit in.
	stamp uint64

	refs         int
	key          uint64 // Its name in the prefix cache, or 0.
	older, newer *page  // Links among the cached pages that nobody holds.
}

// poisonStamp marks a page whose cells are not numbers.
const poisonStamp = ^uint64(0)

func (p *page) write(tokens []token, stamp uint64) {
	copy(p.cells, tokens)
	p.stamp = stamp
}

// A pool hands out pages, making each on first use. It prefers the most
// recently freed, then new ones, then the cached page that has been idle longest.
type pool struct {
	pageTokens int
	size, made int
	free       []*page

	cached map[uint64]*page
	idle   page // Head of a ring; idle.newer is the next to be evicted.
	idlers int
	tier   hostTier

	queue []*sequence // Those waiting for pages, first come first served.
}

func newPool(pages, pageTokens int) *pool {
	p := &pool{pageTokens: pageTokens, size: pages, cached: map[uint64]*page{}}
	p.idle.older, p.idle.newer = &p.idle, &p.idle
	p.tier.generation = tierPools * pages
	return p
}

func (p *pool) tokens() int { return p.size * p.pageTokens }

func (p *pool) available() int { return len(p.free) + p.size - p.made + p.idlers }

// hasRoom reports whether n pages can be taken without jumping the queue.
func (p *pool) hasRoom(n int) bool { return len(p.queue) == 0 && p.available() >= n }

// take appends n pages, which must be available, to pages.
func (p *pool) take(pages []*page, n int) []*page {
	pages = slices.Grow(pages, n)
	for range n {
		next := p.next()
		next.refs = 1
		pages = append(pages, next)
	}
	return pages
}

func (p *pool) next() *page {
	if last := len(p.free) - 1; last >= 0 {
		freed := p.free[last]
		p.free = p.free[:last]
		return freed
	}
	if p.made < p.size {
		p.made++
		return &page{cells: make([]token, p.pageTokens)}
	}
	oldest := p.idle.newer
	p.wake(oldest)
	delete(p.cached, oldest.key)
	p.tier.add(oldest.key)
	oldest.key = 0
	return oldest
}

// release lets go of pages, last first, so that a prompt's head is the first
// to be reused if it is free and the last to be evicted if it is cached.
func (p *pool) release(pages []*page) {
	for _, pg := range slices.Backward(pages) {
		pg.refs--
		switch {
		case pg.refs > 0:
		case pg.key == 0:
			p.free = append(p.free, pg)
		default:
			pg.older, pg.newer = p.idle.older, &p.idle
			pg.older.newer, p.idle.older = pg, pg
			p.idlers++
		}
	}
}

func (p *pool) wake(pg *page) {
	pg.older.newer, pg.newer.older = pg.newer, pg.older
	p.idlers--
}

// hold takes a share in the page cached under key, if there is one.
func (p *pool) hold(key uint64) (*page, bool) {
	pg, ok := p.cached[key]
	if !ok {
		return nil, false
	}
	if pg.refs == 0 {
		p.wake(pg)
	}
	pg.refs++
	return pg, true
}

// publish enters a held page in the prefix cache.
func (p *pool) publish(pg *page, key uint64) {
	if _, taken := p.cached[key]; !taken && pg.key == 0 {
		pg.key = key
		p.cached[key] = pg
	}
}

// tierPools is the least that the host tier remembers, in multiples of its pool.
const tierPools = 8

// hostTier is where evicted pages go. It keeps only their keys: a key that
// matches proves the cells equal to the asking prompt's, so those can stand in.
type hostTier struct {
	generation    int
	recent, older map[uint64]struct{}
}

func (t *hostTier) add(key uint64) {
	if t.recent == nil || len(t.recent) >= t.generation {
		t.older, t.recent = t.recent, map[uint64]struct{}{}
	}
	t.recent[key] = struct{}{}
}

func (t *hostTier) has(key uint64) bool {
	_, recent := t.recent[key]
	_, older := t.older[key]
	return recent || older
}
