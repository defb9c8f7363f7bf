package web

import (
	"cmp"
	"html/template"
	"net/url"
	"strconv"
	"time"

	"crosstalk/canary"
	"crosstalk/canary/marker"
	"crosstalk/store"
	"crosstalk/web/chart"
)

// side is one side of a target's window.
type side string

const within, past side = "within", "past"

func (side) choices() []string { return texts([]side{within, past}) }

type probeQuery struct {
	Target    string          `json:"target,omitempty"`
	Tenant    string          `json:"tenant,omitempty"`
	Scenario  canary.Scenario `json:"scenario,omitempty"`
	Verdict   canary.Verdict  `json:"verdict,omitempty"`
	Status    canary.Status   `json:"status,omitempty"`
	Round     int64           `json:"round,omitempty"`
	RequestID string          `json:"request_id,omitempty" doc:"The endpoint's own id for the request. The whole history is searched."`
	MinTokens int             `json:"min_tokens,omitempty"`
	MaxTokens int             `json:"max_tokens,omitempty"`
	Side      side            `json:"side,omitempty" doc:"Of the window."`
	Window    int             `json:"window,omitempty" doc:"Only the probes sent past a window of this many tokens."`
	period
	paging
}

// period is the part of a query that bounds a list by time.
type period struct {
	From  time.Time `json:"from,omitzero" doc:"Included."`
	Until time.Time `json:"until,omitzero" doc:"Not included."`
}

func (p period) check() error {
	if !p.Until.IsZero() && !p.Until.After(p.From) {
		return invalid("until must be later than from.")
	}
	return nil
}

type probeList struct {
	Probes    []canary.Probe `json:"probes"`
	Next      marker.ID      `json:"next,omitempty" doc:"Give it as before for the next page. A page may be short or empty and still have one."`
	StoppedAt time.Time      `json:"stopped_at,omitzero" doc:"How far back the search got, if it met its limit of work before the page was full."`
}

func listProbes(c *call, q probeQuery) (probeList, error) {
	size, err := pageSize(q.Limit)
	if err := cmp.Or(err, q.check()); err != nil {
		return probeList{}, err
	}
	page, err := c.Store.SearchProbes(c.ctx, store.ProbeSearch{
		Target: q.Target, Tenant: q.Tenant, Scenario: q.Scenario, Verdict: q.Verdict, Status: q.Status, RoundID: q.Round,
		RequestID: q.RequestID, MinTokens: q.MinTokens, MaxTokens: q.MaxTokens,
		Within: q.Side == within, Past: q.Side == past || q.Window > 0, Band: canary.PastWindow(q.Window),
		From: q.From, Until: q.Until, Before: marker.ID(q.Before), Limit: size,
	})
	return probeList{list(page.Probes), page.Next, page.StoppedAt}, err
}

// queryOf returns the query that lists a selection of a target's probes.
func queryOf(target string, s chart.Selection) template.URL {
	const formField = "2006-01-02T15:04"
	q := url.Values{"target": {target}, "from": {s.From.Format(formField)}, "until": {s.Until.Format(formField)}, "side": {string(within)}}
	if s.Past {
		q.Set("side", string(past))
	}
	if s.Verdict != "" {
		q.Set("verdict", string(s.Verdict))
	}
	for name, n := range map[string]int{"min_tokens": s.MinTokens, "max_tokens": s.MaxTokens, "window": s.Window} {
		if n > 0 {
			q.Set(name, strconv.Itoa(n))
		}
	}
	return template.URL(q.Encode())
}
