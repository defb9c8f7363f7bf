package canary

import (
	"fmt"
	"slices"
	"time"
)

// Result is what one round saw.
type Result struct {
	Kind      RoundKind
	StartedAt time.Time
	Probes    []Probe
	Findings  []Finding
	// Troubles says, for each cell that the round tried, what kept a probe from
	// being clean, if anything did.
	Troubles map[CellKey]string
	// Checked lists the scenarios that came out clean without needing a probe.
	Checked []Scenario
	// BrokeUntil is set if the budget refused probes, and is when it is renewed.
	BrokeUntil time.Time
}

const (
	// firstReplyTokens is room for a marker, two words and some chat.
	firstReplyTokens = 96
	mostReplyTokens  = 16384
	mostBackends     = 512
)

// Allowance is how many tokens a reply may take.
func (s *State) Allowance(t Target) int {
	if t.ReplyTokens > 0 {
		return t.ReplyTokens
	}
	return max(firstReplyTokens, min(s.ReplyTokens, s.Window/4))
}

// Learn takes from one probe what later ones are sized and timed by.
func (s *State) Learn(p Probe) {
	o := p.Outcome
	if o.Answer == Exhausted {
		s.ReplyTokens = max(s.ReplyTokens, min(mostReplyTokens, max(2048, 4*p.Delivery.ReplyTokens)))
	}
	if o.Answer != Right || !p.fresh() {
		return
	}
	if p.measurable() {
		s.Calibration.Learn(p.Prompt.Len(), o.Usage.Prompt)
	}
	if p.Scenario == Ladder && p.Band.Short() {
		if s.Ends.add(!o.Head || !o.Tail); s.Ends.Total() >= recordSpan {
			s.Ends = Tally{s.Ends.Right / 2, s.Ends.Wrong / 2}
		}
	}
	if o.Verdict == Pass && o.Wait() > 0 && p.Scenario.ByLength() {
		c := s.cell(KeyOf(p.Scenario, p.Band))
		c.Pace = max(c.Pace, float64(int(float64(p.Tokens)/o.Wait().Seconds())))
	}
}

// Fold updates coverage and records from a round whose findings have been
// noted, and queues follow-ups for its symptoms. It returns the findings that
// only the records could show.
func (s *State) Fold(t Target, r Result, now time.Time) []Finding {
	s.foldCoverage(r, now)
	s.foldParties(r, now)
	if r.Kind == FollowUpRound || r.Kind == RetestRound {
		return nil // Repeats of a failure are no fair sample of anything.
	}
	s.queueFollowUps(t, r)
	return s.foldAnswers(r)
}

// Clean returns the cells that the round covered. One clean probe covers a cell,
// but overflow must get through in each way and to each backend that it tried.
func (r Result) Clean() map[CellKey]bool {
	clean := map[CellKey]bool{}
	for _, p := range r.Probes {
		if p.Covers() {
			clean[KeyOf(p.Scenario, p.Band)] = true
		}
	}
	for _, p := range r.Probes {
		if p.Scenario == Overflow && p.Outcome.Verdict == Blind && !slices.ContainsFunc(r.Probes, func(q Probe) bool {
			return q.Scenario == Overflow && q.Band == p.Band && q.Pinned == p.Pinned && q.Delivery.Stream == p.Delivery.Stream && q.Covers()
		}) {
			delete(clean, KeyOf(p.Scenario, p.Band))
		}
	}
	return clean
}

func (s *State) foldCoverage(r Result, now time.Time) {
	clean := r.Clean()
	for key, trouble := range r.Troubles {
		// A trial that fails is its follow-up's to weigh.
		if c := s.cell(key); !clean[key] && r.Kind != FollowUpRound && r.Kind != RetestRound {
			c.TriedAt, c.Trouble = now, trouble
			c.Misses++
		}
	}
	for _, f := range r.Findings {
		if key := KeyOf(f.Scenario, f.Band); f.Kind.Grave() {
			// The finding speaks for the cell: it is not blind, and not clean.
			c := s.cell(key)
			c.TriedAt, c.Trouble, c.Misses = now, "", 0
			delete(clean, key)
		}
	}
	for key := range clean {
		c := s.cell(key)
		c.TriedAt, c.CleanAt, c.Trouble, c.Misses = now, now, "", 0
		stillCut := s.Suspects(TruncatedPrompt) &&
			slices.ContainsFunc(r.Probes, func(p Probe) bool { return KeyOf(p.Scenario, p.Band) == key && s.lostAnEnd(p) })
		if r.Kind != FollowUpRound && !stillCut {
			s.countClean(key, r.StartedAt, now)
		}
	}
	for _, scenario := range r.Checked {
		s.countClean(CellKey{Scenario: scenario}, r.StartedAt, now)
	}
}

