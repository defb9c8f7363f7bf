package evidence

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"crosstalk/evidence/ledger"
	"crosstalk/evidence/summary"
)

// tableOf names the table of the period's records of one kind.
func tableOf(kind ledger.Kind) string { return kind.String() + "s.csv" }

// fielder is a row of a table.
type fielder interface{ Fields(ledger.FieldWriter) }

// csvLine writes a row's values, or with names set its columns' names.
type csvLine struct {
	b     []byte
	names bool
}

func csvHeader(row fielder) []byte { return (&csvLine{names: true}).of(row) }

// of returns the row's line, which is good until the next call.
func (l *csvLine) of(row fielder) []byte {
	l.b = l.b[:0]
	row.Fields(l)
	l.b[len(l.b)-1] = '\n'
	return l.b
}

// header writes the column's name, if that is what is wanted.
func (l *csvLine) header(name string) bool {
	if l.names {
		l.b = append(append(l.b, name...), ',')
	}
	return l.names
}

func (l *csvLine) Int(name string, v int64) {
	if !l.header(name) {
		l.b = append(strconv.AppendInt(l.b, v, 10), ',')
	}
}

func (l *csvLine) Optional(name string, v *int64) {
	if v == nil {
		l.Text(name, "")
	} else {
		l.Int(name, *v)
	}
}

func (l *csvLine) Flag(name string, v bool) { l.Text(name, strconv.FormatBool(v)) }

func (l *csvLine) Time(name string, v ledger.Time) {
	if l.header(name) {
		return
	}
	if v != 0 {
		l.b, _ = v.AppendText(l.b)
	}
	l.b = append(l.b, ',')
}

func (l *csvLine) JSON(name string, v ledger.JSON) {
	if v == "null" {
		v = ""
	}
	l.Text(name, string(v))
}

// Text quotes every cell that is more than a word, and puts an apostrophe before
// what a spreadsheet would run as a formula or turn into a number. One that expects
// another separator ignores quotes in the middle of a line, and starts a cell at
// each semicolon, tab or line break, so a formula there gets an apostrophe too.
func (l *csvLine) Text(name, v string) {
	switch {
	case l.header(name):
	case isWord(v) && !readsAsNumber(v):
		l.b = append(append(l.b, v...), ',')
	default:
		l.b = append(l.b, '"')
		if readsAsFormula(v) || readsAsNumber(v) {
			l.b = append(l.b, '\'')
		}
		for i := range len(v) {
			if l.b = append(l.b, v[i]); v[i] == '"' {
				l.b = append(l.b, '"')
			} else if strings.IndexByte(";\t\r\n", v[i]) >= 0 && startsFormula(strings.TrimLeft(v[i+1:], ` "`)) {
				l.b = append(l.b, '\'')
			}
		}
		l.b = append(l.b, '"', ',')
	}
}

func isWord(s string) bool {
	for i := range len(s) {
		c := s[i]
		letter := 'a' <= c|0x20 && c|0x20 <= 'z'
		if !letter && (c < '0' || c > '9') && c != '_' && (c != '-' || i == 0) {
			return false
		}
	}
	return true
}

func readsAsFormula(s string) bool {
	rest := strings.TrimLeftFunc(s, func(r rune) bool { return r <= ' ' || unicode.IsSpace(r) })
	return len(rest) < len(s) || startsFormula(rest)
}

func startsFormula(s string) bool {
	first, _ := utf8.DecodeRuneInString(s)
	return strings.ContainsRune("=+-@＝＋－＠", first)
}

// readsAsNumber catches ids such as 00123, 12e45 and 3-4.
func readsAsNumber(s string) bool {
	return s != "" && '0' <= s[0] && s[0] <= '9' && strings.TrimLeft(s, "0123456789eE.,:/-") == ""
}

type gapRow struct {
	target string
	summary.Gap
}

func (g gapRow) Fields(w ledger.FieldWriter) {
	w.Text("target", g.target)
	w.Text("schedule", g.Schedule)
	w.Time("from", g.From)
	w.Time("to", g.To)
	w.Int("slots", int64(g.Slots))
	w.Text("cause", g.Cause)
	w.Text("reason", g.Reason)
}

type incidentRow struct {
	target string
	summary.Incident
}

func (i incidentRow) Fields(w ledger.FieldWriter) {
	step := func(name string, s *summary.Step) {
		var seconds *int64
		if s == nil {
			s = &summary.Step{}
		} else {
			seconds = &s.Seconds
		}
		w.Time(name+"_at", s.At)
		w.Optional(name+"_after_s", seconds)
		w.Text(name+"_by", s.By)
	}
	w.Int("id", i.ID)
	w.Text("target", i.target)
	w.Text("kind", i.Kind)
	w.Text("severity", i.Severity)
	w.Text("summary", i.Summary)
	w.Int("findings", int64(i.Findings))
	w.Time("opened_at", i.OpenedAt)
	step("notified", i.Notified)
	step("acknowledged", i.Acknowledged)
	step("resolved", i.Resolved)
	w.Text("resolution", i.Resolution)
	w.Flag("verified", i.Verified)
}

// summaryTables returns the tables that come from the summary, by file name.
func summaryTables(s *summary.Summary) map[string][]byte {
	gaps, incidents := csvHeader(gapRow{}), csvHeader(incidentRow{})
	var line csvLine
	for _, t := range s.Targets {
		for _, g := range t.Gaps {
			gaps = append(gaps, line.of(gapRow{t.Name, g})...)
		}
		for _, i := range t.Incidents {
			incidents = append(incidents, line.of(incidentRow{t.Name, *i})...)
		}
	}
	return map[string][]byte{gapsFile: gaps, incidentsFile: incidents}
}
