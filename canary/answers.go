package canary

import (
	"math"
	"math/bits"
)

// Tally counts marked answers.
type Tally struct {
	Right int `json:"right,omitempty"`
	Wrong int `json:"wrong,omitempty"`
}

// Total is the number of answers counted.
func (t Tally) Total() int { return t.Right + t.Wrong }

func (t Tally) plus(u Tally) Tally { return Tally{t.Right + u.Right, t.Wrong + u.Wrong} }

func (t *Tally) add(wrong bool) {
	if wrong {
		t.Wrong++
	} else {
		t.Right++
	}
}

// leastFumbleRate is granted to every model, however good its record.
const leastFumbleRate = 0.05

// fumbleRate is how often a healthy model with this tally is assumed to answer
// wrongly. It errs high, and stops at a half so that a broken past cannot excuse
// a broken present.
func (t Tally) fumbleRate() float64 {
	wrong := float64(t.Wrong)
	return min(0.5, max(leastFumbleRate, (wrong+math.Sqrt(wrong)/2)/float64(t.Total()+4)))
}

// likelyRate is the best guess at the same rate, with no benefit of the doubt.
func (t Tally) likelyRate() float64 { return min(0.5, (float64(t.Wrong)+0.5)/float64(t.Total()+1)) }

// Answers is a record of answers, with the latest kept apart so that they can
// be held against it.
type Answers struct {
	Record Tally `json:"record,omitzero"`
	// Recent has a bit for each of the last Count answers, newest lowest, set if wrong.
	Recent uint32 `json:"recent,omitempty"`
	Count  int    `json:"count,omitempty"`
}

const (
	recentAnswers = 32
	// recordSpan is the size at which a record is halved, so that it follows the model.
	recordSpan = 1000
	// leastRecord is the fewest answers that count as a record.
	leastRecord = 20
	// dropChance is the chance below which recent answers are not bad luck. It is
	// tested after every answer, tens of thousands of times a month.
	dropChance = 1e-9
)

// add notes an answer. The oldest recent one joins the record only if train is set.
func (a *Answers) add(wrong, train bool) {
	if a.Count == recentAnswers && train {
		a.Record.add(a.Recent>>(recentAnswers-1) == 1)
		if a.Record.Total() >= recordSpan {
			a.Record = Tally{a.Record.Right / 2, a.Record.Wrong / 2}
		}
	}
	a.Recent <<= 1
	if wrong {
		a.Recent |= 1
	}
	a.Count = min(a.Count+1, recentAnswers)
}

func (a *Answers) forgetRecent() { a.Recent, a.Count = 0, 0 }

// latest tallies the last n answers.
func (a Answers) latest(n int) Tally {
	wrong := bits.OnesCount64(uint64(a.Recent) & (1<<n - 1))
	return Tally{Right: n - wrong, Wrong: wrong}
}

// All tallies the record and the recent answers together.
func (a Answers) All() Tally { return a.Record.plus(a.latest(a.Count)) }

// dropped returns the latest answers, if they are too wrong to have come from a
// model with that record.
func (a Answers) dropped(record Tally) (Tally, bool) {
	if record.Total() < leastRecord {
		return Tally{}, false
	}
	for n := 1; n <= a.Count; n++ {
		if t := a.latest(n); t.Wrong > 0 && chanceOf(t, record.fumbleRate()) < dropChance {
			return t, true
		}
	}
	return Tally{}, false
}

// chanceOf is the chance of at least t.Wrong wrong answers in t.Total, when each
// is wrong with chance p.
func chanceOf(t Tally, p float64) float64 {
	n, sum := float64(t.Total()), 0.0
	for k := float64(t.Wrong); k <= n; k++ {
		sum += math.Exp(logFactorial(n) - logFactorial(k) - logFactorial(n-k) + k*math.Log(p) + (n-k)*math.Log1p(-p))
	}
	return sum
}

func logFactorial(n float64) float64 {
	v, _ := math.Lgamma(n + 1)
	return v
}

// logOdds is how much better t fits being wrong with chance faulty than with
// chance healthy. By Wald's inequality a healthy model ever reaches x with a
// chance of at most e^-x, however often one looks.
func logOdds(t Tally, healthy, faulty float64) float64 {
	return float64(t.Wrong)*math.Log(faulty/healthy) + float64(t.Right)*math.Log((1-faulty)/(1-healthy))
}

// chanceOfSplit is the chance that t would hold at least this many of the wrong
// answers in t and other, if both came from one model (Fisher's exact test). It
// needs no assumed fumble rate.
func chanceOfSplit(t, other Tally) float64 {
	logChoose := func(n, k int) float64 {
		return logFactorial(float64(n)) - logFactorial(float64(k)) - logFactorial(float64(n-k))
	}
	all, sum := t.plus(other), 0.0
	for k := t.Wrong; k <= min(all.Wrong, t.Total()); k++ {
		sum += math.Exp(logChoose(t.Total(), k) + logChoose(other.Total(), all.Wrong-k) - logChoose(all.Total(), all.Wrong))
	}
	return sum
}
