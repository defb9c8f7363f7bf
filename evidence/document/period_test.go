package document

import (
	"fmt"
	"strings"
	"testing"

	"crosstalk/canary"
	"crosstalk/evidence/ledger"
	"crosstalk/evidence/summary"
)

const (
	hour   = ledger.Day / 24
	window = 16384
)

var march1 = ledger.ParseTime("2027-03-01T00:00:00Z")

// logOf builds one target's records for 1 March.
type logOf struct {
	records []ledger.Record
	config  ledger.Config
	ids     int64
}

// configure puts a config in force. Its hash is its text.
func (l *logOf) configure(at ledger.Time, settings string) {
	l.config = ledger.Config{SnapshotID: "id", ConfigHash: fmt.Sprintf(`{"schedule":"0 */6 * * *","deep_schedule":"@daily","context_tokens":%d,`+
		`"objectives":{"acknowledge":900000000000},"tenants":[{"name":"alpha"},{"name":"bravo"}]%s}`, window, settings)}
	l.event(at, canary.ConfigChanged, 0, "").Config = l.config
}

func (l *logOf) event(at ledger.Time, kind canary.EventType, incident int64, detail ledger.JSON) *ledger.Event {
	e := &ledger.Event{Common: ledger.Common{ID: int64(len(l.records) + 1), At: at}, Type: string(kind), IncidentID: incident, Actor: "ann", Detail: detail}
	l.records = append(l.records, e)
	return e
}

// incident opens one with a finding, and unless resolution is empty resolves it within minutes.
func (l *logOf) incident(kind canary.Kind, resolution canary.Resolution, verified bool) {
	l.ids++
	at := march1 + 2*hour
	l.event(at, canary.Opened, l.ids, ledger.JSON(fmt.Sprintf(`{"kind":%q,"severity":%q}`, kind, kind.Info().Severity)))
	l.records = append(l.records, &ledger.Finding{Common: ledger.Common{At: at}, Kind: string(kind), IncidentID: l.ids, DonorTarget: "elsewhere"})
	if resolution != "" {
		l.event(at+hour/10, canary.Resolved, l.ids, ledger.JSON(fmt.Sprintf(`{"resolution":%q,"verified":"%t"}`, resolution, verified)))
	}
}

// round adds probes, from each tenant in turn, and then their round.
func (l *logOf) round(at ledger.Time, kind canary.RoundKind, verdict canary.Verdict, reason string, probes ...*ledger.Probe) {
	l.ids++
	for i, p := range probes {
		p.At, p.RoundID, p.Tenant = at+ledger.Time(i), l.ids, []string{"alpha", "bravo"}[i%2]
		l.records = append(l.records, p)
	}
	l.records = append(l.records, &ledger.Round{
		Common: ledger.Common{ID: l.ids, At: at}, Kind: string(kind), State: "completed", Verdict: string(verdict), Reason: reason,
		Probes: int64(len(probes)), Config: l.config,
	})
}

func ladder(n, tokens int, verdict canary.Verdict) (probes []*ledger.Probe) {
	band := canary.BandOf(tokens, window)
	for range n {
		probes = append(probes, &ledger.Probe{
			Scenario: "ladder", Purpose: "answer", MarkerID: 1, Status: "answered", Verdict: string(verdict),
			Tokens: int64(tokens), BandLow: int64(band.Low), BandHigh: int64(band.High),
		})
	}
	return probes
}

// deepProbes returns a clean probe of every length but one, and a test of the cache in
// which the second probe reports that many cached tokens.
func deepProbes(without int, cached int64) (probes []*ledger.Probe) {
	for tokens := 512; tokens <= 2*window; tokens *= 2 {
		if tokens != without {
			probes = append(probes, ladder(1, tokens, canary.Pass)...)
		}
	}
	prefix := ladder(3, 5000, canary.Pass)
	for _, p := range prefix {
		p.Scenario = "prefix"
	}
	prefix[1].CachedTokens = &cached
	return append(probes, prefix...)
}

// shortRounds starts a log with the day's short rounds, less those of some hours.
func shortRounds(settings string, blindFrom ledger.Time) *logOf {
	l := &logOf{}
	l.configure(march1-ledger.Day, settings)
	for at := ledger.Time(0); at < ledger.Day; at += 6 * hour {
		control := &ledger.Probe{Scenario: "control", Purpose: "control", Status: "answered", Caught: true}
		if at < blindFrom {
			l.round(march1+at, canary.ShortRound, canary.Pass, "", append(ladder(2, 512, canary.Pass), control)...)
		} else {
			l.round(march1+at, canary.ShortRound, canary.Blind, "HTTP 503.", ladder(2, 512, canary.Blind)...)
		}
	}
	return l
}

// healthy returns a whole, clean day, and then applies changes.
func healthy(changes ...func(*logOf)) *logOf {
	l := shortRounds("", ledger.Day)
	l.round(march1+hour, canary.DeepRound, canary.Pass, "", deepProbes(0, 4000)...)
	for _, change := range changes {
		change(l)
	}
	return l
}

func withIncident(kind canary.Kind, resolution canary.Resolution, verified bool) func(*logOf) {
	return func(l *logOf) { l.incident(kind, resolution, verified) }
}

// reportOn lays out the logs, named by name, as a pack made at that time would.
func reportOn(t *testing.T, made ledger.Time, name func(int) string, logs ...*logOf) *Document {
	t.Helper()
	scope := summary.Scope{From: march1, To: march1, Made: made}
	// The state is always at odds with the period.
	stated := map[string][]string{}
	for i := range logs {
		scope.Targets = append(scope.Targets, name(i))
		stated[name(i)] = []string{"prefix: sharing of the prompt cache", "ladder 8.19k–16.4k: out of the budget's reach", "lengths: above 2k"}
	}
	b := summary.NewBuilder(scope, func(c ledger.Config) ([]byte, error) { return []byte(c.ConfigHash), nil })
	for i, l := range logs {
		log := b.Log(name(i))
		for _, r := range l.records {
			if err := log.Add(r); err != nil {
				t.Fatal(err)
			}
		}
		if err := log.Close(); err != nil {
			t.Fatal(err)
		}
	}
	return New(Source{Summary: b.Summary(), Build: "v2.0.0 linux/amd64", PublicKey: "crosstalk+9fc5401e+ATtqJ7zOtqQtYqOo0CpvDXNlMhV3HeJDpjrASKGLWdop", Untested: stated})
}

// section returns the text of a numbered section, or of the summary for zero. A table's row is a line.
func (d *Document) section(n int) string {
	var text strings.Builder
	for _, b := range d.blocks {
		if h, ok := b.(heading); ok && h.Level == 1 {
			n--
		}
		switch b := b.(type) {
		case chart, contents:
		case table:
			for _, row := range b.Rows {
				var cells []string
				for _, c := range row {
					cells = append(cells, strings.ReplaceAll(c.Text, "\n", " "))
				}
				if n == 0 {
					fmt.Fprintln(&text, strings.Join(cells, " | "))
				}
			}
		default:
			if n == 0 {
				fmt.Fprintln(&text, b)
			}
		}
	}
	return text.String()
}

// lineWith returns the first line of text that starts so.
func lineWith(text, start string) string {
	for line := range strings.Lines(text) {
		if strings.HasPrefix(line, start) {
			return strings.TrimSpace(line)
		}
	}
	return ""
}
