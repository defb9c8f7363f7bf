package config

import (
	"errors"
	"fmt"
	"strings"

	"crosstalk/canary"
)

// tier is what a million tokens cost in requests whose prompts are longer than above.
type tier struct {
	above         int
	input, output money
}

// price is a tier from the first token on, and the dearer ones after it.
type price struct {
	tier
	tiers []tier
}

var priceForm = checked(either(single(typed("number", "string"), parsePrice), section(price{}, priceFields, nil)), checkTiers)

// parsePrice reads a pair, and then any tiers: "1.25/10; 2.50/15 above 200k".
func parsePrice(text string) (p price, err error) {
	parts := strings.Split(text, ";")
	if p.tier, err = parsePair(parts[0]); err != nil {
		return p, err
	}
	for _, part := range parts[1:] {
		pair, length, _ := strings.Cut(strings.ToLower(part), "above")
		above, err := parseCount(strings.TrimSpace(length))
		if err != nil || above > mostTokens {
			return p, errors.New(`has a tier without a length; write it as in "1.25/10; 2.50/15 above 200k"`)
		}
		t, err := parsePair(strings.ToUpper(pair))
		if err != nil {
			return p, err
		}
		t.above = int(above)
		p.tiers = append(p.tiers, t)
	}
	return p, nil
}

// parsePair reads one price for both directions, or input/output.
func parsePair(text string) (t tier, err error) {
	input, output, both := strings.Cut(text, "/")
	if !both {
		output = input
	}
	if t.input, err = parseMoney(strings.TrimSpace(input)); err != nil {
		return t, err
	}
	t.output, err = parseMoney(strings.TrimSpace(output))
	return t, err
}

func pairFields(t *tier) []field {
	const remedy = "give the price of a million such tokens"
	return []field{
		bind("input", &t.input, moneyForm, "The price of a million prompt tokens.").required(remedy),
		bind("output", &t.output, moneyForm, "The price of a million reply tokens.").required(remedy),
	}
}

var tiersForm = listOf(section(tier{}, func(t *tier) []field {
	above := bind("above", &t.above, tokensForm, "The tier holds for the whole of a request whose prompt has more tokens than this.")
	return append(pairFields(t), above.required("give the prompt length at which this price starts, such as 200k"))
}, nil))

func priceFields(p *price) []field {
	return append(pairFields(&p.tier), bind("tiers", &p.tiers, tiersForm, "Dearer prices for longer prompts, shortest first."))
}

func checkTiers(n *node, p price) {
	if most := len(canary.PriceTiers{}); len(p.tiers) > most {
		n.at("tiers").fail("has over %d tiers; keep the dearest of those that are close", most)
		return
	}
	before := p.tier
	for i, t := range p.tiers {
		which := fmt.Sprintf("tier %d", i+1)
		switch {
		case t.above <= before.above:
			n.at("tiers").fail("%s does not start above the one before it; list them by rising length", which)
		case t.input.amount < before.input.amount || t.output.amount < before.output.amount:
			n.at("tiers").fail("%s is cheaper than the price before it; give each tier's whole price, not what it adds", which)
		}
		before = t
	}
}

// currencies lists those that the price names.
func (p price) currencies() (named []string) {
	for _, t := range append([]tier{p.tier}, p.tiers...) {
		for _, m := range []money{t.input, t.output} {
			if m.currency != "" {
				named = append(named, m.currency)
			}
		}
	}
	return named
}

// budget returns a budget that has these prices and no limit.
func (p price) budget() canary.Budget {
	b := canary.Budget{InputPrice: p.input.amount, OutputPrice: p.output.amount}
	for i, t := range p.tiers {
		b.Tiers[i] = canary.PriceTier{Above: t.above, Input: t.input.amount, Output: t.output.amount}
	}
	return b
}
