// Package summary computes a pack's totals, gaps, incidents and result from its
// records alone. The verifier computes them again and compares, so what this
// package makes of given records is part of the pack's format: a change needs a
// new format number, with the old one kept.
package summary

import "crosstalk/evidence/ledger"

// Format is the number of the format that packs are now made in.
const Format = 2

// Scope is what a pack is of.
type Scope struct {
	// From and To are the starts of its first and last UTC days.
	From ledger.Time `json:"from"`
	To   ledger.Time `json:"to"`
	// Made is when it was begun. It says nothing of later times.
	Made ledger.Time `json:"made"`
	// Targets are reported on even if they have no records. With AllTargets, so is
	// every other that was served or probed in the period.
	Targets    []string `json:"targets"`
	AllTargets bool     `json:"all_targets"`
}

// End is the first moment after the period.
func (s Scope) End() ledger.Time { return s.To + ledger.Day }

// Through is the end of as much of the period as had passed.
func (s Scope) Through() ledger.Time { return max(s.From, min(s.End(), s.Made)) }

// Begun reports whether the period had begun when the pack was made.
func (s Scope) Begun() bool { return s.From <= s.Made }

// Ended reports whether the period was over when the pack was made.
func (s Scope) Ended() bool { return s.End() <= s.Made }

// Days counts the period's days that had begun.
func (s Scope) Days() int { return int((s.Through() - s.From + ledger.Day - 1) / ledger.Day) }

// Holds reports whether t is in the period.
func (s Scope) Holds(t ledger.Time) bool { return s.From <= t && t < s.End() }

// Result is what the records of a period show.
type Result string

// The results, worst first.
const (
	Leak    Result = "leak"    // A leak was found, or its incident was unresolved.
	Suspect Result = "suspect" // The same for something that precedes or accompanies leaks.
	NoData  Result = "no_data" // Nothing was recorded.
	Blind   Result = "blind"   // No round could have seen a leak.
	Partial Result = "partial" // None was seen, but there are shortfalls.
	Pass    Result = "pass"    // None was seen, and there are none.
)

// Shortfall is a way in which the monitoring of a target was less than whole.
type Shortfall string

// The shortfalls.
const (
	DaysUncovered  Shortfall = "days_uncovered"  // A day had no round that could see a leak.
	LowCoverage    Shortfall = "low_coverage"    // Below the objective, or DefaultCoverage without one.
	NoLongPrompts  Shortfall = "no_long_prompts" // No round with long prompts could see a leak.
	BandBlind      Shortfall = "band_blind"      // Every probe of some length was blind.
	BandUntried    Shortfall = "band_untried"    // No deep round was whole, and some length was never probed.
	BandWrong      Shortfall = "band_wrong"      // At some length the only answers were wrong ones.
	ControlMissed  Shortfall = "control_missed"  // A control was answered and not caught.
	BlindIncident  Shortfall = "blind_incident"  // An incident of blindness lasted over a day, or is unresolved.
	RecordsExpired Shortfall = "records_expired" // Retention has deleted records of the period, or reached its incidents.
)

// DefaultCoverage is the least coverage that passes where no objective is declared.
const DefaultCoverage = 0.95

// Summary is summary.json.
type Summary struct {
	// Format is zero for format 1, which also lacks every field that may be omitted.
	Format int   `json:"format,omitempty"`
	Scope  Scope `json:"scope"`
	// Unfinished is set if the period was not over when the pack was made.
	Unfinished bool   `json:"unfinished,omitempty"`
	Result     Result `json:"result"`
	Totals
	Targets []*Target `json:"targets"`
	// Administration is what concerns no one target.
	Administration Activity `json:"administration"`
}

// Totals counts a period's records.
type Totals struct {
	// Scheduled counts the slots of schedules; Other, checks, follow-ups and the like.
	Scheduled Rounds `json:"scheduled_rounds"`
	Other     Rounds `json:"other_rounds"`
	// Unrecorded estimates the slots that were due and have no record at all.
	Unrecorded int      `json:"unrecorded_slots"`
	Probes     Probes   `json:"probes"`
	Controls   Controls `json:"controls"`
	// Findings counts by kind.
	Findings map[string]int `json:"findings"`
}

