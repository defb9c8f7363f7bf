package config

import (
	"strings"
	"testing"

	"crosstalk/canary"
)

func TestPriceTiers(t *testing.T) {
	want := canary.Budget{Currency: "$", InputPrice: 1.25, OutputPrice: 10, Tiers: canary.PriceTiers{{Above: 200_000, Input: 2.5, Output: 15}}}
	for _, text := range []string{
		"{input: 1.25, output: 10, tiers: [{above: 200k, input: 2.50, output: 15}]}",
		`{input: 1.25, output: 10, tiers: {above: "200,000", input: $2.50, output: 15 USD}}`,
		"1.25/10; 2.50/15 above 200k",
		"$1.25 / $10 ; 2.50 USD / 15 USD Above 200000 tokens",
	} {
		equal(t, text, parse(t, oneTarget("price: "+text)).Targets[0].Budget, want)
	}
	for text, problem := range map[string]string{
		"1/2; 3/4":                                              "without a length",
		"1/2; 3/4 above 200k; 5/6 above 100k":                   "tier 2 does not start above",
		"2/8; 1/4 above 200k":                                   "tier 1 is cheaper",
		"$1; €2 above 200k":                                     "mixes $ and €",
		"1" + strings.Repeat("; 2 above 1M", 7):                 "over 6 tiers",
		"{input: 1, output: 2, tiers: [{input: 3, output: 4}]}": "above is missing",
	} {
		if _, err := Parse("test.yaml", []byte(oneTarget("price: "+text))); err == nil || !strings.Contains(err.Error(), problem) {
			t.Errorf("%s: %v, want %q", text, err, problem)
		}
	}
}
