package summary

import (
	"cmp"
	"maps"
	"slices"

	"crosstalk/canary"
	"crosstalk/evidence/ledger"
)

// Builder sums a pack's logs, one after another, in one pass.
type Builder struct {
	summary Summary
	config  func(ledger.Config) ([]byte, error)
}

// NewBuilder starts a summary. config returns the text of a config that a record names.
func NewBuilder(scope Scope, config func(ledger.Config) ([]byte, error)) *Builder {
	return NewBuilderOf(Format, scope, config)
}

// NewBuilderOf is NewBuilder for a pack of that format, which may be an earlier one.
func NewBuilderOf(format int, scope Scope, config func(ledger.Config) ([]byte, error)) *Builder {
	s := Summary{Scope: scope, Totals: Totals{Findings: map[string]int{}}, Targets: []*Target{}}
	if format > 1 {
		s.Format, s.Unfinished = format, !scope.Ended()
	}
	return &Builder{summary: s, config: config}
}

// Summary returns the sum of the logs that have been closed.
func (b *Builder) Summary() *Summary {
	b.summary.Result = overall(b.summary.Targets)
	return &b.summary
}

// Log sums one log. It takes the records in the log's order.
type Log struct {
	builder *Builder
	scope   Scope
	target  Target
	// assessed is false for format 1.
	assessed bool

	days     map[ledger.Time]*Day
	bands    map[[2]int64]*Band
	configs  map[string]*Config
	pairs    pairs
	slots    slots
	events   []*ledger.Event
	findings map[int64]int // By incident.
	// loose holds the time of each kind's last finding that joined no incident.
	loose map[string]ledger.Time
	// tallies and cacheTrials go by round. A tally is dropped when its round arrives.
	tallies     map[int64]*tally
	cacheTrials map[int64]*cacheTrial
	// long is set once a round with long prompts could have seen a leak.
	long bool
	// incidentsExpired is set if retention of incident evidence has reached the period.
	incidentsExpired bool
}

// Log starts a log.
func (b *Builder) Log(name string) *Log {
	return &Log{
		builder: b, scope: b.summary.Scope, assessed: b.summary.Format > 1,
		target: Target{
			Name: name, Totals: Totals{Findings: map[string]int{}}, FirstFindings: map[string]string{},
			Statuses: map[string]int{}, Scenarios: map[string]*Probes{},
		},
		days: map[ledger.Time]*Day{}, bands: map[[2]int64]*Band{}, configs: map[string]*Config{}, findings: map[int64]int{},
		loose: map[string]ledger.Time{}, tallies: map[int64]*tally{}, cacheTrials: map[int64]*cacheTrial{},
	}
}

// Add counts a record. Of those outside the period, only events are of use, and
// probes of a round that ran past its end.
func (l *Log) Add(record ledger.Record) error {
	switch r := record.(type) {
	case *ledger.Event:
		l.events = append(l.events, r)
	case *ledger.Probe:
		if l.assessed {
			at(l.tallies, r.RoundID).add(r)
		}
	case *ledger.Round:
		defer delete(l.tallies, r.ID)
	}
	if !l.scope.Holds(record.Time()) {
		return nil
	}
	switch r := record.(type) {
	case *ledger.Round:
		return l.addRound(r)
	case *ledger.Probe:
		l.addProbe(r)
	case *ledger.Finding:
		if l.target.Findings[r.Kind]++; l.target.Findings[r.Kind] == 1 {
			l.target.FirstFindings[r.Kind] = r.Summary
		}
		if l.findings[r.IncidentID]++; r.IncidentID == 0 {
			l.loose[r.Kind] = max(l.loose[r.Kind], r.At)
		}
		l.pairs.addFinding(r)
	}
	return nil
}

// Expired notes that n records of a page that touches the period are gone.
func (l *Log) Expired(page ledger.Page, n int) {
	l.target.Expired += n
	l.slots.expiredThrough = max(l.slots.expiredThrough, page.Latest)
}

