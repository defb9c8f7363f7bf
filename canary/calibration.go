package canary

import (
	"cmp"
	"math"
	"slices"
)

// Calibration converts between a prompt's bytes and the target's own tokens. It
// learns from the usage of correct replies.
type Calibration struct {
	// Samples holds the latest few of each doubling of size.
	Samples []Sample `json:"samples,omitempty"`
	// Strikes counts short prompts in a row that came out longer than the samples
	// say, or, below zero, shorter.
	Strikes int `json:"strikes,omitempty"`
}

// Sample is one prompt's size in bytes, and in the tokens reported for it.
type Sample [2]int

const (
	guessedBytesPerToken = 4.5
	guessedError         = 0.3
	leastError           = 0.003
	samplesPerDoubling   = 2
	// strikesToRelearn short prompts that all disagree mean a new tokenizer or
	// chat template: prompts that short are not truncated.
	strikesToRelearn = 3
	// strikeShare is tighter than what makes a finding, or the shortest prompts
	// would be learnt from a new tokenizer and the longest kept from the old.
	strikeShare = 0.08
)

// Tokens is the expected length of a prompt of that many bytes.
func (c Calibration) Tokens(bytes int) int {
	overhead, slope := c.fit()
	return int(math.Round(overhead + slope*float64(bytes)))
}

// Bytes is the size of a prompt expected to be that many tokens long.
func (c Calibration) Bytes(tokens int) int {
	overhead, slope := c.fit()
	// A template may add more than the shortest prompts hold; they still need text.
	return int(max(float64(tokens)-overhead, float64(tokens)/2) / slope)
}

// Error is the share by which Tokens may be off for a prompt of that length.
func (c Calibration) Error(tokens int) float64 {
	if !c.ready() {
		return guessedError
	}
	longest := c.Samples[len(c.Samples)-1][1]
	worst := leastError
	for _, s := range c.Samples {
		if s[1] >= longest/8 {
			worst = max(worst, 2*math.Abs(float64(c.Tokens(s[0])-s[1]))/float64(s[1]))
		}
	}
	if tokens > 40*longest {
		worst += 0.02 // The slope of short prompts says less about long ones.
	}
	return min(worst, guessedError)
}

// Disagrees reports whether reported is too far from what was sent to be noise.
func (c Calibration) Disagrees(bytes, reported int) bool {
	if !c.ready() {
		return false
	}
	expected := c.Tokens(bytes)
	tolerance := max(0.12, 3*c.Error(expected))*float64(expected) + 64
	return math.Abs(float64(reported-expected)) > tolerance
}

// Learn adds a correct reply's usage, unless it disagrees with what is known: a
// truncated prompt can be answered correctly too.
func (c *Calibration) Learn(bytes, reported int) {
	// No tokenizer lies outside these bounds; a constant or made-up count does.
	if reported < bytes/16 || reported > 2*bytes+4096 {
		return
	}
	expected := c.Tokens(bytes)
	off := reported - expected
	switch short := expected <= shortTokens/2; {
	case short && c.ready() && math.Abs(float64(off)) > strikeShare*float64(expected)+8:
		if c.Strikes*off < 0 {
			c.Strikes = 0
		}
		if c.Strikes += cmp.Compare(off, 0); max(c.Strikes, -c.Strikes) < strikesToRelearn {
			return
		}
		*c = Calibration{}
	case c.Disagrees(bytes, reported):
		return
	case short:
		c.Strikes = 0
	}
	alike := func(s Sample) bool { return math.Ilogb(float64(s[0])) == math.Ilogb(float64(bytes)) }
	c.Samples = slices.Clone(c.Samples)
	if first := slices.IndexFunc(c.Samples, alike); first >= 0 {
		if last := first + samplesPerDoubling - 1; last < len(c.Samples) && alike(c.Samples[last]) {
			c.Samples = slices.Delete(c.Samples, first, first+1)
		}
	}
	c.Samples = append(c.Samples, Sample{bytes, reported})
	slices.SortStableFunc(c.Samples, func(a, b Sample) int {
		return math.Ilogb(float64(a[0])) - math.Ilogb(float64(b[0]))
	})
}

// ready reports whether the samples lie far enough apart to give a slope.
func (c Calibration) ready() bool {
	if len(c.Samples) < 3 {
		return false
	}
	first, last := c.Samples[0], c.Samples[len(c.Samples)-1]
	return 2*last[0] >= 3*first[0] && last[1] > first[1]
}

// fit is a least-squares line through the samples, weighted so that the longest
// fix the slope and the shortest the template's overhead.
func (c Calibration) fit() (overhead, slope float64) {
	if !c.ready() {
		return 0, 1 / guessedBytesPerToken
	}
	var w, x, y, xx, xy float64
	for _, s := range c.Samples {
		bytes, tokens := float64(s[0]), float64(s[1])
		weight := 1 / bytes
		w, x, y = w+weight, x+weight*bytes, y+weight*tokens
		xx, xy = xx+weight*bytes*bytes, xy+weight*bytes*tokens
	}
	slope = max((w*xy-x*y)/(w*xx-x*x), 1.0/16)
	return (y - slope*x) / w, slope
}
