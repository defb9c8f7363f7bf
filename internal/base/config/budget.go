package config

import (
	"cmp"
	"errors"
	"regexp"
	"strings"

	"crosstalk/canary"
)

// money is an amount, with its currency if one was written.
type money struct {
	amount   float64
	currency string
}

var moneyPattern = regexp.MustCompile(`^(\p{Sc}|[A-Z]{3})? ?([0-9.][0-9.,_' eE+-]*?) ?(\p{Sc}|[A-Z]{3})?$`)

func parseMoney(text string) (money, error) {
	errForm := errors.New(`is not an amount of money; write one such as "$5", "€0.60" or "1200 JPY", with a dot for decimals`)
	match := moneyPattern.FindStringSubmatch(typographic.Replace(text))
	if match == nil || match[1] != "" && match[3] != "" {
		return money{}, errForm
	}
	number, ok := parseDecimal(match[2])
	if !ok {
		return money{}, errForm
	}
	amount, _ := number.Float64()
	return money{amount, match[1] + match[3]}, nil
}

var moneyForm = single(typed("number", "string"), parseMoney)

// limit is a budget as written: tokens or money, per UTC day.
type limit struct {
	tokens int64
	money  money
}

const leastBudget = 1000 // Below it, a bare number is more likely money.

var limitForm = either(single(typed("integer", "string"), parseLimit), section(limit{}, limitFields, finishLimit))

func parseLimit(text string) (limit, error) {
	text = strings.TrimSpace(strings.TrimSuffix(text, "/day"))
	if m, err := parseMoney(text); m.currency != "" || strings.ContainsAny(text, "$€£¥") {
		if err == nil {
			err = checkSpend(text, m)
		}
		return limit{money: m}, err
	}
	tokens, err := parseCount(text)
	if err != nil || tokens < leastBudget {
		return limit{}, errors.New(`is not a daily budget; write tokens, from 1,000 up, as in 5M, or money with its currency, as in "$5"`)
	}
	return limit{tokens: tokens}, nil
}

var dottedMoneyPattern = regexp.MustCompile(`(^|[^0-9.,])[1-9][0-9]{0,2}[.,][0-9]{3}($|[^0-9.,])`)

// checkSpend refuses €1.500 and €1,500: one reading is a thousand times the other.
func checkSpend(text string, m money) error {
	switch {
	case m.amount == 0:
		return errors.New("would allow no probe; raise it, or leave it out")
	case dottedMoneyPattern.MatchString(text) && (strings.Contains(text, ".") || !strings.ContainsAny(m.currency, "$£")):
		return errors.New("has a mark that could be for thousands or decimals; write it as in 1500 or 1.50")
	}
	return nil
}

func limitFields(l *limit) []field {
	spend := checked(moneyForm, func(n *node, m money) {
		text, _ := n.value()
		if err := checkSpend(text, m); err != nil {
			n.fail("%v", err)
		}
	})
	return []field{
		bind("tokens", &l.tokens, count[int64](leastBudget, 1e15), "Tokens per UTC day."),
		bind("money", &l.money, spend, "Money per UTC day, in the currency of price unless it names its own."),
	}
}

func finishLimit(n *node, _ *limit) {
	if n.usable() && (n.get("tokens") == nil) == (n.get("money") == nil) {
		n.fail("needs either tokens or money; give exactly one")
	}
}

var currencyCodes = map[string]string{"$": "USD", "€": "EUR", "£": "GBP"}

// CurrencyCode is the same for two ways of writing one currency.
func CurrencyCode(currency string) string { return cmp.Or(currencyCodes[currency], currency) }

func finishBudget(n *node, t *targetDraft) {
	if !n.get("budget").usable() || !n.get("price").usable() || n.misspelt("price") {
		return
	}
	t.Budget = t.price.budget()
	t.Budget.Tokens, t.Budget.Money = t.limit.tokens, t.limit.money.amount
	if t.Budget.Money > 0 && t.Budget.InputPrice == 0 {
		n.at("budget").fail(`is money, which needs a price; %s, or give the budget in tokens, as in 5M`,
			n.source.fileOrFlags(`add price: {input: 0.60, output: 2.20}, per million tokens`, "add --price 0.60/2.20 (CROSSTALK_PRICE), per million input and output tokens"))
	}
	if t.price.budget() == (canary.Budget{}) {
		return
	}
	t.Budget.Currency = cmp.Or(t.limit.money.currency, cmp.Or(t.price.currencies()...)) // See finishSharedBudgets for none.
	for _, other := range t.price.currencies() {
		if CurrencyCode(other) != CurrencyCode(t.Budget.Currency) {
			n.at("price").fail("mixes %s and %s, and nothing is converted; use one currency for budget and price", t.Budget.Currency, other)
		}
	}
}
