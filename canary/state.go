package canary

import (
	"slices"
	"time"
)

// State is what is known of one target between rounds. It is not safe for
// concurrent use; the store changes it under the target's lock.
type State struct {
	Window  int     `json:"window,omitempty"`
	Windows Windows `json:"windows,omitzero"`
	Edge    Edge    `json:"edge,omitzero"`
	// Longest is the longest prompt that a follow-up may choose to send.
	Longest     int         `json:"longest,omitempty"`
	Calibration Calibration `json:"calibration,omitzero"`
	// PromptVersion is that of the prompts that Calibration is of. Zero means 1.
	PromptVersion int `json:"prompt_version,omitempty"`
	// ReplyTokens is the output allowance that the model was seen to need.
	ReplyTokens int `json:"reply_tokens,omitempty"`
	// Ends counts right answers to short prompts by whether they also gave the
	// values at both ends.
	Ends   Tally  `json:"ends,omitzero"`
	Counts Counts `json:"counts,omitzero"`
	// Sayings are the latest wrong answers. Stock weighs those that are stock
	// sentences, and SinceStock counts the replies since the last.
	Sayings    Sayings `json:"sayings,omitempty"`
	Stock      Weight  `json:"stock,omitzero"`
	SinceStock int     `json:"since_stock,omitempty"`
	Parts      Parts   `json:"parts,omitzero"`
	Recalls    Recalls `json:"recalls,omitempty"`
	// Rare weighs all of the target's answers toward a warning.
	Rare Weight `json:"rare,omitzero"`

	Engine Engine `json:"engine,omitzero"`
	// ProbedEngine is the fingerprint of the engine that deep coverage is of.
	ProbedEngine string `json:"probed_engine,omitempty"`
	// RolloutAt is when the engine was last replaced. Older deep probes say nothing of it.
	RolloutAt time.Time `json:"rollout_at,omitzero"`

	Cells      []Cell            `json:"cells,omitempty"`
	Tenants    map[string]*Party `json:"tenants,omitempty"`
	Backends   map[string]*Party `json:"backends,omitempty"`
	Suspicions []Suspicion       `json:"suspicions,omitempty"`
	FollowUps  []FollowUp        `json:"follow_ups,omitempty"`
	Faults     []Fault           `json:"faults,omitempty"`
	// Accepted holds, for each accepted kind, when the acceptance ends.
	Accepted map[Kind]time.Time `json:"accepted,omitempty"`
	// Untested says what the probes do not try, and why.
	Untested map[string]string `json:"untested,omitempty"`

	// Trouble says why the latest round could not probe at all.
	Trouble string `json:"trouble,omitempty"`
	Paused  bool   `json:"paused,omitempty"`
	// ShortTurn and DeepTurn count rounds, so that rungs shift and tenants take turns.
	ShortTurn int `json:"short_turn,omitempty"`
	DeepTurn  int `json:"deep_turn,omitempty"`

	// Granted is the most that any of one day's plans gave each account.
	Granted Granted `json:"granted,omitzero"`
	// Share is the target's part of the budgets that it shares, as last dealt, in their unit.
	Share Spend `json:"share,omitzero"`

	AlertAfter time.Duration `json:"alert_after,omitempty"`
	Blindness  Spell         `json:"blindness,omitzero"`
	// BlindSince is when the target last stopped seeing for a reason that nobody
	// has chosen or been told of.
	BlindSince time.Time `json:"blind_since,omitzero"`
	ChangedAt  time.Time `json:"changed_at,omitzero"`

	// endings is for EndOf, and is not stored.
	endings map[Kind]Resolution
}

// Cell is the state of one scenario in one band. Scenarios that do not work by
// length have one cell, with the zero Band.
type Cell struct {
	Scenario Scenario `json:"scenario"`
	Band     Band     `json:"band,omitzero"`

	// Every is how often the plan covers the cell; zero if it is not planned.
	// Within is how old its last clean probe may be.
	Every  time.Duration `json:"every,omitempty"`
	Within time.Duration `json:"within,omitempty"`
	// OutOfReach says why the plan cannot cover the cell.
	OutOfReach string    `json:"out_of_reach,omitempty"`
	PlannedAt  time.Time `json:"planned_at,omitzero"`

	TriedAt time.Time `json:"tried_at,omitzero"`
	CleanAt time.Time `json:"clean_at,omitzero"`
	// FaultAt is since when it owes a clean probe: its latest grave finding, or the
	// end of that. Recheck, if set, is the length that the probe must have.
	FaultAt time.Time `json:"fault_at,omitzero"`
	Recheck int       `json:"recheck,omitempty"`
	// Cause says why the latest round to try got no clean probe, and Trouble words
	// it. Misses counts such rounds in a row.
	Cause   Cause  `json:"cause,omitempty"`
	Trouble string `json:"trouble,omitempty"`
	Misses  int    `json:"misses,omitempty"`

	Answers Answers `json:"answers,omitzero"`
	// Pace is the most prompt tokens a second seen in a right answer.
	Pace float64 `json:"pace,omitempty"`
}

// Party is what is known of a tenant or a backend.
type Party struct {
	SeenAt  time.Time `json:"seen_at,omitzero"`
	RightAt time.Time `json:"right_at,omitzero"`
	// Cause says why it could not be probed, and Trouble words it.
	Cause   Cause   `json:"cause,omitempty"`
	Trouble string  `json:"trouble,omitempty"`
	Answers Answers `json:"answers,omitzero"`
}

// CellKey identifies a cell.
type CellKey struct {
	Scenario Scenario
	Band     Band
}

