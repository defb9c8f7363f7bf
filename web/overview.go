package web

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"crosstalk/canary"
	"crosstalk/internal/base/prose"
	"crosstalk/store"
	"crosstalk/web/chart"
)

// targetStatus is where a target stands.
type targetStatus struct {
	Name      string            `json:"name"`
	Model     string            `json:"model"`
	Labels    map[string]string `json:"labels,omitempty"`
	Simulated bool              `json:"simulated"`
	Served    bool              `json:"served" doc:"False if only check knows the target, or it has left the config."`
	Paused    bool              `json:"paused"`
	Thinned   bool              `json:"thinned" doc:"Most short slots are being skipped, as each round outlasts its interval."`
	canary.Standing
	Since  time.Time   `json:"since" doc:"When the verdict began."`
	Budget budgetToday `json:"budget"`
	// Silences is filled in by whoever has read them.
	Silences []silenceStatus `json:"silences,omitempty" doc:"Those in force that cover it."`
}

// muted returns t with those of the silences that cover it.
func (t targetStatus) muted(silences []silenceStatus) targetStatus {
	t.Silences = slices.DeleteFunc(slices.Clone(silences), func(m silenceStatus) bool { return !m.Covers(t.Name, t.Labels) })
	return t
}

type budgetToday struct {
	Spent int64  `json:"spent" doc:"In this UTC day."`
	Daily int64  `json:"daily" doc:"Zero until the first round has planned it."`
	Unit  string `json:"unit" doc:"tokens, or millionths of the currency."`
	Paced bool   `json:"paced" doc:"The budget is less than the schedules need."`
	terms canary.Budget
}

// Percent is the share spent.
func (b budgetToday) Percent() int64 { return b.Spent * 100 / max(b.Daily, 1) }

func (b budgetToday) String() string {
	return strings.TrimSuffix(b.terms.Format(b.Spent), " tokens") + " of " + b.terms.Format(b.Daily)
}

func statusOf(t store.TargetSummary) targetStatus {
	status := targetStatus{
		Name: t.Config.Name, Model: t.Config.Subject(), Labels: t.Config.Labels, Simulated: t.Config.Simulated,
		Served: t.Served, Paused: t.Paused, Thinned: t.Thinned && t.Served && !t.Paused, Standing: t.Standing, Since: t.Since,
		Budget: budgetToday{Spent: t.Spent, Daily: t.Allowance.Daily, Unit: "tokens", Paced: t.Allowance.Paced, terms: t.Config.Budget},
	}
	if t.Config.Budget.InMoney() {
		status.Budget.Unit = "millionths"
	}
	if !t.Served && status.Verdict == canary.Blind {
		status.Reason = "It is not in the config of the running service, so nothing is scheduled for it."
	}
	return status
}

type targetQuery struct {
	Verdict canary.Verdict `json:"verdict,omitempty"`
	Search  string         `json:"search,omitempty" doc:"A part of the name, of the model, or of a label written as name=value."`
}

func (q targetQuery) matches(t targetStatus) bool {
	text := t.Name + "\n" + t.Model
	for name, value := range t.Labels {
		text += "\n" + name + "=" + value
	}
	return (q.Verdict == "" || q.Verdict == t.Verdict) && strings.Contains(strings.ToLower(text), strings.ToLower(q.Search))
}

type targetList struct {
	Verdict canary.Verdict         `json:"verdict" doc:"The worst among all targets, whatever the filter."`
	Counts  map[canary.Verdict]int `json:"counts" doc:"All targets by verdict, whatever the filter."`
	Targets []targetStatus         `json:"targets" doc:"Worst first, then by name. One that has left the config stays until its incidents are resolved."`
}

// listedTargets is those that are served, and those that have left with an incident unresolved.
func (c *call) listedTargets() ([]store.TargetSummary, error) {
	served, err := c.Store.TargetSummaries(c.ctx, c.now)
	if err != nil {
		return nil, err
	}
	removed, err := c.Store.RemovedTargets(c.ctx, c.now)
	return append(served, removed...), err
}

