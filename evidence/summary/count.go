package summary

import (
	"crosstalk/canary"
	"crosstalk/evidence/ledger"
)

// sighted reports whether a round or a probe with that verdict could have seen a leak.
func sighted(verdict string) bool {
	v := canary.Verdict(verdict)
	return v == canary.Pass || v == canary.Suspect || v == canary.Leak
}

// judgedRound is a round, and what its probes show of it.
type judgedRound struct {
	*ledger.Round
	fumbled bool
	clean   int
}

// sighted reports whether the round could have seen a leak.
func (r judgedRound) sighted() bool {
	return canary.RoundState(r.State) == canary.Completed && (sighted(r.Verdict) || r.fumbled)
}

func (n *Rounds) count(r judgedRound) {
	if n.Total++; r.fumbled {
		n.Fumbled++
	}
	switch canary.RoundState(r.State) {
	case canary.Completed:
		if n.Completed++; r.sighted() {
			n.Sighted++
		}
	case canary.Skipped:
		n.Skipped++
	case canary.Missed:
		n.Missed++
	default:
		n.Failed++
	}
}

// Plus returns the sum.
func (n Rounds) Plus(m Rounds) Rounds {
	return Rounds{n.Total + m.Total, n.Completed + m.Completed, n.Failed + m.Failed, n.Skipped + m.Skipped, n.Missed + m.Missed, n.Sighted + m.Sighted, n.Fumbled + m.Fumbled}
}

func (p *Probes) count(verdict string) {
	p.Total++
	switch canary.Verdict(verdict) {
	case canary.Pass:
		p.Pass++
	case canary.Leak:
		p.Leak++
	case canary.Suspect:
		p.Suspect++
	case "":
		p.Unjudged++
	default:
		p.Blind++
	}
}

// Plus returns the sum.
func (p Probes) Plus(q Probes) Probes {
	return Probes{p.Total + q.Total, p.Pass + q.Pass, p.Leak + q.Leak, p.Suspect + q.Suspect, p.Blind + q.Blind, p.Unjudged + q.Unjudged}
}

func (c *Controls) count(p *ledger.Probe) {
	c.Total++
	if p.Caught {
		c.Caught++
	} else if canary.Status(p.Status) == canary.Answered {
		c.Missed++
	}
}

func (t *Totals) add(u Totals) {
	t.Scheduled, t.Other, t.Probes = t.Scheduled.Plus(u.Scheduled), t.Other.Plus(u.Other), t.Probes.Plus(u.Probes)
	t.Unrecorded += u.Unrecorded
	t.Controls = Controls{t.Controls.Total + u.Controls.Total, t.Controls.Caught + u.Controls.Caught, t.Controls.Missed + u.Controls.Missed}
	for kind, n := range u.Findings {
		t.Findings[kind] += n
	}
}

// at returns the value under key, adding a zero one if there is none.
func at[K comparable, V any](m map[K]*V, key K) *V {
	v := m[key]
	if v == nil {
		v = new(V)
		m[key] = v
	}
	return v
}
