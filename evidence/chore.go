package evidence

import (
	"context"
	"time"

	"crosstalk/canary/schedule"
)

// chore is work on a schedule.
type chore struct {
	name, spec string
	// atOnce has a new chore done at once, and not at its next slot.
	atOnce bool
	// do covers the time from the last slot that was done to this one.
	do func(ctx context.Context, done, slot time.Time) error
}

// timetable holds when each chore is next worth asking the database about.
type timetable map[[2]string]lull

// A lull runs from when the database was asked until the next slot. A clock that steps
// back to before its start has other slots ahead, and so ends it.
type lull struct{ from, until time.Time }

const (
	// A slot that failed is tried again after a tenth of the schedule's interval,
	// within these limits.
	soonestRetry = 2 * time.Second
	latestRetry  = 15 * time.Minute
)

func (k *Keeper) doChores(ctx context.Context, chores []chore, due timetable, now time.Time) {
	now = now.Round(0) // The monotonic reading would hide a step.
	for _, c := range chores {
		key := [2]string{c.name, c.spec}
		if w := due[key]; !now.Before(w.from) && now.Before(w.until) {
			continue
		}
		next, err := k.doChore(ctx, c, now)
		if due[key] = (lull{now, next}); err != nil && ctx.Err() == nil {
			k.log.Error("scheduled evidence work failed, and will be tried again", "chore", c.name, "error", err)
		}
	}
}

// doChore does the latest slot that is due, if any is, and returns when to look again.
func (k *Keeper) doChore(ctx context.Context, c chore, now time.Time) (time.Time, error) {
	slots, err := schedule.Parse(c.spec)
	if err != nil {
		return now.Add(latestRetry), err
	}
	retry := now.Add(min(max(slots.Interval()/10, soonestRetry), latestRetry))
	latest := latestSlot(slots, now)
	first := latest
	if c.atOnce {
		first = latest.Add(-time.Second)
	}
	done, err := k.store.ChoreDone(ctx, c.name, first)
	if err != nil {
		return now.Add(5 * soonestRetry), err
	}
	if done.Before(latest) {
		ours, err := k.store.DoChore(ctx, c.name, done, latest, func(ctx context.Context) error { return c.do(ctx, done, latest) })
		if err != nil || !ours {
			return retry, err // Another replica may yet fail.
		}
	}
	return slots.Next(now), nil
}

// latestSlot returns the last slot at or before now.
func latestSlot(slots schedule.Schedule, now time.Time) time.Time {
	back := time.Second
	for slots.Next(now.Add(-back)).After(now) {
		back *= 2
	}
	slot := slots.Next(now.Add(-back))
	for next := slots.Next(slot); !next.After(now) && next.After(slot); next = slots.Next(slot) {
		slot = next
	}
	return slot
}
