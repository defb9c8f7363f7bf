package canary

import "time"

// SetClock must come before any other change at a given time. If the clock has
// stepped back since the last one, it moves all of the state's times back as far,
// so that a probe is as old as it was, and a wait as long.
func (s *State) SetClock(now time.Time) {
	step := now.Sub(s.ChangedAt)
	if step < 0 && step > -clockSkew {
		return
	}
	if s.ChangedAt = now; step >= 0 {
		return
	}
	times := []*time.Time{&s.RolloutAt, &s.BlindSince, &s.Blindness.Since, &s.Blindness.SightSince, &s.Parts.At}
	for i := range s.Cells {
		c := &s.Cells[i]
		times = append(times, &c.PlannedAt, &c.TriedAt, &c.CleanAt, &c.FaultAt)
	}
	for _, parties := range []map[string]*Party{s.Tenants, s.Backends} {
		for _, p := range parties {
			times = append(times, &p.SeenAt, &p.RightAt)
		}
	}
	for i := range s.Suspicions {
		times = append(times, &s.Suspicions[i].LastAt)
	}
	for i := range s.FollowUps {
		times = append(times, &s.FollowUps[i].NotBefore)
	}
	for i := range s.Faults {
		times = append(times, &s.Faults[i].RetestAt)
	}
	for i := range s.Sayings {
		times = append(times, &s.Sayings[i].At)
	}
	for _, t := range times {
		if !t.IsZero() {
			*t = t.Add(step)
		}
	}
}
