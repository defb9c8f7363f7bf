package sim

import "slices"

// The sizes in mlx-lm.
const (
	prefillBatch = 8
	batchEntries = 10
)

// A batchCache is the prompt cache of mlx-lm 0.31.0, which has no tenants. Prompts
// that are prefilled together are each entered under their own tokens, but with
// the last row's KV. An entry lasts until its own request ends.
type batchCache struct {
	prefilling [][]*sequence
	entries    []batchEntry
}

type batchEntry struct {
	owner *sequence
	kv    []token
}

// join adds seq to the batch that is in prefill, or starts one.
func (c *batchCache) join(seq *sequence) {
	if n := len(c.prefilling); n == 0 || len(c.prefilling[n-1]) == prefillBatch {
		c.prefilling = append(c.prefilling, nil)
	}
	last := &c.prefilling[len(c.prefilling)-1]
	*last = append(*last, seq)
}

func (c *batchCache) forget(seq *sequence) {
	c.entries = slices.DeleteFunc(c.entries, func(e batchEntry) bool { return e.owner == seq })
	for i, rows := range c.prefilling {
		c.prefilling[i] = slices.DeleteFunc(rows, func(s *sequence) bool { return s == seq })
	}
	c.prefilling = slices.DeleteFunc(c.prefilling, func(rows []*sequence) bool { return len(rows) == 0 })
}

// cacheBatch enters the prompts of seq's batch, if seq is the first to be prefilled.
func (b *backend) cacheBatch(seq *sequence) {
	b.mu.Lock()
	defer b.mu.Unlock()
	c := &b.batchCache
	i := slices.IndexFunc(c.prefilling, func(rows []*sequence) bool { return slices.Contains(rows, seq) })
	if i < 0 {
		return
	}
	rows := c.prefilling[i]
	for _, row := range rows {
		c.entries = append(c.entries, batchEntry{row, rows[len(rows)-1].tokens})
	}
	c.prefilling = slices.Delete(c.prefilling, i, i+1)
	c.entries = slices.Delete(c.entries, 0, max(0, len(c.entries)-batchEntries))
}

// throughBatchCache returns req, or the request that it amounts to when the cache
// holds another prompt's KV under its tokens.
func (b *backend) throughBatchCache(req *request) *request {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, e := range slices.Backward(b.batchCache.entries) {
		if slices.Equal(e.owner.tokens, req.prompt) && !slices.Equal(e.kv, req.prompt) && req.strikes(BatchCache, 1) {
			req.allowance = min(req.allowance, b.decodePool.tokens()-len(e.kv))
			mistaken := *req
			mistaken.prompt, mistaken.reserved, mistaken.uncached = e.kv, len(e.kv), true
			return &mistaken
		}
	}
	return req
}
