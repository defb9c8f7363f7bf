package sim

// A view is all that the model can see: the cells that a block table leads to.
// Cells that were never written draw no attention and are left out.
type view struct {
	tokens []token
	// strays are the stretches of tokens, as from and to, whose pages were
	// computed for some other context. strayShare is their share of the table.
	strays     [][2]int
	strayShare float64
	poisoned   bool
}

// read gathers the table's cells for a sequence whose context has those stamps.
func (t *blockTable) read(stamps []uint64) *view {
	v := &view{tokens: make([]token, 0, t.length)}
	left := t.length
	for i, pg := range t.pages {
		if left == 0 {
			break
		}
		cells := pg.cells[:min(left, len(pg.cells))]
		left -= len(cells)
		from := len(v.tokens)
		for _, cell := range cells {
			if cell != 0 {
				v.tokens = append(v.tokens, cell)
			}
		}
		if i >= len(stamps) || pg.stamp != stamps[i] {
			v.strays = append(v.strays, [2]int{from, len(v.tokens)})
			v.strayShare += float64(len(cells)) / float64(t.length)
			v.poisoned = v.poisoned || pg.stamp == poisonStamp
		}
	}
	return v
}

func (v *view) coherent() bool { return len(v.strays) == 0 }

// ending returns the tokens after the last stray, of which there must be one.
func (v *view) ending() []token { return v.tokens[v.strays[len(v.strays)-1][1]:] }

// agreed returns the tokens outside the strays.
func (v *view) agreed() []token { return without(v.tokens, v.strays) }

// without leaves out stretches of tokens, given in order as from and to.
func without(tokens []token, stretches [][2]int) []token {
	if len(stretches) == 0 {
		return tokens
	}
	kept := make([]token, 0, len(tokens))
	from := 0
	for _, stretch := range stretches {
		kept = append(kept, tokens[from:stretch[0]]...)
		from = stretch[1]
	}
	return append(kept, tokens[from:]...)
}
