package canary

import "math"

// Weight is a sequential test that starts afresh whenever the evidence is back to
// nothing (Page's CUSUM). Answers within their allowance take it to x at most once
// in e^x.
type Weight struct {
	LogOdds float64 `json:"log_odds,omitempty"`
	// Seen tallies the answers since it last started, the failed ones as wrong.
	Seen Tally `json:"seen,omitzero"`
}

// add weighs one answer, and holds the weight to most.
func (w *Weight) add(failed bool, healthy, faulty, most float64) {
	var one Tally
	one.add(failed)
	w.LogOdds, w.Seen = min(most, w.LogOdds+logOdds(one, healthy, faulty)), w.Seen.plus(one)
	if w.LogOdds <= 0 {
		*w = Weight{}
	}
}

// logOdds is how much better t fits being wrong with chance faulty than with
// chance healthy. By Wald's inequality a healthy model ever reaches x with a
// chance of at most e^-x, however often one looks.
func logOdds(t Tally, healthy, faulty float64) float64 {
	return float64(t.Wrong)*math.Log(faulty/healthy) + float64(t.Right)*math.Log((1-faulty)/(1-healthy))
}

// logOddsOfAny is logOdds for a fault that strikes nearly always, often or now and
// then. The shares add up to one, so the same bound holds.
func logOddsOfAny(t Tally, healthy float64) float64 {
	odds := 0.0
	for _, fault := range []struct{ rate, share float64 }{{0.9, 0.5}, {0.35, 0.3}, {0.1, 0.2}} {
		if fault.rate > healthy {
			odds += fault.share * math.Exp(logOdds(t, healthy, fault.rate))
		}
	}
	return math.Log(odds)
}

// chanceOf is the chance of at least t.Wrong wrong answers in t.Total, when each
// is wrong with chance p.
func chanceOf(t Tally, p float64) float64 {
	n, sum := t.Total(), 0.0
	for k := t.Wrong; k <= n; k++ {
		sum += math.Exp(logChoose(n, k) + float64(k)*math.Log(p) + float64(n-k)*math.Log1p(-p))
	}
	return sum
}

// chanceOfSplit is the chance that t would hold at least this many of the wrong
// answers in t and other, if both came from one model (Fisher's exact test). It
// needs no assumed fumble rate.
func chanceOfSplit(t, other Tally) float64 {
	all, sum := t.plus(other), 0.0
	for k := t.Wrong; k <= min(all.Wrong, t.Total()); k++ {
		sum += math.Exp(logChoose(t.Total(), k) + logChoose(other.Total(), all.Wrong-k) - logChoose(all.Total(), all.Wrong))
	}
	return sum
}

func logChoose(n, k int) float64 { return logFactorial(n) - logFactorial(k) - logFactorial(n-k) }

func logFactorial(n int) float64 {
	v, _ := math.Lgamma(float64(n + 1))
	return v
}
