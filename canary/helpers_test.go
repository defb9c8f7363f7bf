package canary

import (
	"time"

	"crosstalk/canary/marker"
	"crosstalk/canary/prompt"
)

const testWindow = 1 << 20

var (
	noon       = time.Date(2030, time.March, 4, 12, 0, 0, 0, time.UTC)
	testTarget = Target{Name: "prod", Tenants: []Tenant{{Name: "alpha"}, {Name: "bravo"}, {Name: "b2", Account: "b"}, {Name: "b3", Account: "b"}}}
)

// planned returns a calibrated state that needs every ladder band.
func planned() *State {
	s := &State{AlertAfter: 15 * time.Minute}
	for _, bytes := range []int{1000, 4000, 16_000, 400_000} {
		s.Calibration.Learn(bytes, bytes/4)
	}
	var cells []Cell
	for _, band := range Bands(testWindow) {
		cells = append(cells, Cell{Scenario: Ladder, Band: band, Every: time.Hour, Within: 2 * time.Hour})
	}
	s.Replan(testTarget, testWindow, append(cells, Cell{Scenario: Burst}), noon)
	return s
}

func intent(id marker.ID, tenant string, tokens int) Intent {
	return Intent{
		ID: id, MarkerID: id, Target: "prod", Tenant: tenant, Scenario: Ladder, Purpose: ToAnswer, CreatedAt: noon,
		Tokens: tokens, Band: BandOf(tokens, testWindow), Prompt: prompt.Spec{Seed: uint64(id), Bytes: 4 * tokens},
		Delivery: Delivery{ReplyTokens: 96},
	}
}

func answered(tenant string, tokens int, right bool) Probe {
	p := Probe{Intent: intent(marker.ID(tokens), tenant, tokens), Outcome: Outcome{Verdict: Suspect, Answer: Wrong}}
	if p.Outcome.Status, p.Outcome.SentAt = Answered, noon; right {
		p.Outcome.Verdict, p.Outcome.Answer = Pass, Right
	}
	return p
}

// ladder returns a round with a right answer from both tenants in each band up to longest.
func ladder(longest int, at time.Time) Result {
	r := Result{Kind: ShortRound, StartedAt: at}
	for _, band := range Bands(testWindow) {
		if band.High <= longest {
			r.Probes = append(r.Probes, answered("alpha", band.High, true), answered("bravo", band.High, true))
		}
	}
	return r
}
