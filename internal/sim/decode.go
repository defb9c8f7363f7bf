package sim

import (
	"context"
	"time"

	"crosstalk/internal/base/wait"
)

// timeSlice is how many tokens a sequence may generate before it must give way,
// once, to requests that are waiting for decode pages.
const timeSlice = 48

// decode generates req's reply. The model plans a whole reply from what its
// block table shows, and plans again when the table comes to show something else.
func (b *backend) decode(ctx context.Context, req *request, seq *sequence, out *reply) {
	m := model{cfg: b.cfg, rng: req.rng}
	var (
		plan []step
		seen *blockTable
		owed time.Duration
	)
	for {
		table, v := b.look(seq, seen)
		switch {
		case seen == nil:
			plan = b.misstart(m, req, seq, m.misbehave(req, v, m.respond(v, req.grammar)))
			out.odds = m.odds(req, seq, v, plan)
		case v != nil && len(plan) > 0 && m.derails(v):
			plan = steps(plan[0].channel, m.derail(v))
		}
		seen = table
		if len(plan) == 0 || out.generated == req.allowance {
			break
		}
		if !wait.Sleep(ctx, owed.Truncate(time.Millisecond)) || !b.advance(ctx, seq, plan[0].token) {
			return
		}
		owed = owed%time.Millisecond + timeFor(1, b.cfg.DecodeRate)
		emit(out, plan[0], req.grammar.tool)
		if plan = plan[1:]; b.breaksLoop(req, seq.output) {
			out.finish = looped
			return
		}
	}

	out.finish = stopped
	if len(plan) > 0 {
		out.finish = outOfTokens
	} else if out.called {
		out.finish = calledTool
	}
	// The slot is this sequence's alone until it retires.
	if end := min(len(seq.slot.output), req.allowance); req.faults.has(DirtyBuffer) && end > len(seq.output) {
		out.add(piece{content, spell(seq.slot.output[len(seq.output):end]...)})
	}
}

func emit(out *reply, s step, tool string) {
	if s.channel == toolArguments && out.generated == out.thinking {
		out.add(piece{toolName, tool})
	}
	out.generated++
	if s.channel == reasoning {
		out.thinking++
	}
	out.add(piece{s.channel, spell(s.token)})
}

// look returns the block table in seq's row and, unless that is the one already
// seen, what it shows.
func (b *backend) look(seq *sequence, seen *blockTable) (*blockTable, *view) {
	b.mu.Lock()
	defer b.mu.Unlock()
	table := b.batch.tables[seq.row]
	if table == seen {
		return table, nil
	}
	return table, table.read(seq.stamps)
}

// advance appends a token to seq's pages, and reports false if the request was
// cancelled while it waited for room.
func (b *backend) advance(ctx context.Context, seq *sequence, t token) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.stirOthers()

	need := b.cfg.pagesFor(seq.length + len(seq.output) + 1)
	full := b.decodePool.available() < need-len(seq.pages)
	mustYield := len(b.decodePool.queue) > 0 && len(seq.output) >= timeSlice && !seq.preempted
	if (full || mustYield) && !b.preempt(ctx, seq, need) {
		return false
	}
	seq.pages = b.decodePool.take(seq.pages, need-len(seq.pages))
	seq.output = append(seq.output, t)
	seq.store(len(seq.output) - 1)
	return true
}

// store writes the ith generated token to its cell.
func (s *sequence) store(i int) {
	size := len(s.pages[0].cells)
	pg, cell := s.pages[(s.length+i)/size], (s.length+i)%size
	pg.cells[cell] = s.output[i]
	if cell == 0 {
		pg.stamp = 0
	}
}

// preempt gives up seq's pages, waits for need new ones, and recomputes them.
func (b *backend) preempt(ctx context.Context, seq *sequence, need int) bool {
	old := b.batch.tables[seq.row]
	b.batch.leave(seq)
	b.decodePool.release(seq.pages)
	seq.pages, seq.preempted = nil, true
	b.wakeWaiters()
	if !b.await(ctx, b.decodePool, seq, need) {
		return false
	}
	seq.pages = b.decodePool.take(nil, need)
	if seq.faults.has(StaleResume) {
		// The old table is still there, so the sequence is taken to be whole.
		b.batch.join(seq, &blockTable{old.pages, old.length})
		return true
	}
	for i := range seq.stamps {
		seq.fill(seq.pages[i], i)
	}
	for i := range seq.output {
		seq.store(i)
	}
	b.batch.join(seq, &blockTable{seq.pages, seq.length})
	return true
}
