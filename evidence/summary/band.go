package summary

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"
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
