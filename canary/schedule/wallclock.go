package schedule

import (
	"time"

	"github.com/robfig/cron/v3"
)

// wallClock runs each time of day that an expression names once, in a zone whose
// clocks may change. The cron library skips a time that the clocks skip, and repeats
// one that they repeat.
type wallClock struct {
	// readings yields what the zone's clocks read at each slot, written as UTC.
	readings cron.SpecSchedule
	zone     *time.Location
}

// acrossClockChanges wraps a schedule that names hours in a zone. One that runs in
// every hour is a pace, and keeps it through a repeated hour.
func acrossClockChanges(parsed cron.Schedule) cron.Schedule {
	const everyHour = 1<<24 - 1
	spec, ok := parsed.(*cron.SpecSchedule)
	if !ok || spec.Location == time.Local || spec.Hour&everyHour == everyHour {
		return parsed
	}
	w := &wallClock{readings: *spec, zone: spec.Location}
	w.readings.Location = time.UTC
	return w
}

func (w *wallClock) Next(t time.Time) time.Time {
	for reading := w.readings.Next(t.UTC().Add(w.offset(t))); !reading.IsZero(); reading = w.readings.Next(reading) {
		if slot := w.reach(reading); slot.After(t) {
			return slot
		}
	}
	return time.Time{}
}

// reach returns the first moment at which the clocks show that reading or a later one.
func (w *wallClock) reach(reading time.Time) time.Time {
	before, after := w.offset(reading.AddDate(0, 0, -1)), w.offset(reading.AddDate(0, 0, 1))
	for _, offset := range []time.Duration{before, after} {
		if at := reading.Add(-offset); w.offset(at) == offset {
			return at
		}
	}
	change, _ := reading.Add(-before).In(w.zone).ZoneBounds()
	return change.UTC()
}

func (w *wallClock) offset(t time.Time) time.Duration {
	_, seconds := t.In(w.zone).Zone()
	return time.Duration(seconds) * time.Second
}
