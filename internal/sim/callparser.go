package sim

import (
	"slices"
	"strings"
)

// deltaTokens is the size of a streamed piece of tool-call arguments.
const deltaTokens = 3

// A callParser gathers a streamed tool call one whole parameter at a time, and
// releases the arguments when the call ends.
type callParser struct {
	b         *backend
	shared    bool
	out       *reply
	parameter string
	arguments string
}

func (c *callParser) add(p piece) {
	if p.channel != toolArguments {
		c.out.add(p)
		return
	}
	if c.parameter += p.text; strings.HasSuffix(c.parameter, `",`) {
		c.gather(false)
	}
}

// gather moves the parameter to the accumulator, and at the end empties that.
func (c *callParser) gather(end bool) (arguments string) {
	accumulator := &c.arguments
	if c.shared {
		c.b.mu.Lock()
		defer c.b.mu.Unlock()
		accumulator = &c.b.gateway.arguments
		if c.b.rng.Float64() < c.b.cfg.Background/2 {
			// Another customer's call has ended meanwhile, and the next has begun.
			*accumulator = `{"note":"` + spell(excerpt(c.b.rng, 12)...) + `",`
		}
	}
	*accumulator += c.parameter
	c.parameter = ""
	if end {
		arguments, *accumulator = *accumulator, ""
	}
	return arguments
}

func (c *callParser) flush() {
	if !c.out.called {
		return
	}
	for delta := range slices.Chunk(tokenize(c.gather(true)), deltaTokens) {
		c.out.add(piece{toolArguments, spell(delta...)})
	}
}
