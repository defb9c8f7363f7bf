package document

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"crosstalk/canary"
	"crosstalk/evidence/ledger"
	"crosstalk/evidence/summary"
	"crosstalk/internal/base/prose"
)

// share writes a percentage, rounded down so that only the whole is 100%.
func share(part, whole int) string {
	if whole == 0 {
		return "–"
	}
	return strconv.FormatFloat(float64(part*10_000/whole)/100, 'f', -1, 64) + "%"
}

func percent(fraction float64) string { return strconv.FormatFloat(fraction*100, 'g', 6, 64) + "%" }

// rate writes an upper bound, rounding toward the more cautious.
func rate(bound float64) string {
	if bound >= 1 {
		return "no bound"
	}
	// The bound has three figures. The exponent is set aside, to write it without one.
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(bound*100, 'e', 2, 64), 64)
	text := strconv.FormatFloat(rounded, 'f', -1, 64) + "%"
	if bound > 0.1 {
		return text
	}
	n, unit := int(1/bound), 1
	for n/unit >= 1000 {
		unit *= 10
	}
	return text + " (1 in " + prose.Number(n/unit*unit) + ")"
}

func day(t ledger.Time) string   { return t.UTC().Format("2 January 2006") }
func stamp(t ledger.Time) string { return t.UTC().Format(time.DateTime) }

func period(s summary.Scope) string {
	if s.From == s.To {
		return day(s.From)
	}
	return day(s.From) + " to " + day(s.To)
}

// span writes a length of time in its two largest units.
func span(seconds int64) string {
	units := []struct {
		name    string
		seconds int64
	}{{"d", 86400}, {"h", 3600}, {"min", 60}, {"s", 1}}
	for i, u := range units[:3] {
		if seconds >= u.seconds {
			text := fmt.Sprintf("%d %s", seconds/u.seconds, u.name)
			if rest := seconds % u.seconds / units[i+1].seconds; rest > 0 {
				text += fmt.Sprintf(" %d %s", rest, units[i+1].name)
			}
			return text
		}
	}
	return fmt.Sprintf("%d s", seconds)
}

// list writes "a, b and c", and past most items says how many more there are.
func list(items []string, most int) string {
	if more := len(items) - most; more > 0 {
		items = append(items[:most:most], prose.Number(more)+" more")
	}
	if n := len(items); n > 1 {
		return strings.Join(items[:n-1], ", ") + " and " + items[n-1]
	}
	return strings.Join(items, "")
}

// sentence turns a name or a phrase into words that start with a capital.
func sentence(name string) string {
	if name == "" || name[0] < 'a' || name[0] > 'z' {
		return name
	}
	first, rest, spaced := strings.Cut(name, " ")
	if first = strings.ReplaceAll(first, "_", " "); spaced {
		first += " " + rest
	}
	return strings.ToUpper(first[:1]) + first[1:]
}

// label names a target, and says if it is simulated.
func label(t *summary.Target) string {
	switch {
	case t.StandIn:
		return t.Name + " (list of models)"
	case t.Simulated:
		return t.Name + " (simulated)"
	}
	return t.Name
}

func names(targets []*summary.Target) []string {
	all := make([]string, len(targets))
	for i, t := range targets {
		all[i] = t.Name
	}
	return all
}

func kindName(kind string) string { return canary.Kind(kind).Info().Title }

// gravity orders kinds, worst first.
func gravity(kind string) int {
	if i := slices.Index(canary.Kinds(), canary.Kind(kind)); i >= 0 {
		return i
	}
	return len(canary.Kinds())
}

func scenarioName(s canary.Scenario) string {
	return strings.TrimSuffix(sentence(string(s))+": "+s.Info().Title, ": ")
}
