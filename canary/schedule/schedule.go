// Package schedule decides when rounds run and what they may spend.
package schedule

import (
	"errors"
	"fmt"
	"hash/fnv"
	"strings"
	"time"
	_ "time/tzdata" // CRON_TZ must work on machines without zone files.

	"github.com/robfig/cron/v3"
)

// Schedule computes slots from a cron expression. Times are UTC unless the
// expression starts with CRON_TZ.
type Schedule struct {
	cron   cron.Schedule
	offset time.Duration
}

// Parse reads five cron fields, a descriptor such as @daily, or @every with a
// duration. It refuses what the cron library would accept and then never run,
// or run at another pace than written.
func Parse(spec string) (Schedule, error) {
	spec = strings.Join(strings.Fields(spec), " ")
	if spec == "" {
		return Schedule{}, errors.New(`the schedule is empty; write one such as "@every 5m" or "0 3 * * *"`)
	}
	if (strings.HasPrefix(spec, "TZ=") || strings.HasPrefix(spec, "CRON_TZ=")) && !strings.Contains(spec, " ") {
		return Schedule{}, fmt.Errorf(`%q names a time zone but no times; write "%s 0 3 * * *"`, spec, spec)
	}
	if _, every, ok := strings.Cut(spec, "@every "); ok {
		if d, err := time.ParseDuration(every); err == nil && (d < time.Second || d%time.Second != 0) {
			return Schedule{}, fmt.Errorf("%q is not a whole number of seconds, at least 1s", every)
		}
	}
	parsed, err := cron.ParseStandard(spec)
	if err != nil {
		return Schedule{}, fmt.Errorf(`%q is not a schedule (%w); write one such as "@every 5m", "@daily" or "0 3 * * *"`, spec, err)
	}
	if parsed = acrossClockChanges(parsed); parsed.Next(reference).IsZero() {
		return Schedule{}, fmt.Errorf("%q never comes round; check its day and month", spec)
	}
	return Schedule{cron: parsed}, nil
}

// reference is a Monday, from which a schedule's pace is measured.
var reference = time.Date(2024, time.January, 1, 0, 0, 0, 0, time.UTC)

// Spread returns spec's schedule for one of many that must not start together.
// Descriptors such as @daily and @every name a pace and not a time of day, so
// their slots are shifted by an amount that depends only on name. Five-field
// expressions keep their times, and are shifted by less than a minute.
func Spread(spec, name string) (Schedule, error) {
	s, err := Parse(spec)
	if err != nil {
		return s, err
	}
	span := time.Minute
	if strings.Contains(spec, "@") {
		span = s.Interval()
		if _, every := s.cron.(cron.ConstantDelaySchedule); !every {
			span = min(span, 24*time.Hour)
		}
	}
	h := fnv.New64a()
	_, _ = h.Write([]byte(name)) // A hash never fails to write.
	// FNV leaves similar names close together; the golden ratio scatters them.
	share := float64(h.Sum64()*0x9e3779b97f4a7c15>>11) / (1 << 53)
	s.offset = time.Duration(share * float64(span)).Truncate(time.Millisecond)
	return s, nil
}

// Next returns the first slot after t. It depends only on the schedule, so
// every replica agrees on it.
func (s Schedule) Next(t time.Time) time.Time {
	t = t.UTC().Add(-s.offset)
	if every, ok := s.cron.(cron.ConstantDelaySchedule); ok {
		t = t.Truncate(every.Delay)
	}
	return s.cron.Next(t).UTC().Add(s.offset)
}

// Interval is the mean time between slots.
func (s Schedule) Interval() time.Duration {
	gaps := s.gaps()
	var total time.Duration
	for _, gap := range gaps {
		total += gap
	}
	return total / time.Duration(len(gaps))
}

// LongestGap is the longest time between two slots, such as a weekend.
func (s Schedule) LongestGap() time.Duration {
	var longest time.Duration
	for _, gap := range s.gaps() {
		longest = max(longest, gap)
	}
	return longest
}

// BusiestDay is the most slots that fall on one UTC day.
func (s Schedule) BusiestDay() int {
	if every, ok := s.cron.(cron.ConstantDelaySchedule); ok {
		return int((24*time.Hour + every.Delay - 1) / every.Delay)
	}
	perDay, most := map[time.Time]int{}, 1
	t := s.cron.Next(reference)
	for _, gap := range s.gaps() {
		t = t.Add(gap)
		day := t.Truncate(24 * time.Hour)
		perDay[day]++
		most = max(most, perDay[day])
	}
	return most
}

// gaps returns the times between slots over at least a week and four slots.
func (s Schedule) gaps() []time.Duration {
	if every, ok := s.cron.(cron.ConstantDelaySchedule); ok {
		return []time.Duration{every.Delay}
	}
	var gaps []time.Duration
	first := s.cron.Next(reference)
	for t := first; len(gaps) < 4 || t.Sub(first) < 7*24*time.Hour; {
		next := s.cron.Next(t)
		if next.IsZero() {
			break
		}
		gaps, t = append(gaps, next.Sub(t)), next
	}
	if len(gaps) == 0 {
		return []time.Duration{365 * 24 * time.Hour}
	}
	return gaps
}
