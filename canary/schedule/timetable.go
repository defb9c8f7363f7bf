package schedule

import (
	"time"

	"crosstalk/canary"
)

// Entry is one of a target's schedules.
type Entry struct {
	Kind     canary.RoundKind
	Scenario canary.Scenario
	Spec     string
}

// Timetable lists a target's schedules: short, deep, and those of scenarios that
// have their own.
func Timetable(t canary.Target) []Entry {
	entries := []Entry{{Kind: canary.ShortRound, Spec: t.Schedule}, {Kind: canary.DeepRound, Spec: t.DeepSchedule}}
	for _, s := range canary.Scenarios() {
		if spec := t.Scenarios[s].Schedule; spec != "" && t.Runs(s) {
			entries = append(entries, Entry{Kind: canary.ScenarioRound, Scenario: s, Spec: spec})
		}
	}
	return entries
}

// Slots returns the entry's schedule, spread apart from those of other targets.
func (e Entry) Slots(target string) (Schedule, error) {
	return Spread(e.Spec, target+"/"+string(e.Kind)+"/"+string(e.Scenario))
}

const longestAlertAfter = 15 * time.Minute

// AlertAfter is how long suspect or blind must last on t before it alerts.
func AlertAfter(t canary.Target) time.Duration {
	if t.AlertAfter > 0 {
		return t.AlertAfter
	}
	short, err := Parse(t.Schedule)
	if err != nil {
		return longestAlertAfter
	}
	return min(3*short.Interval(), longestAlertAfter)
}
