package web

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"crosstalk/canary"
	"crosstalk/internal/base/prose"
)

// targetDetail is all that is known of a target now.
type targetDetail struct {
	targetStatus
	Config    canary.Target     `json:"config" doc:"Without its secrets."`
	Window    int               `json:"window" doc:"In tokens. Zero until it is known."`
	Cells     []cellStatus      `json:"cells"`
	Faults    []canary.Fault    `json:"faults"`
	FollowUps []followUpStatus  `json:"follow_ups"`
	Engine    canary.Engine     `json:"engine"`
	Tenants   []partyStatus     `json:"tenants"`
	Backends  []partyStatus     `json:"backends"`
	Untested  map[string]string `json:"untested,omitempty" doc:"What the probes do not try, and why."`
	Rounds    []canary.Round    `json:"rounds" doc:"The latest, newest first."`
}

// cellStatus is where one scenario stands in one band.
type cellStatus struct {
	Scenario canary.Scenario `json:"scenario"`
	Band     canary.Band     `json:"band,omitzero"`
	Verdict  canary.Verdict  `json:"verdict,omitempty" doc:"Absent if the plan leaves the cell out and nothing stands against it."`
	Reason   string          `json:"reason,omitempty"`
	Every    time.Duration   `json:"every,omitempty"`
	CleanAt  time.Time       `json:"clean_at,omitzero"`
	Held     bool            `json:"held" doc:"Probing waits for a retest to pass."`
}

// followUpStatus is a follow-up or a retest that is under way.
type followUpStatus struct {
	Kind     canary.Kind     `json:"kind"`
	Scenario canary.Scenario `json:"scenario"`
	Band     canary.Band     `json:"band,omitzero"`
	Retest   bool            `json:"retest"`
	Phase    canary.Phase    `json:"phase,omitempty" doc:"proving, repeating, locating or retesting."`
	Trials   int             `json:"trials"`
}

func (f followUpStatus) String() string {
	what := "follow-up"
	if f.Retest {
		what = "retest"
	}
	return fmt.Sprintf("A %s of %s is under way (%s), with %s so far.",
		what, words(f.Kind), canary.KeyOf(f.Scenario, f.Band), prose.Count(f.Trials, "trial"))
}

// partyStatus is a tenant or a backend.
type partyStatus struct {
	Name    string    `json:"name"`
	RightAt time.Time `json:"right_at,omitzero" doc:"Its latest correct answer."`
	Trouble string    `json:"trouble,omitempty"`
}

const roundsShown = 12

func getTarget(c *call, _ nothing) (d targetDetail, err error) {
	summary, err := c.Store.TargetSummary(c.ctx, c.name(), c.now)
	if err != nil {
		return d, err
	}
	state, err := c.Store.State(c.ctx, c.name())
	if err != nil {
		return d, err
	}
	silences, err := c.silencesInForce()
	if err != nil {
		return d, err
	}
	rounds, err := c.Store.LatestRounds(c.ctx, c.name(), c.now, roundsShown)
	return targetDetail{
		targetStatus: statusOf(summary).muted(silences), Config: summary.Config, Window: state.Window,
		Cells: cellsOf(state, c.now), Faults: list(state.Faults), FollowUps: followUpsOf(state), Engine: state.Engine,
		Tenants: partiesOf(state.Tenants), Backends: partiesOf(state.Backends), Untested: state.Untested, Rounds: list(rounds),
	}, err
}

func cellsOf(state *canary.State, now time.Time) []cellStatus {
	cells := make([]cellStatus, len(state.Cells))
	for i, c := range state.Cells {
		verdict, reason := state.CellVerdict(c, now)
		if c.Every == 0 && verdict == canary.Pass {
			verdict = ""
		}
		cells[i] = cellStatus{c.Scenario, c.Band, verdict, reason, c.Every, c.CleanAt, state.HoldsCell(c.Key())}
	}
	return cells
}

func followUpsOf(state *canary.State) []followUpStatus {
	all := make([]followUpStatus, len(state.FollowUps))
	for i, f := range state.FollowUps {
		all[i] = followUpStatus{f.Kind, f.Scenario, f.Band, f.Retest != nil, f.Phase, len(f.Trials)}
	}
	return all
}

func partiesOf(parties map[string]*canary.Party) []partyStatus {
	all := []partyStatus{}
	for _, name := range slices.Sorted(maps.Keys(parties)) {
		all = append(all, partyStatus{name, parties[name].RightAt, parties[name].Trouble})
	}
	return all
}

type deployInput struct {
	Rollout string `json:"rollout,omitempty" doc:"Calls with one id start one round. Without an id, so do calls within ten minutes."`
}

type deployResult struct {
	Started bool `json:"started" doc:"False if this rollout had been announced already."`
	receipt
}

func announceDeploy(c *call, in deployInput) (deployResult, error) {
	summary, err := c.Store.TargetSummary(c.ctx, c.name(), c.now)
	if err != nil {
		return deployResult{}, err
	} else if !summary.Served {
		return deployResult{}, invalid("Target %q is not in the service's config, so no round can start.", c.name())
	}
	started, err := c.Store.Deployed(c.ctx, c.name(), in.Rollout, c.user.Name, c.now)
	if !started {
		return deployResult{false, alreadySo("That rollout has been announced already, so no round was started. To start one, give a new id.")}, err
	}
	return deployResult{true, changed("The deploy is noted, and a deep round of %s is queued.", c.name())}, err
}
