package main

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"crosstalk/canary"
	"crosstalk/internal/app/round"
	"crosstalk/internal/base/prose"
)

// cellRow is one scenario and band of a check.
type cellRow struct {
	Scenario canary.Scenario `json:"scenario"`
	Band     canary.Band     `json:"band"`
	Probes   int             `json:"probes"`
	Right    int             `json:"right"`
	Wrong    int             `json:"wrong"`
	Verdict  canary.Verdict  `json:"verdict"`
	Reason   string          `json:"reason,omitempty"`
}

func cellRows(r *round.Report) []cellRow {
	var rows []cellRow
	cells := r.State.Cells
	if r.State.Engine.Kind != "" {
		cells = append(slices.Clone(cells), canary.Cell{Scenario: canary.Capacity})
	}
	for _, c := range cells {
		row := cellRow{Scenario: c.Scenario, Band: c.Band}
		row.Verdict, row.Reason = r.State.CellVerdict(c, time.Now())
		for _, p := range r.Probes {
			if canary.KeyOf(p.Scenario, p.Band) != c.Key() || p.Outcome.Status == canary.Unsent {
				continue
			}
			row.Probes++
			if p.Outcome.Answer == canary.Right || p.Outcome.Caught {
				row.Right++
			} else if p.Outcome.Answer == canary.Wrong {
				row.Wrong++
			}
		}
		if !r.Partial || row.Probes > 0 {
			rows = append(rows, row)
		}
	}
	return rows
}

func spentIn(r *round.Report) (probes int, spent canary.Spend) {
	for _, p := range r.Probes {
		if p.Outcome.Status != canary.Unsent {
			probes, spent = probes+1, spent.Plus(r.Target.Budget.Spent(p))
		}
	}
	return probes, spent
}

func writeTables(con *console, reports []*round.Report) error {
	var out bytes.Buffer
	for _, r := range reports {
		writeTable(&out, r)
	}
	if len(reports) > 1 {
		fmt.Fprintf(&out, "\nVerdict of all %d targets: %s\n", len(reports), strings.ToUpper(string(worstOf(reports))))
	}
	_, err := out.WriteTo(con.out)
	return err
}

func writeTable(out io.Writer, r *round.Report) {
	fmt.Fprintf(out, "\n%s: %s at %s\n", r.Target.Name, r.Target.Subject(), r.Target.URL)
	if r.State.Window > 0 {
		fmt.Fprintf(out, "Window of %s tokens", canary.FormatTokens(r.State.Window))
		if r.State.Engine.Kind != "" {
			fmt.Fprintf(out, "; engine %s", r.State.Engine.Fingerprint())
		}
		if backends := len(r.State.Backends); backends > 1 {
			fmt.Fprintf(out, "; %d backends seen", backends)
		}
		fmt.Fprint(out, "\n\n")
		writeCells(out, cellRows(r))
	}
	writeVerdicts(out, r)
	writeFindings(out, r)
	if len(r.State.Untested) > 0 && !r.Partial {
		fmt.Fprintln(out, "\nNot tested")
		for _, subject := range slices.Sorted(maps.Keys(r.State.Untested)) {
			name := subject
			if does := canary.Scenario(subject).Info().Does; does != "" {
				name += " (" + does + ")"
			}
			fmt.Fprintf(out, "  %s: %s\n", name, r.State.Untested[subject])
		}
	}

	probes, spent := spentIn(r)
	cost := canary.FormatTokens(spent.Tokens) + " tokens"
	if spent.Money > 0 {
		cost += ", " + r.Target.Budget.FormatMoney(spent.Money)
	}
	reason := r.Reason
	if r.Verdict == canary.Pass {
		reason = "The probes could have seen a leak, and saw none. That bounds a rate; it proves nothing."
		if len(r.Findings) > 0 {
			reason += " The findings above are accepted, and left out of this verdict."
		}
	}
	fmt.Fprintf(out, "\n%s (%s, %s)\n%s\n", strings.ToUpper(string(r.Verdict)), prose.Count(probes, "probe"), cost, reason)
}

func writeCells(out io.Writer, rows []cellRow) {
	var padded strings.Builder
	table := tabwriter.NewWriter(&padded, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "  SCENARIO\tTOKENS\tPROBES\tRIGHT\tVERDICT\tWHAT IT DOES")
	var reasons []string
	for i, row := range rows {
		length, right, note, does := "", "", "", ""
		if i == 0 || rows[i-1].Scenario != row.Scenario {
			does = row.Scenario.Info().Does
		}
		if row.Band != (canary.Band{}) {
			length = row.Band.String()
		}
		if marked := row.Right + row.Wrong; marked > 0 {
			right = fmt.Sprintf("%d of %d", row.Right, marked)
		}
		if row.Verdict == canary.Blind {
			if !slices.Contains(reasons, row.Reason) {
				reasons = append(reasons, row.Reason)
			}
			note = fmt.Sprintf(" [%d]", slices.Index(reasons, row.Reason)+1)
		}
		fmt.Fprintf(table, "  %s\t%s\t%d\t%s\t%s%s\t%s\n", row.Scenario, length, row.Probes, right, row.Verdict, note, does)
	}
	_ = table.Flush() // It writes to a buffer.
	for line := range strings.Lines(padded.String()) {
		fmt.Fprintln(out, strings.TrimRight(line, " \n"))
	}
	for i, reason := range reasons {
		fmt.Fprintf(out, "  [%d] %s\n", i+1, reason)
	}
}

// writeVerdicts explains each verdict that r shows.
func writeVerdicts(out io.Writer, r *round.Report) {
	rows := cellRows(r)
	fmt.Fprintln(out)
	for _, v := range canary.Verdicts() {
		if v == r.Verdict || slices.ContainsFunc(rows, func(row cellRow) bool { return row.Verdict == v }) {
			fmt.Fprintf(out, "  %s means that %s.\n", v, v.Meaning())
		}
	}
}

// findingsByKind groups r's findings, the worst kind first.
func findingsByKind(r *round.Report) [][]canary.Finding {
	var groups [][]canary.Finding
	for _, kind := range canary.Kinds() {
		if of := slices.DeleteFunc(slices.Clone(r.Findings), func(f canary.Finding) bool { return f.Kind != kind }); len(of) > 0 {
			groups = append(groups, of)
		}
	}
	return groups
}

// writeFindings shows the first finding of each kind, and counts the others.
func writeFindings(out io.Writer, r *round.Report) {
	if len(r.Findings) > 0 {
		fmt.Fprintln(out, "\nFindings")
	}
	for _, of := range findingsByKind(r) {
		f := of[0]
		fmt.Fprintf(out, "  %s (%d): %s\n", f.Kind, len(of), f.Summary)
		if a := acceptanceOf(r, f.Kind); a != nil {
			fmt.Fprintf(out, "    %s\n", describeAcceptance(a))
		}
		var details []string
		for _, d := range [][2]string{{"request id", f.RequestID}, {"backend", f.Backend}} {
			if d[1] != "" {
				details = append(details, d[0]+" "+d[1])
			}
		}
		if f.ProbeID != 0 {
			fmt.Fprintf(out, "    %s\n", strings.Join(append([]string{fmt.Sprintf("probe %d", f.ProbeID)}, details...), ", "))
		}
	}
	if len(r.Conclusions) > 0 {
		fmt.Fprintf(out, "\nFollow-up\n  %s\n", strings.Join(r.Conclusions, "\n  "))
	}
}
