package round

import (
	"sync"
	"time"
)

const (
	// mostDelay is what makes a short round late, if half its interval is longer.
	mostDelay = 10 * time.Second
	// lagWeight is the latest round's part in the running means.
	lagWeight = 0.1
)

// lag follows how long short rounds wait for this replica and its database. Waiting for
// the endpoint, or for a cap, is no part of it.
type lag struct {
	mu sync.Mutex
	// delay, in seconds, and the share of late rounds are running means.
	delay, late float64
	behind      bool
}

// note counts a round, and reports whether that changed behind.
func (l *lag) note(delay, interval time.Duration) (behind, changed bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.delay += lagWeight * (delay.Seconds() - l.delay)
	if l.late *= 1 - lagWeight; delay > min(interval/2, mostDelay) {
		l.late += lagWeight
	}
	was := l.behind
	l.behind = l.late > 0.75 || was && l.late > 0.1
	return l.behind, l.behind != was
}

// Lag returns how long short rounds have lately waited for this replica and its
// database, and whether most of them were late for it.
func (r *Runner) Lag() (delay time.Duration, behind bool) {
	r.lag.mu.Lock()
	defer r.lag.mu.Unlock()
	return time.Duration(r.lag.delay * float64(time.Second)), r.lag.behind
}

func (s *session) waitedSince(start time.Time) { s.waited.Add(int64(time.Since(start))) }

// noteDelay counts a short round that has ended.
func (s *session) noteDelay(interval time.Duration) {
	due := s.round.Slot
	if _, since := s.Database(); since.After(due) {
		due = since // The time before that was an outage.
	}
	delay := max(0, s.round.StartedAt.Sub(due)) + time.Duration(s.waited.Load())
	if behind, changed := s.lag.note(delay, interval); changed && behind {
		s.log.Warn("this replica is behind, and slots may be skipped; give it or its database more CPU, add a replica, or lengthen the schedules",
			"delay", delay.Round(time.Millisecond))
	} else if changed {
		s.log.Info("this replica has caught up")
	}
}
