package canary_test

import (
	"encoding/json"
	"testing"

	"crosstalk/canary"
)

var tiered = canary.Budget{Money: 5, InputPrice: 1, OutputPrice: 10, Tiers: canary.PriceTiers{
	{Above: 200_000, Input: 2, Output: 15}, {Above: 500_000, Input: 5, Output: 20},
}}

func TestAProbeIsChargedTheTierOfItsReportedLength(t *testing.T) {
	for _, c := range []struct {
		planned, reported int
		reserved, spent   int64
	}{
		{100_000, 100_000, 101_000, 100_200},
		{199_000, 200_000, 399_500, 200_200},
		{199_000, 200_001, 399_500, 400_302},
		{300_000, 0, 601_500, 601_500},
		{900_000, 900_000, 4_502_000, 4_500_400},
	} {
		var p canary.Probe
		p.Tokens, p.Delivery.ReplyTokens = c.planned, 100
		p.Outcome.Status, p.Outcome.Usage = canary.Answered, canary.Usage{Prompt: c.reported, Reply: 20}
		if reserved, spent := tiered.Reserved(p.Intent).Money, tiered.Spent(p).Money; reserved != c.reserved || spent != c.spent {
			t.Errorf("%+v: reserved %d and spent %d", c, reserved, spent)
		}
	}
}

func TestTiersSurviveASnapshot(t *testing.T) {
	text, err := json.Marshal(tiered)
	var back canary.Budget
	if err != nil || json.Unmarshal(text, &back) != nil || back != tiered {
		t.Errorf("%s came back as %+v (%v)", text, back, err)
	}
}