// Due counts the slots that coverage is measured against.
func (t Totals) Due() int { return t.Scheduled.Total + t.Unrecorded }

// Rounds counts rounds. Total is the sum of the four states.
type Rounds struct {
	Total     int `json:"total"`
	Completed int `json:"completed"`
	Failed    int `json:"failed"`
	Skipped   int `json:"skipped"`
	Missed    int `json:"missed"`
	// Sighted counts the completed ones that could have seen a leak.
	Sighted int `json:"sighted"`
	// Fumbled counts those of the sighted whose record says blind, for a few wrong answers alone.
	Fumbled int `json:"fumbled,omitempty"`
}

// Probes counts probes. Total is the sum of the rest.
type Probes struct {
	Total   int `json:"total"`
	Pass    int `json:"pass"`
	Leak    int `json:"leak"`
	Suspect int `json:"suspect"`
	Blind   int `json:"blind"`
	// Unjudged ones show nothing by design: controls, load, cancels, the unsent.
	Unjudged int `json:"unjudged"`
}

// Sighted counts the probes that could have shown a leak.
func (p Probes) Sighted() int { return p.Pass + p.Leak + p.Suspect }

// Controls counts the probes that must trip the scanner. The rest got no answer.
type Controls struct {
	Total  int `json:"total"`
	Caught int `json:"caught"`
	Missed int `json:"missed"`
}

// Activity is what any log holds.
type Activity struct {
	// Configs are those in force at some time of the period, oldest first.
	Configs []*Config `json:"configs"`
	// Events are the period's that belong to no incident, and the pause, silences and
	// accepted risks from earlier that were still in force.
	Events []Event `json:"events"`
	// Expired counts deleted records that may have been of the period.
	Expired int `json:"expired_records"`
}

// Target is one target's period.
type Target struct {
	Name       string      `json:"name"`
	Simulated  bool        `json:"simulated"`
	Result     Result      `json:"result"`
	Shortfalls []Shortfall `json:"shortfalls"`
	Totals
	// Days lists those with a round or a probe.
	Days      []*Day             `json:"days"`
	Statuses  map[string]int     `json:"statuses"`
	Scenarios map[string]*Probes `json:"scenarios"`
	Bands     []*Band            `json:"bands"`
	Pairs     []Pair             `json:"tenant_pairs"`
	Gaps      []Gap              `json:"gaps"`
	// FirstFindings holds the period's first finding of each kind, in words.
	FirstFindings map[string]string `json:"first_findings"`
	Incidents     []*Incident       `json:"incidents"`
	Objectives    []Objective       `json:"objectives"`
	// StandIn is set if it is no model, but stood for those of a template whose list could not be read.
	StandIn bool `json:"stand_in,omitempty"`
	// ExcludedAbove is set if every config of the period left longer prompts out.
	ExcludedAbove int               `json:"excluded_above,omitempty"`
	Topics        map[Topic]Support `json:"topics,omitempty"`
	Concerns      []Concern         `json:"concerns,omitempty"`
	Activity
}

// Day is one UTC day. Its rounds are those of every kind.
type Day struct {
	Start  ledger.Time `json:"start"`
	Rounds Rounds      `json:"rounds"`
	Probes Probes      `json:"probes"`
}

// DaysCovered counts the days with a round that could have seen a leak.
func (t *Target) DaysCovered() int {
	n := 0
	for _, d := range t.Days {
		n += min(1, d.Rounds.Sighted)
	}
	return n
}

// Event is a ledger.Event, for reading.
type Event struct {
	ID     int64             `json:"id"`
	At     ledger.Time       `json:"at"`
	Type   string            `json:"type"`
	Actor  string            `json:"actor"`
	Text   string            `json:"text,omitempty"`
	Detail map[string]string `json:"detail,omitempty"`
}

func eventOf(e *ledger.Event) Event {
	return Event{ID: e.ID, At: e.At, Type: e.Type, Actor: e.Actor, Text: e.Text, Detail: e.Detail.Strings()}
}
