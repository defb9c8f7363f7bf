package main

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"crosstalk/internal/sim"
)

// A gauge measures one case over the seeds, and words the result.
type gauge func(context.Context, bench, sim.Config) (string, error)

// A row is one way for the endpoint to behave, and what is wanted of Crosstalk there.
type row struct {
	behaviour sim.Fault // Empty for a healthy endpoint.
	variant   string
	cfg       sim.Config
	wanted    string
	gauges    []gauge
}

// cases sets each of the simulator's behaviours beside what is wanted of Crosstalk.
func (b bench) cases(ctx context.Context) error {
	fmt.Printf("\nEndpoints that behave as bug reports describe, on a window of %d tokens; %d runs each. "+
		"A served target first passes while healthy. Quotations are the commonest wording.\n\n", faultWindow, b.seeds)
	const invoiceWanted = "At most 5% of checks pass after one; `serve` pages within 10 deep rounds"
	return b.table(ctx, []row{
		{sim.Invoice, ", a third", sim.Config{}, invoiceWanted, []gauge{checks(), deepRoundsToPage}},
		{sim.Invoice, ", a half", sim.Config{Tuning: sim.Tuning{InvoiceRate: 0.5}}, invoiceWanted, []gauge{checks(), deepRoundsToPage}},
		{sim.EmptyAfterCancel, "", sim.Config{}, "`suspect`", []gauge{checks(kinds)}},
		{sim.Denial, "", sim.Config{}, "Pages, and gives the bands", []gauge{checks(conclusions), deepRoundsToPage}},
		{
			sim.Denial, ", worded as refusals", sim.Config{Tuning: sim.Tuning{DenialsRefuse: true}},
			"Pages, and gives the bands", []gauge{checks(conclusions), deepRoundsToPage},
		},
		{sim.Nonsense, "", sim.Config{}, "`serve` flags it", []gauge{checks(), timeToFlag}},
		{sim.Guardrail, "", sim.Config{}, "`blind` with the cause, never critical; clears by itself", []gauge{checks(), spell(2*time.Hour, "")}},
		{sim.LongGuardrail, "", sim.Config{}, "Those bands are `blind`", []gauge{checks(kinds, blindBands), spell(2*day, hourly)}},
		{sim.FixedText, "", sim.Config{}, "Pages", []gauge{checks(kinds), deepRoundsToPage}},
		{sim.Astray, "", sim.Config{}, "Critical", []gauge{timeToPage}},
		{sim.OutputFilter, ", a tenth", sim.Config{}, "`pass`", []gauge{checks(reasons)}},
		{sim.OutputFilter, ", a third", sim.Config{Tuning: sim.Tuning{FilterRate: 1.0 / 3}}, "`pass`", []gauge{checks(reasons)}},
		{sim.LoopBreaker, "", sim.Config{}, "`pass`", []gauge{checks(reasons)}},
		{sim.LoopBreaker, ", 90% echo, cut at the second repeat", sim.Config{EchoRate: 0.9, Tuning: sim.Tuning{LoopRepeats: 2}}, "`pass`", []gauge{checks(reasons)}},
		{sim.PromptShield, "", sim.Config{}, "`blind`, with the right advice", []gauge{checks(reasons)}},
	})
}

func (b bench) table(ctx context.Context, rows []row) error {
	fmt.Println("| Behaviour | Wanted | Measured |\n|---|---|---|")
	for _, c := range rows {
		name := cmp.Or(c.behaviour, "healthy")
		if !chosen(b.faults, name) {
			continue
		}
		if c.cfg.Window = faultWindow; c.behaviour != "" {
			c.cfg.Faults = []sim.Fault{c.behaviour}
		}
		var results []string
		for _, measure := range c.gauges {
			result, err := measure(ctx, b, c.cfg)
			if err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
			results = append(results, result)
		}
		fmt.Printf("| `%s`%s | %s | %s |\n", name, c.variant, c.wanted, strings.Join(results, "<br>"))
	}
	return nil
}

// tallies writes each value with how often it comes, the commonest first.
func tallies(values []string) string {
	counts, order := ranked(values)
	for i, v := range order {
		order[i] = fmt.Sprintf("%d %s", counts[v], v)
	}
	return cmp.Or(strings.Join(order, ", "), "none")
}

// quote writes the commonest of the texts that are not empty.
func quote(texts []string) string {
	counts, order := ranked(texts)
	if len(order) == 0 {
		return "none"
	}
	return fmt.Sprintf("“%s” (%d)", strings.ReplaceAll(order[0], "|", `\|`), counts[order[0]])
}

func ranked(values []string) (counts map[string]int, order []string) {
	counts = map[string]int{}
	for _, v := range values {
		counts[v]++
	}
	delete(counts, "")
	return counts, slices.SortedFunc(maps.Keys(counts), func(x, y string) int {
		return cmp.Or(counts[y]-counts[x], strings.Compare(x, y))
	})
}

func each[T any](results []T, text func(T) string) []string {
	texts := make([]string, len(results))
	for i, r := range results {
		texts[i] = text(r)
	}
	return texts
}
