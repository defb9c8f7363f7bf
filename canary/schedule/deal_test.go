package schedule

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"testing"
)

func TestSharesRiseStepByStep(t *testing.T) {
	small, large := [4]int64{10, 20, 40, 50}, [4]int64{10, 200, 1000, 1500}
	for budget, want := range map[int64][2]int64{
		12: {6, 6}, 100: {20, 80}, 220: {20, 200}, 500: {40, 460}, 1550: {50, 1500}, 4000: {2000, 2000},
	} {
		got := Deal([]Claimant{{Target: "small", Claim: Claim{Steps: small, Fleet: budget}}, {Target: "large", Claim: Claim{Steps: large, Fleet: budget}}})
		if !maps.Equal(got, map[string]int64{"small": want[0], "large": want[1]}) {
			t.Errorf("of %d: %v, want %v", budget, got, want)
		}
	}
}

func TestLateTargetSharesWhatIsLeft(t *testing.T) {
	claim := Claim{Steps: [4]int64{10, 20, 400, 500}, Fleet: 100}
	got := Deal([]Claimant{{Target: "gone", Spent: 10}, {Target: "early", Claim: claim, Spent: 60}, {Target: "late", Claim: Claim{Fleet: 100}}})
	if got["early"] != 60 || got["late"] != 30 {
		t.Errorf("dealt %v, want 60 for early and 30 for late", got)
	}
}

func TestNoDealPassesALimitOrStarvesATarget(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		fleet, pools := 1000+random.Int64N(20_000), []int64{0, 1000 + random.Int64N(5000), 1000 + random.Int64N(5000)}
		claimants := make([]Claimant, 1+random.IntN(20))
		for i := range claimants {
			pool := random.IntN(len(pools))
			c := Claim{Fleet: fleet, Pool: pools[pool], Own: random.Int64N(2) * (100 + random.Int64N(900))}
			c.Steps[0] = 1 + random.Int64N(50) // Twenty of these fit in any of the budgets.
			for step := 1; step < len(c.Steps); step++ {
				c.Steps[step] = c.Steps[step-1] + random.Int64N(3000)
			}
			claimants[i] = Claimant{Target: fmt.Sprint(i), PoolName: fmt.Sprint(pool), Claim: c}
		}
		dealt, sums := Deal(claimants), map[string]int64{}
		for _, c := range claimants {
			got := dealt[c.Target]
			sums[c.PoolName] += got
			sums["fleet"] += got
			if got < c.Steps[0] || c.Own > 0 && got > c.Own || c.Pool > 0 && sums[c.PoolName] > c.Pool || sums["fleet"] > fleet {
				t.Fatalf("%+v gets %d, and the sums are %v", c, got, sums)
			}
		}
	}
}
