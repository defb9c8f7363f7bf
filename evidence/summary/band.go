package summary

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"

	"crosstalk/canary"
)

// Band is the probes of one range of lengths that asked a question, went past the
// window, or leaked. A High of zero is the band past the window.
type Band struct {
	Low    int64  `json:"low"`
	High   int64  `json:"high"`
	Probes Probes `json:"probes"`
	// Bound is the upper 95% bound on the share of probes that leak, from the clean
	// and the leaking ones. WorstCase also counts every suspect one as a leak.
	Bound     float64 `json:"upper_bound"`
	WorstCase float64 `json:"upper_bound_with_suspect"`
}

func (b *Band) band() canary.Band { return canary.Band{Low: int(b.Low), High: int(b.High)} }

func (b *Band) String() string { return b.band().String() }

// OnlyWrong reports whether the band, inside the window, had answers and none was right.
func (b *Band) OnlyWrong() bool {
	return !b.band().Past() && b.Probes.Suspect > 0 && b.Probes.Pass+b.Probes.Leak == 0
}

// BandsUpTo returns t's bands, and empty ones for the lengths of that window that
// none of them touches. A window of zero is the one that the bands show.
func (t *Target) BandsUpTo(window int) []*Band {
	bands := slices.Clone(t.Bands)
	if window = cmp.Or(window, t.longestBand()); window == 0 {
		return bands
	}
	for _, want := range append(canary.Bands(window), canary.PastWindow(window)) {
		low, high := int64(want.Low), int64(want.High)
		probed := slices.ContainsFunc(t.Bands, func(b *Band) bool {
			return b.High == 0 && high == 0 || b.Low < high && low < b.High
		})
		if !probed {
			bands = append(bands, &Band{Low: low, High: high, Bound: 1, WorstCase: 1})
		}
	}
	slices.SortStableFunc(bands, func(a, b *Band) int { return cmp.Compare(a.Low, b.Low) })
	return bands
}

func (t *Target) longestBand() (tokens int) {
	for _, b := range t.Bands {
		tokens = max(tokens, int(b.Low), int(b.High))
	}
	return tokens
}

func boundBands(bands map[[2]int64]*Band) []*Band {
	for _, b := range bands {
		p := b.Probes
		b.Bound, b.WorstCase = UpperBound(p.Leak, p.Pass+p.Leak), UpperBound(p.Leak+p.Suspect, p.Sighted())
	}
	return slices.SortedFunc(maps.Values(bands), func(a, b *Band) int { return cmp.Or(cmp.Compare(a.Low, b.Low), cmp.Compare(a.High, b.High)) })
}

// UpperBound returns the one-sided 95% Clopper–Pearson bound on a rate, given k
// events in n independent trials: the rate at which k or fewer would come up one
// time in twenty. It is rounded up to three figures, and is 1 without trials.
func UpperBound(k, n int) float64 {
	if k >= n {
		return 1
	}
	low, high := float64(k)/float64(n), 1.0
	for range 80 {
		if mid := (low + high) / 2; atMost(k, n, mid) > 0.05 {
			low = mid
		} else {
			high = mid
		}
	}
	// The allowance keeps processors that differ in the last bits on one side.
	exponent := int(math.Floor(math.Log10(high))) - 2
	figures := int(math.Ceil(high/math.Pow10(exponent) - 1e-6))
	bound, _ := strconv.ParseFloat(strconv.Itoa(figures)+"e"+strconv.Itoa(exponent), 64)
	return min(bound, 1)
}

// atMost is the binomial probability of k or fewer in n, for a rate above k/n.
func atMost(k, n int, rate float64) float64 {
	logFactorial := func(x int) float64 {
		v, _ := math.Lgamma(float64(x) + 1)
		return v
	}
	term := math.Exp(logFactorial(n) - logFactorial(k) - logFactorial(n-k) + float64(k)*math.Log(rate) + float64(n-k)*math.Log1p(-rate))
	sum := term
	for i := k; i > 0 && term > sum*1e-17; i-- {
		term *= float64(i) / float64(n-i+1) * (1 - rate) / rate
		sum += term
	}
	return sum
}
