package sim

import "slices"

// A blockTable says which pages a row attends to. It is replaced, never changed.
type blockTable struct {
	pages  []*page
	length int // In tokens.
}

// A slot is the per-request state that a worker reuses.
type slot struct {
	table  *blockTable
	output []token // The output buffer, as its last user left it.
}

// A batch is the sequences being decoded, as parallel arrays.
type batch struct {
	rows   []*sequence
	tables []*blockTable
	vacant []*slot
}

// seat gives seq the most recently vacated slot, and a row.
func (b *batch) seat(seq *sequence) {
	seq.slot = &slot{table: &blockTable{}}
	if last := len(b.vacant) - 1; last >= 0 {
		seq.slot, b.vacant = b.vacant[last], b.vacant[:last]
	}
	old := seq.slot.table
	table := &blockTable{seq.pages, seq.length}
	seq.slot.table = table
	if seq.faults.has(StaleSlot) && len(old.pages) > len(table.pages) {
		// The new entries overwrite the old, but the length is not reset.
		table = &blockTable{slices.Concat(table.pages, old.pages[len(table.pages):]), old.length}
	}
	b.join(seq, table)
}

func (b *batch) vacate(seq *sequence) {
	if seq.slot != nil {
		seq.slot.output = seq.output
		b.vacant = append(b.vacant, seq.slot)
		seq.slot = nil
	}
}

func (b *batch) join(seq *sequence, table *blockTable) {
	seq.row = len(b.rows)
	b.rows = append(b.rows, seq)
	b.tables = append(b.tables, table)
}

// leave moves the last row into seq's place, if seq has one.
func (b *batch) leave(seq *sequence) {
	if seq.row >= len(b.rows) || b.rows[seq.row] != seq {
		return
	}
	last := len(b.rows) - 1
	b.rows[seq.row] = b.rows[last]
	b.rows[last].row = seq.row
	if !seq.faults.has(MixedRows) {
		b.tables[seq.row] = b.tables[last]
	}
	b.rows = slices.Delete(b.rows, last, last+1)
	b.tables = slices.Delete(b.tables, last, last+1)
}
