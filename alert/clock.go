package alert

import "time"

// SetClock replaces the clock, so that a long stretch of time can be played
// through. It must be called before d is used.
func (d *Dispatcher) SetClock(now func() time.Time) { d.now = now }
