package web

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"crosstalk/canary"
	"crosstalk/internal/base/prose"
)

// result is how an action on many went for one of them.
type result string

const (
	done      result = "done"
	unchanged result = "unchanged" // It was so already.
	refused   result = "refused"   // The action does not fit it.
	failed    result = "failed"    // It may work if tried again.
)

func (result) choices() []string { return texts([]result{done, unchanged, refused, failed}) }

// item is one incident or one target of an action on many.
type item struct {
	Incident int64       `json:"incident,omitempty"`
	Target   string      `json:"target"`
	Kind     canary.Kind `json:"kind,omitempty"`
	Result   result      `json:"result"`
	Message  string      `json:"message"`
}

// manyReceipt is the receipt of an action on many. Each item is a change of its own,
// with its own record, so one that is refused holds up no other.
type manyReceipt struct {
	receipt
	Complete bool   `json:"complete" doc:"No item was refused, and none failed."`
	Items    []item `json:"items"`
	Left     string `json:"left,omitempty" doc:"A sentence on the unresolved twins that the selection left out."`
}

// longestAction bounds an action on many, which goes on if its caller hangs up.
const longestAction = 5 * time.Minute

// actOnEach runs act for each of items, given its index. summary has a place for how many it changed.
func (c *call) actOnEach(items []item, noun, summary string, act func(c *call, i int) (receipt, error)) manyReceipt {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(c.ctx), longestAction)
	defer cancel()
	counts := map[result]int{}
	for i := range items {
		each := *c
		each.ctx, each.now = ctx, time.Now().UTC()
		o, err := act(&each, i)
		x := &items[i]
		switch x.Result, x.Message = done, o.Message; {
		case err != nil:
			p := each.problemOf(err)
			if x.Result, x.Message = refused, p.Message; p.Status >= http.StatusInternalServerError {
				x.Result = failed
			}
		case !o.Changed:
			x.Result = unchanged
		}
		counts[x.Result]++
	}
	parts := []string{fmt.Sprintf(summary, prose.Count(counts[done], noun))}
	if counts[done] == 0 {
		parts[0] = "Nothing changed."
	}
	for _, r := range []result{unchanged, refused, failed} {
		if counts[r] > 0 {
			parts = append(parts, fmt.Sprintf("%s: %s.", capitalise(strings.Replace(string(r), "unchanged", "already so", 1)), prose.Count(counts[r], noun)))
		}
	}
	return manyReceipt{receipt: receipt{counts[done] > 0, strings.Join(parts, " ")}, Complete: counts[refused]+counts[failed] == 0, Items: items}
}

// Troubled lists the items that were refused or failed.
func (m manyReceipt) Troubled() []item {
	return slices.DeleteFunc(slices.Clone(m.Items), func(x item) bool { return x.Result == done || x.Result == unchanged })
}

func (a incidentAction) onMany(c *call, s selection) (manyReceipt, error) {
	incidents, err := c.selectIncidents(s)
	if err != nil {
		return manyReceipt{}, err
	}
	items := make([]item, len(incidents))
	for i, x := range incidents {
		items[i] = item{Incident: x.ID, Target: x.Target, Kind: x.Kind}
	}
	m := c.actOnEach(items, "incident", a.summary, func(c *call, i int) (receipt, error) { return a.act(c, incidents[i]) })
	m.Left = a.twinsLeft(c, incidents...)
	return m, nil
}

func acknowledgeMany(c *call, s selection) (manyReceipt, error) {
	return acknowledging.onMany(c, s)
}

func retestMany(c *call, s selection) (manyReceipt, error) {
	each := retesting
	each.act = func(c *call, i canary.Incident) (receipt, error) {
		if state, err := c.Store.State(c.ctx, i.Target); err != nil || state.Retesting(i.Kind) {
			return alreadySo("A retest of incident %d is already under way.", i.ID), err
		}
		return c.retest(i)
	}
	return each.onMany(c, s)
}

type resolveManyInput struct {
	selection
	resolveInput
}

func resolveMany(c *call, in resolveManyInput) (manyReceipt, error) {
	if err := in.check(); err != nil {
		return manyReceipt{}, err
	}
	return in.resolving().onMany(c, in.selection)
}

type pauseManyInput struct {
	selection
	optionalReason
}

func pauseMany(c *call, in pauseManyInput) (manyReceipt, error) {
	return c.setPausedMany(in, true, "Paused %s. No leak there will be seen until probing is resumed.")
}

func resumeMany(c *call, in pauseManyInput) (manyReceipt, error) {
	return c.setPausedMany(in, false, "Resumed %s.")
}

func (c *call) setPausedMany(in pauseManyInput, paused bool, summary string) (manyReceipt, error) {
	targets, err := c.selectTargets(in.selection)
	if err != nil {
		return manyReceipt{}, err
	}
	items := make([]item, len(targets))
	for i, t := range targets {
		items[i].Target = t.Config.Name
	}
	return c.actOnEach(items, "target", summary, func(c *call, i int) (receipt, error) {
		return c.setPaused(items[i].Target, paused, in.Reason)
	}), nil
}