// KeyOf returns the cell that a probe of that scenario and band counts toward.
func KeyOf(scenario Scenario, band Band) CellKey {
	if !scenario.ByLength() {
		band = Band{}
	}
	return CellKey{scenario, band}
}

func (in Intent) key() CellKey { return KeyOf(in.Scenario, in.Band) }

func (c *Cell) setGap(g Gap) { c.Cause, c.Trouble = g.Cause, g.String() }

// owe makes c need a clean probe from now on. Earlier trouble no longer says anything.
func (c *Cell) owe(now time.Time) {
	c.setGap(Gap{})
	c.Misses, c.FaultAt = 0, now
}

// Key identifies c.
func (c Cell) Key() CellKey { return CellKey{c.Scenario, c.Band} }

func (k CellKey) String() string {
	if k.Band == (Band{}) {
		return string(k.Scenario)
	}
	return string(k.Scenario) + " " + k.Band.String()
}

// Short reports whether short rounds cover the cell.
func (k CellKey) Short() bool { return k.Scenario == Control || k.Scenario == Ladder && k.Band.Short() }

// Cell returns a copy of the cell with that key, empty if there is none.
func (s *State) Cell(key CellKey) Cell {
	if i := s.cellIndex(key); i >= 0 {
		return s.Cells[i]
	}
	return Cell{Scenario: key.Scenario, Band: key.Band}
}

func (s *State) cellIndex(key CellKey) int {
	return slices.IndexFunc(s.Cells, func(c Cell) bool { return c.Key() == key })
}

// cell returns the cell with that key, adding it if need be. The pointer is good
// until the next call.
func (s *State) cell(key CellKey) *Cell {
	if i := s.cellIndex(key); i >= 0 {
		return &s.Cells[i]
	}
	s.Cells = append(s.Cells, Cell{Scenario: key.Scenario, Band: key.Band})
	return &s.Cells[len(s.Cells)-1]
}

// Replan makes planned the cells that a pass needs, in that order, keeping what
// is known of each. Only the plan's fields of planned are read.
func (s *State) Replan(t Target, window int, planned []Cell, now time.Time) {
	dropped := func(c Cell) bool {
		return c.Every > 0 && !slices.ContainsFunc(planned, func(p Cell) bool { return p.Key() == c.Key() })
	}
	if s.Blindness.Raised && slices.ContainsFunc(s.Cells, dropped) {
		defer s.Reconfiguring(now)()
	}
	cells := make([]Cell, len(planned))
	for i, p := range planned {
		c := s.Cell(p.Key())
		c.Every, c.Within, c.OutOfReach = p.Every, p.Within, p.OutOfReach
		if c.PlannedAt.IsZero() {
			c.PlannedAt = now
		}
		cells[i] = c
	}
	old := s.Cells
	s.Window, s.Cells = window, cells
	if t.CompressesPrompts {
		s.Calibration = Calibration{} // It may have been learnt from compressed counts.
	}
	// A tenth of the window is left to the overflow scenario, which allows for a rejection.
	s.Longest = int(min(0.9*float64(window), float64(window-s.Allowance(t))/(1+s.Calibration.Error(window))))
	if t.ExcludeAbove > 0 {
		s.Longest = min(s.Longest, t.ExcludeAbove)
	}
	s.replanEdge(t)
	for _, c := range old {
		if c.Recheck > 0 && s.cellIndex(c.Key()) < 0 {
			s.recheck(c.Recheck, c.FaultAt)
		}
	}
	s.dropUnplannedSuspicions(t)
	s.dropUnplannedRetests(t)
	s.replanFollowUps(t)

	for name := range s.Tenants {
		if !slices.ContainsFunc(t.Tenants, func(x Tenant) bool { return x.Name == name }) {
			delete(s.Tenants, name)
		}
	}
	for name, b := range s.Backends {
		if slices.ContainsFunc(t.Backends, func(x Backend) bool { return x.Name == name }) {
			continue
		}
		b.Cause, b.Trouble = "", ""
		if now.Sub(b.SeenAt) > backendMemory {
			delete(s.Backends, name)
		}
	}
}

// replanFollowUps moves follow-ups to the bands that their leads now lie in, and
// drops those of what is no longer probed.
func (s *State) replanFollowUps(t Target) {
	for i := range s.FollowUps {
		if f := &s.FollowUps[i]; f.Retest == nil && f.Scenario.ByLength() && s.cellIndex(f.key()) < 0 {
			if !f.Band.Past() && f.Tokens > s.Window*99/100 {
				f.Tokens, f.Trials = s.Longest, nil
			}
			f.Band = s.bandNow(f.Scenario, f.Band, f.Tokens)
		}
	}
	s.FollowUps = slices.DeleteFunc(s.FollowUps, func(f FollowUp) bool {
		excluded := t.ExcludeAbove > 0 && f.Scenario.ByLength() && f.Tokens > t.ExcludeAbove
		return f.Retest == nil && (excluded || s.cellIndex(f.key()) < 0)
	})
}

// backendMemory is how long a backend that no reply names is still counted.
const backendMemory = 7 * 24 * time.Hour

// StartOver forgets what was learnt of an endpoint that is no longer the one
// probed. Findings, holds, acceptances and a pause are people's to end.
func (s *State) StartOver() {
	*s = State{
		Suspicions: s.Suspicions, Faults: s.Faults, Accepted: s.Accepted, Paused: s.Paused, AlertAfter: s.AlertAfter,
		ChangedAt: s.ChangedAt, Granted: s.Granted,
	}
	s.noteEnding(Blindness, Reconfigured)
}