// Covers reports whether p could have seen a leak, and saw none.
func (p Probe) Covers() bool {
	o := p.Outcome
	switch {
	case o.Verdict == Leak:
		return false
	case p.Purpose == ToBeRejected:
		return o.Verdict == Pass || o.Verdict == Suspect
	default:
		return o.Answer == Right || o.Caught
	}
}

func (s *State) foldParties(r Result, now time.Time) {
	if s.Tenants == nil {
		s.Tenants = map[string]*Party{}
	}
	if s.Backends == nil {
		s.Backends = map[string]*Party{}
	}
	for _, p := range r.Probes {
		if p.Outcome.Status != Answered {
			continue
		}
		for _, party := range []*Party{partyOf(s.Tenants, p.Tenant), partyOf(s.Backends, p.Backend())} {
			party.SeenAt, party.Trouble = now, ""
			if p.Outcome.Answer == Right {
				party.RightAt = now
			}
		}
	}
}

// partyOf returns the named party, adding it if there is room. A name that is
// empty, or one too many, gets a party that nobody keeps.
func partyOf(parties map[string]*Party, name string) *Party {
	if parties[name] == nil && name != "" && len(parties) < mostBackends {
		parties[name] = &Party{}
	}
	if party := parties[name]; party != nil {
		return party
	}
	return &Party{}
}

// Unusable notes why a tenant, or else a pinned backend, could not be probed. It
// stands until that party's next answered probe. Call it after Fold.
func (s *State) Unusable(tenant, backend, trouble string) {
	if tenant != "" {
		partyOf(s.Tenants, tenant).Trouble = trouble
		return
	}
	partyOf(s.Backends, backend).Trouble = trouble
}

// foldAnswers adds the round's answers to the records of their cells and
// backends, and reports those that have dropped too far to be chance.
func (s *State) foldAnswers(r Result) []Finding {
	anyRight := slices.ContainsFunc(r.Probes, func(p Probe) bool { return p.Outcome.Answer == Right })
	var findings []Finding
	for _, p := range r.Probes {
		key, wrong := KeyOf(p.Scenario, p.Band), p.Outcome.Answer == Wrong
		if !p.Marked() || s.suspectIn(key, true) {
			continue
		}
		train := anyRight && !s.suspectIn(key, false)
		cell, backend := &s.cell(key).Answers, &partyOf(s.Backends, p.Backend()).Answers
		cell.add(wrong, train)
		backend.add(wrong, train)
		if !wrong {
			continue
		}
		others := s.otherBackends(p.Backend())
		if latest, ok := backend.dropped(others); ok {
			backend.forgetRecent()
			findings = append(findings, p.Finding(WrongAnswer, "Backend %s answered wrongly %s, against %s on the others.",
				p.Backend(), latest.wrongOf(), others.wrongOf()))
		} else if latest, ok := cell.dropped(cell.Record); ok {
			findings = append(findings, p.Finding(WrongAnswer, "Answers in %s were wrong %s, against a record of %s.",
				key, latest.wrongOf(), cell.Record.wrongOf()))
		} else {
			continue
		}
		s.Note(findings[len(findings)-1])
	}
	return findings
}

// Marked reports whether p's answer says anything of the engine. Models that
// answer well in prose may be poor at tools and schemas.
func (p Probe) Marked() bool {
	shape, answer := p.Delivery.Shape, p.Outcome.Answer
	return answer == Right || answer == Wrong && shape != InTool && shape != InSchema
}

func (s *State) otherBackends(name string) Tally {
	var others Tally
	for other, b := range s.Backends {
		if other != name {
			others = others.plus(b.Answers.All())
		}
	}
	return others
}

func (t Tally) wrongOf() string { return fmt.Sprintf("%d of %d times", t.Wrong, t.Total()) }
