package canary

import (
	"fmt"
	"math"
	"math/bits"
)

// Tally counts marked answers.
type Tally struct {
	Right int `json:"right,omitempty"`
	Wrong int `json:"wrong,omitempty"`
	// Astray is how many of the wrong ones were no attempt at the question.
	Astray int `json:"astray,omitempty"`
}

// Total is the number of answers counted.
func (t Tally) Total() int { return t.Right + t.Wrong }

func (t Tally) plus(u Tally) Tally {
	return Tally{t.Right + u.Right, t.Wrong + u.Wrong, t.Astray + u.Astray}
}

func (t Tally) halved() Tally { return Tally{t.Right / 2, t.Wrong / 2, t.Astray / 2} }

func (t *Tally) add(wrong bool) {
	if wrong {
		t.Wrong++
	} else {
		t.Right++
	}
}

// count adds an answer by its mark, if it has one.
func (t *Tally) count(m Mark) {
	if m != "" {
		t.add(m.wrong())
	}
	if m == Astray {
		t.Astray++
	}
}

// strays returns t with only the astray answers as wrong.
func (t Tally) strays() Tally { return Tally{Right: t.Total() - t.Astray, Wrong: t.Astray} }

func (t Tally) wrongOf() string { return fmt.Sprintf("%d of %d times", t.Wrong, t.Total()) }

// Every model is allowed these shares of answers, however good its record.
const (
	leastFumbleRate = 0.05
	leastAstrayRate = 0.002
)

// fumbleRate is how often a healthy model with this tally is allowed to answer
// wrongly. It errs high, and stops at a half so that a broken past cannot excuse
// a broken present.
func (t Tally) fumbleRate() float64 {
	wrong := float64(t.Wrong)
	return min(0.5, max(leastFumbleRate, (wrong+math.Sqrt(wrong)/2)/float64(t.Total()+4)))
}

// astrayRate is how often it is allowed to go astray. A short record earns it the
// benefit of the doubt.
func (t Tally) astrayRate() float64 {
	astray := float64(t.Astray)
	return min(0.25, max(leastAstrayRate, (astray+math.Sqrt(astray)+0.25)/float64(t.Total()+4)))
}

// likelyRate is the best guess at the fumble rate, with no benefit of the doubt.
func (t Tally) likelyRate() float64 { return min(0.5, (float64(t.Wrong)+0.5)/float64(t.Total()+1)) }

// Answers is a record of answers, with the latest kept apart so that a fault is
// seen before it can enter the record.
type Answers struct {
	Record Tally `json:"record,omitzero"`
	// Recent has a bit for each of the last Count answers, newest lowest, set if
	// wrong. RecentAstray has those that were astray.
	Recent       uint32 `json:"recent,omitempty"`
	RecentAstray uint32 `json:"recent_astray,omitempty"`
	Count        int    `json:"count,omitempty"`

	// Wrongs and Strays weigh the answers toward a page, and Rare toward a warning.
	Wrongs Weight `json:"wrongs,omitzero"`
	Strays Weight `json:"strays,omitzero"`
	Rare   Weight `json:"rare,omitzero"`
}

const (
	recentAnswers = 32
	// recordSpan is the size at which a record is halved, so that it follows the model.
	recordSpan = 1000
	// leastRecord is the fewest answers that count as a record.
	leastRecord = 20
	// doubtOdds is the weight from which answers stop entering the record.
	doubtOdds = 7
)

// add notes an answer. The oldest recent one joins the record only if train is
// set, and nothing weighs against the answers.
func (a *Answers) add(m Mark, train bool) {
	if a.Count == recentAnswers && train && max(a.Wrongs.LogOdds, a.Strays.LogOdds) < doubtOdds {
		const oldest = recentAnswers - 1
		a.Record.add(a.Recent>>oldest == 1)
		if a.Record.Astray += int(a.RecentAstray >> oldest); a.Record.Total() >= recordSpan {
			a.Record = a.Record.halved()
		}
	}
	a.Recent, a.RecentAstray = a.Recent<<1, a.RecentAstray<<1
	if m.wrong() {
		a.Recent |= 1
	}
	if m == Astray {
		a.RecentAstray |= 1
	}
	a.Count = min(a.Count+1, recentAnswers)
}

// forgetFailures drops what a confirmed fault left among the recent answers.
func (a *Answers) forgetFailures() {
	*a = Answers{Record: a.Record, Count: a.Count - bits.OnesCount32(a.Recent)}
}

// All tallies the record and the recent answers together.
func (a Answers) All() Tally {
	wrong := bits.OnesCount32(a.Recent)
	return a.Record.plus(Tally{Right: a.Count - wrong, Wrong: wrong, Astray: bits.OnesCount32(a.RecentAstray)})
}

// settled is the record, or all there is while that is too short.
func (a Answers) settled() Tally {
	if a.Record.Total() < leastRecord {
		return a.All()
	}
	return a.Record
}
