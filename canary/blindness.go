package canary

import "time"

// Spell is a stretch of blindness that somebody should hear of if it lasts.
type Spell struct {
	Since time.Time `json:"since,omitzero"`
	// Raised is set once it has an incident.
	Raised bool `json:"raised,omitempty"`
	// SightSince is when the target could see again.
	SightSince time.Time `json:"sight_since,omitzero"`
}

// Review does what the passing of time calls for: it retests and lifts holds, and
// follows the target's blindness. It returns a finding once that has lasted a
// third of AlertAfter. Its alert is due only at alertAt, which leaves time for
// other targets behind the same outage to join it.
func (s *State) Review(target string, now time.Time) (f *Finding, alertAt time.Time) {
	s.reviewHolds(now)
	g, spell := s.gap(now), &s.Blindness
	switch {
	case g.cause == "", g.patience == endless, g.patience == none && spell.Raised:
		s.BlindSince = time.Time{}
	case s.BlindSince.IsZero():
		s.BlindSince = now
	default:
		g = g.until(s.patientUntil(), now)
	}
	if !g.urgent() {
		if spell.SightSince.IsZero() {
			spell.SightSince = now
		}
		// What has not alerted ends at once. What has must stay away for a while.
		unheard := spell.SightSince.Before(spell.Since.Add(s.AlertAfter))
		if !spell.Raised || unheard || now.Sub(spell.SightSince) >= s.AlertAfter {
			if spell.Raised {
				s.noteEnding(Blindness, g.ending())
			}
			*spell = Spell{}
		}
		return nil, time.Time{}
	}
	spell.SightSince = time.Time{}
	if spell.Since.IsZero() {
		spell.Since = now
	}
	if spell.Raised || now.Sub(spell.Since) < s.AlertAfter/3 {
		return nil, time.Time{}
	}
	spell.Raised = true
	return &Finding{Kind: Blindness, Target: target, At: now, Summary: g.reason}, spell.Since.Add(s.AlertAfter)
}

// firstRoundWithin is how long a new target may go without a round that completes.
const firstRoundWithin = time.Hour

// patientUntil is when blindness has lasted too long for any excuse, however many
// have taken turns: by then every cell should have been covered.
func (s *State) patientUntil() time.Time {
	within := firstRoundWithin
	for _, c := range s.Cells {
		within = max(within, c.Within)
	}
	return s.BlindSince.Add(within)
}

// NextReview is when the passing of time alone may next change the target's
// standing or its incidents. Zero means never.
func (s *State) NextReview(now time.Time) time.Time {
	times := []time.Time{s.patientUntil(), s.Blindness.Since.Add(s.AlertAfter / 3), s.Blindness.SightSince.Add(s.AlertAfter)}
	for _, c := range s.Cells {
		switch {
		case c.Every == 0:
		case c.CleanAt.After(c.FaultAt):
			times = append(times, c.CleanAt.Add(c.Within))
		default:
			times = append(times, c.PlannedAt.Add(c.Within), c.FaultAt.Add(c.Within))
		}
	}
	for _, f := range s.FollowUps {
		times = append(times, f.NotBefore)
	}
	for _, f := range s.Faults {
		times = append(times, f.RetestAt)
	}
	for _, until := range s.Accepted {
		times = append(times, until)
	}
	var next time.Time
	for _, t := range times {
		if !t.Before(now) {
			next = earliest(next, t.Add(time.Millisecond))
		}
	}
	return next
}

// StandingKinds lists the kinds that should have an unresolved incident.
func (s *State) StandingKinds() []Kind {
	var kinds []Kind
	for _, kind := range Kinds() {
		if s.Suspects(kind) || kind == Blindness && s.Blindness.Raised {
			kinds = append(kinds, kind)
		}
	}
	return kinds
}