// IncidentsExpired notes that retention of incident evidence has reached the period.
// An incident that was unresolved in it may be gone, with no trace on its pages.
func (l *Log) IncidentsExpired() { l.incidentsExpired = true }

func (l *Log) day(t ledger.Time) *Day {
	d := at(l.days, t/ledger.Day)
	d.Start = t - t%ledger.Day
	return d
}

func (l *Log) addRound(record *ledger.Round) error {
	r := judgedRound{Round: record}
	if probes := l.tallies[r.ID]; probes != nil {
		r.fumbled, r.clean = probes.fumbled(record), probes.Pass
	}
	l.day(r.At).Rounds.count(r)
	kind := canary.RoundKind(r.Kind)
	if kind.Scheduled() {
		l.target.Scheduled.count(r)
		l.slots.add(r)
	} else {
		l.target.Other.count(r)
	}
	switch kind {
	case canary.DeepRound, canary.RolloutRound, canary.CatchUpRound, canary.CheckRound:
		l.long = l.long || r.sighted()
	}
	c, err := l.config(r.Config, r.At)
	if err != nil {
		return err
	}
	if c.Rounds++; l.cacheTrials[r.ID] != nil {
		l.cacheTrials[r.ID].config = c
	}
	return nil
}

func (l *Log) addProbe(p *ledger.Probe) {
	t := &l.target
	t.Probes.count(p.Verdict)
	t.Statuses[p.Status]++
	l.day(p.At).Probes.count(p.Verdict)
	at(t.Scenarios, p.Scenario).count(p.Verdict)
	purpose := canary.Purpose(p.Purpose)
	if purpose == canary.ToBeCaught && canary.Status(p.Status) != canary.Unsent {
		t.Controls.count(p)
	}
	past := p.BandHigh == 0 && p.BandLow > 0
	if p.Verdict != "" && (purpose == canary.ToAnswer || past || canary.Verdict(p.Verdict) == canary.Leak) {
		b := at(l.bands, [2]int64{p.BandLow, p.BandHigh})
		b.Low, b.High = p.BandLow, p.BandHigh
		b.Probes.count(p.Verdict)
	}
	if canary.Scenario(p.Scenario) == canary.Prefix && purpose == canary.ToAnswer && canary.Status(p.Status) == canary.Answered {
		at(l.cacheTrials, p.RoundID).add(p)
	}
	l.pairs.addProbe(p)
}

// Close adds the log to the summary.
func (l *Log) Close() error {
	t, s := &l.target, &l.builder.summary
	events := Relevant(l.events, l.scope)
	served, err := l.servedSpans(events)
	if err != nil {
		return err
	}
	t.Configs = slices.SortedFunc(maps.Values(l.configs), func(a, b *Config) int {
		return cmp.Or(cmp.Compare(a.From, b.From), cmp.Compare(a.Hash, b.Hash))
	})
	t.Incidents, t.Events = incidentsOf(events, l.findings)
	if t.Name == ledger.Administration {
		s.Administration = t.Activity
		return nil
	}
	quiet := len(l.days) == 0 && len(served) == 0 && len(t.Incidents) == 0 && len(t.Findings) == 0 && t.Expired == 0 && !t.LeakedOut()
	if quiet && !slices.Contains(l.scope.Targets, t.Name) {
		return nil
	}

	t.Simulated = slices.ContainsFunc(t.Configs, func(c *Config) bool { return c.settings.Simulated })
	t.Days = slices.SortedFunc(maps.Values(l.days), func(a, b *Day) int { return cmp.Compare(a.Start, b.Start) })
	t.Bands = boundBands(l.bands)
	t.Pairs = l.pairs.list()
	t.Gaps, t.Unrecorded = l.slots.gaps(l.scope, served)
	t.Objectives = l.objectives()
	t.Shortfalls = l.shortfalls()
	if t.Result = resultOf(t, l.scope); l.assessed {
		l.assess()
	}
	s.add(t.Totals)
	target := *t // A copy, which keeps nothing else of l alive.
	s.Targets = append(s.Targets, &target)
	return nil
}
