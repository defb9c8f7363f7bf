package canary

import "time"

// Round is one run of scenarios against one target. Slots that did not run are
// rounds too. It no longer changes once it has ended.
type Round struct {
	ID     int64     `json:"id"`
	Target string    `json:"target"`
	Kind   RoundKind `json:"kind"`
	// Scenario is set when the round runs only that one.
	Scenario Scenario `json:"scenario,omitempty"`
	// Slot is when the round was due.
	Slot time.Time `json:"slot"`
	// SnapshotID names the config that the round ran under.
	SnapshotID string     `json:"snapshot_id"`
	State      RoundState `json:"state"`
	// Verdict is that of a completed round's own probes and findings.
	Verdict Verdict `json:"verdict,omitempty"`
	// Reason says why the round did not complete, or did not pass.
	Reason    string    `json:"reason,omitempty"`
	Probes    int       `json:"probes"`
	StartedAt time.Time `json:"started_at,omitzero"`
	EndedAt   time.Time `json:"ended_at,omitzero"`
}

// RoundKind says why a round runs.
type RoundKind string

// The kinds of round.
const (
	ShortRound    RoundKind = "short"     // The target's schedule.
	DeepRound     RoundKind = "deep"      // Its deep schedule.
	ScenarioRound RoundKind = "scenario"  // A scenario's own schedule.
	RolloutRound  RoundKind = "rollout"   // A deep round after a deploy or an engine change.
	CatchUpRound  RoundKind = "catch_up"  // The parts of a deep round that failed or are overdue.
	VisitRound    RoundKind = "visit"     // A return to a planted session.
	FollowUpRound RoundKind = "follow_up" // One step from a symptom toward its cause.
	RetestRound   RoundKind = "retest"    // One step of a retest that a person asked for.
	CheckRound    RoundKind = "check"     // `crosstalk check`.
)

// Scheduled reports whether rounds of this kind come from a cron schedule.
func (k RoundKind) Scheduled() bool {
	return k == ShortRound || k == DeepRound || k == ScenarioRound
}

// RoundState is where a round stands.
type RoundState string

// A round is queued, then running, and ends in one of the other four states.
const (
	Queued    RoundState = "queued"
	Running   RoundState = "running"
	Completed RoundState = "completed"
	Failed    RoundState = "failed"  // It started and could not finish; it never runs again.
	Skipped   RoundState = "skipped" // Left out on purpose: a pause, the budget, an overlap.
	Missed    RoundState = "missed"  // No process was there to run it.
)
