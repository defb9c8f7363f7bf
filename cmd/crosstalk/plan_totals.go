package main

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	"crosstalk/canary"
	"crosstalk/canary/schedule"
	"crosstalk/internal/base/config"
	"crosstalk/internal/base/prose"
)

// daysInMonth is the length of a month, as everywhere in a config.
const daysInMonth = 30.5

// total is a day's spend of several targets. Nothing is converted, so each currency
// has its own sum, under the first way that it was written.
type total struct {
	tokens int64
	money  map[string]int64
}

func (t *total) add(s canary.Spend, currency string) {
	if t.tokens += s.Tokens; s.Money == 0 {
		return
	}
	for written := range t.money {
		if config.CurrencyCode(written) == config.CurrencyCode(currency) {
			currency = written
		}
	}
	if t.money == nil {
		t.money = map[string]int64{}
	}
	t.money[currency] += s.Money
}

// columns writes the tokens and the money of that many days.
func (t total) columns(days float64) string {
	var sums []string
	for _, currency := range slices.Sorted(maps.Keys(t.money)) {
		sums = append(sums, canary.Budget{Currency: currency}.FormatMoney(int64(days*float64(t.money[currency]))))
	}
	return canary.FormatTokens(int64(days*float64(t.tokens))) + "\t" + cmp.Or(strings.Join(sums, " + "), "-")
}

// writeTotals ends a plan with what all its targets cost together. missing counts those
// that could not be planned.
func writeTotals(out io.Writer, plans []*schedule.Plan, missing int) {
	var need, expected, most total
	pools, unpriced, paced, blind := map[string]*total{}, 0, 0, 0
	for _, p := range plans {
		currency, pool := p.Target.Budget.Currency, p.Target.Caps.Pool
		need.add(p.Scheduled(), currency)
		expected.add(p.Expected(), currency)
		most.add(p.Most(), currency)
		if pool != "" {
			pools[pool] = cmp.Or(pools[pool], &total{})
			pools[pool].add(p.Expected(), currency)
		}
		if currency == "" {
			unpriced++
		}
		if p.Paced {
			paced++
		}
		if outOfReach(p) {
			blind++
		}
	}

	fmt.Fprintf(out, "\nFleet totals: %s\n\n", prose.Count(len(plans), "target"))
	for _, note := range []struct {
		n    int
		text string
	}{
		{missing, "Left out, as they could not be planned"}, {unpriced, "Without a price, so counted in tokens only"},
		{paced, "Probed less often than scheduled, for lack of budget"}, {blind, "Blind, for lack of budget"},
	} {
		if note.n > 0 {
			fmt.Fprintf(out, "  %s: %s.\n", note.text, prose.Count(note.n, "target"))
		}
	}
	if missing+unpriced+paced+blind > 0 {
		fmt.Fprintln(out)
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	row := func(name string, t total) {
		fmt.Fprintf(table, "  %s\t%s\t%s\n", name, t.columns(1), t.columns(daysInMonth))
	}
	fmt.Fprintln(table, "  \tTOKENS A DAY\tMONEY A DAY\tTOKENS A MONTH\tMONEY A MONTH")
	if paced > 0 {
		row("The schedules would need", need)
	}
	row("Expected", expected)
	for _, pool := range slices.Sorted(maps.Keys(pools)) {
		row("  of that, pool "+pool, *pools[pool])
	}
	row("With every budget spent", most)
	_ = table.Flush() // It writes to a buffer.
}

func outOfReach(p *schedule.Plan) bool {
	return slices.ContainsFunc(p.Cells, func(c canary.Cell) bool { return c.OutOfReach != "" })
}
