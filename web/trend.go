package web

import (
	"cmp"
	"slices"
	"time"

	"crosstalk/canary"
	"crosstalk/store"
	"crosstalk/web/chart"
)

// rangeName names how far back a trend reaches.
type rangeName string

type trendRange struct {
	Name    rangeName
	width   time.Duration
	columns int
}

const day = 24 * time.Hour

var trendRanges = []trendRange{
	{"15m", time.Minute, 15},
	{"1h", time.Minute, 60},
	{"6h", 5 * time.Minute, 72},
	{"24h", 30 * time.Minute, 48},
	{"7d", 4 * time.Hour, 42},
	{"30d", day, 30},
	{"90d", 2 * day, 45},
	{"1y", 7 * day, 53},
}

func (rangeName) choices() (names []string) {
	for _, r := range trendRanges {
		names = append(names, string(r.Name))
	}
	return names
}

type trendQuery struct {
	Range rangeName `json:"range,omitempty" doc:"Default: the shortest that holds the target's history, and at most 7d."`
}

type trend struct {
	Range     rangeName         `json:"range"`
	Columns   store.Columns     `json:"columns"`
	Cells     []store.TrendCell `json:"cells"`
	Changes   []canary.Event    `json:"changes" doc:"Newest first."`
	Crossings []store.Crossing  `json:"crossings" doc:"Leaks by donor and receiver."`
}

func getTrend(c *call, q trendQuery) (t trend, err error) {
	summary, err := c.Store.TargetSummary(c.ctx, c.name(), c.now)
	if err != nil {
		return t, err
	}
	since, err := c.Store.ProbedSince(c.ctx, c.name())
	if err != nil {
		return t, err
	}
	for _, r := range trendRanges {
		t.Range, t.Columns = r.Name, store.ColumnsUntil(c.now, r.width, r.columns)
		if holdsAll := since.IsZero() || !since.Before(t.Columns.From); r.Name == q.Range || q.Range == "" && (holdsAll || r.Name == "7d") {
			break
		}
	}
	if t.Cells, err = c.Store.Trend(c.ctx, c.name(), t.Columns); err != nil {
		return t, err
	}
	if t.Changes, err = c.Store.TargetChanges(c.ctx, c.name(), t.Columns.From, c.now); err != nil {
		return t, err
	}
	silences, err := c.Store.SilenceEvents(c.ctx, c.name(), summary.Config.Labels, "", t.Columns.From, c.now)
	if err != nil {
		return t, err
	}
	t.Changes = append(t.Changes, slices.DeleteFunc(silences, func(e canary.Event) bool { return e.At.Before(t.Columns.From) })...)
	slices.SortStableFunc(t.Changes, func(a, b canary.Event) int { return b.At.Compare(a.At) })
	t.Crossings, err = c.Store.Crossings(c.ctx, c.name(), t.Columns.From)
	t.Cells, t.Changes, t.Crossings = list(t.Cells), list(t.Changes), list(t.Crossings)
	return t, err
}

type targetPage struct {
	targetDetail
	Trend      trend
	Ranges     []trendRange
	Charts     chart.Set
	Matrix     matrix
	Unresolved unresolvedList
}

func showTarget(c *call, q trendQuery) (p targetPage, err error) {
	if p.targetDetail, err = getTarget(c, nothing{}); err != nil {
		return p, err
	}
	if p.Trend, err = getTrend(c, q); err != nil {
		return p, err
	}
	p.Ranges, p.Matrix = trendRanges, matrixOf(p.Config, p.Trend.Crossings)
	p.Charts = chart.NewSet(chart.Input{
		Columns: p.Trend.Columns, Cells: p.Trend.Cells, Changes: p.Trend.Changes,
		Window: cmp.Or(p.Window, p.Config.ContextTokens), Faults: p.Faults,
	})
	p.Unresolved, err = worstUnresolved(c, filter{Targets: []string{p.Name}})
	return p, err
}

// matrix counts leaks, with a row for each donor and a column for each receiver.
type matrix struct {
	Receivers []string
	Rows      []matrixRow
}

type matrixRow struct {
	Donor string
	Leaks []int
}

// matrixOf has all of the target's tenants, and any others that a leak names.
func matrixOf(t canary.Target, crossings []store.Crossing) (m matrix) {
	place := func(names *[]string, name string) int {
		if !slices.Contains(*names, name) {
			*names = append(*names, name)
		}
		return slices.Index(*names, name)
	}
	for _, tenant := range t.Tenants {
		m.Receivers = append(m.Receivers, tenant.Name)
	}
	donors, leaks := slices.Clone(m.Receivers), map[[2]int]int{}
	for _, x := range crossings {
		donor := cmp.Or(x.Donor, "(expired)")
		if x.DonorTarget != "" && x.DonorTarget != t.Name {
			donor += " on " + x.DonorTarget
		}
		leaks[[2]int{place(&donors, donor), place(&m.Receivers, x.Receiver)}] += x.Leaks
	}
	for i, donor := range donors {
		row := matrixRow{Donor: donor}
		for j := range m.Receivers {
			row.Leaks = append(row.Leaks, leaks[[2]int{i, j}])
		}
		m.Rows = append(m.Rows, row)
	}
	return m
}