func listTargets(c *call, q targetQuery) (targetList, error) {
	summaries, err := c.listedTargets()
	if err != nil {
		return targetList{}, err
	}
	silences, err := c.silencesInForce()
	if err != nil {
		return targetList{}, err
	}
	out := targetList{Counts: map[canary.Verdict]int{}, Targets: []targetStatus{}}
	worstFirst := canary.Verdicts()
	for _, v := range worstFirst {
		out.Counts[v] = 0
	}
	var verdicts []canary.Verdict
	for _, summary := range summaries {
		t := statusOf(summary).muted(silences)
		out.Counts[t.Verdict]++
		if verdicts = append(verdicts, t.Verdict); q.matches(t) {
			out.Targets = append(out.Targets, t)
		}
	}
	out.Verdict = canary.Worst(verdicts...)
	slices.SortStableFunc(out.Targets, func(a, b targetStatus) int {
		return cmp.Compare(slices.Index(worstFirst, a.Verdict), slices.Index(worstFirst, b.Verdict))
	})
	return out, nil
}

// Total counts the targets, whatever the filter.
func (l targetList) Total() (n int) {
	for _, count := range l.Counts {
		n += count
	}
	return n
}

// Headline says the one thing to know from across a room.
func (p overviewPage) Headline() string {
	l := p.targetList
	n, total := l.Counts[l.Verdict], l.Total()
	switch {
	case total == 0:
		return "No targets are being probed"
	case l.Verdict == canary.Pass && p.Unresolved.Total > 0 && p.Unresolved.Worst[0].Kind.Verdict() == canary.Leak:
		return "Passing again, with a leak still unresolved"
	case l.Verdict == canary.Pass:
		return "No leak seen on " + prose.Count(n, "target")
	}
	verb := "are"
	if n == 1 {
		verb = "is"
	}
	state := map[canary.Verdict]string{canary.Leak: "leaking", canary.Suspect: "suspect", canary.Blind: "blind"}[l.Verdict]
	if n == total {
		return fmt.Sprintf("%s %s %s", prose.Count(n, "target"), verb, state)
	}
	return fmt.Sprintf("%d of %s %s %s", n, prose.Count(total, "target"), verb, state)
}

const targetsPerPage = 50

type overviewQuery struct {
	targetQuery
	Skip int `json:"skip,omitempty"`
}

type overviewPage struct {
	targetList
	// Matched counts the targets that pass the filter, on all pages. Next is the
	// Skip of the next page, if there is one.
	Matched, Next int
	Strips        map[string]chart.Strip
	Unresolved    unresolvedList
	// Silences is the first few in force, and MoreSilences counts the rest.
	Silences     []silenceStatus
	MoreSilences int
}

const silencesShown = 3

func showOverview(c *call, q overviewQuery) (p overviewPage, err error) {
	if p.targetList, err = listTargets(c, q.targetQuery); err != nil {
		return p, err
	}
	p.Matched = len(p.Targets)
	if p.Targets = p.Targets[min(q.Skip, p.Matched):]; len(p.Targets) > targetsPerPage {
		p.Targets, p.Next = p.Targets[:targetsPerPage], q.Skip+targetsPerPage
	}
	names := make([]string, len(p.Targets))
	for i, t := range p.Targets {
		names[i] = t.Name
	}
	trends, err := c.Store.VerdictTrends(c.ctx, names, store.ColumnsUntil(c.now, time.Hour, 24))
	if err != nil {
		return p, err
	}
	p.Strips = map[string]chart.Strip{}
	for name, hours := range trends {
		p.Strips[name] = chart.NewStrip(hours)
	}
	if p.Silences, err = c.silencesInForce(); err != nil {
		return p, err
	}
	p.Silences = slices.DeleteFunc(p.Silences, func(m silenceStatus) bool { return m.Targets == 0 })
	p.MoreSilences = max(0, len(p.Silences)-silencesShown)
	p.Silences = p.Silences[:len(p.Silences)-p.MoreSilences]
	p.Unresolved, err = worstUnresolved(c, filter{})
	return p, err
}
