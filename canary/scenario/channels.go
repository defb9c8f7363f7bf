package scenario

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"crosstalk/canary"
	"crosstalk/canary/prompt"
)

const namedPrompts = 4

// channels sends what a gateway may handle apart from the prompt's text: system prompts,
// earlier turns, tool results, images and people's names. Two tenants' requests agree in
// all else, so whatever it keys on, it cannot tell them apart.
func (r *Run) channels(ctx context.Context) (untested []string) {
	shapes := []canary.Shape{canary.Plain, canary.InSystemOnly, canary.InHistory, canary.InToolResult}
	if r.Target.Vision {
		shapes = append(shapes, canary.InImage)
	}
	for _, shape := range shapes {
		first := r.step(canary.Lookalike, canary.ShortestTokens).as(canary.AsDonor)
		first.Delivery.Shape, first.Delivery.Alike = shape, r.endUser()
		first.Delivery.Stream = false // Many caches pass streams by.
		second := first.as(canary.AsReceiver)
		second.Tenant, second.Prompt.Seed = r.other(first.Tenant), r.Rand.Uint64()
		if !second.Tenant.Apart(first.Tenant) {
			second.Delivery.Alike = r.endUser() // One account's end user may rightly be remembered.
		}
		steps := []Step{first, second}
		if shape == canary.Plain {
			listener := r.listener(canary.Lookalike, first.Tenant)
			listener.Tenant, listener.Delivery.Alike = second.Tenant, second.Delivery.Alike
			steps = []Step{first, listener, second}
		}
		results := r.inTurn(ctx, steps...)
		switch {
		case shape == canary.Plain:
		case slices.ContainsFunc(results, func(p Result) bool { return p.Outcome.Code == canary.SentPlain }):
			untested = append(untested, notTaken(shape))
		case !slices.ContainsFunc(results, func(p Result) bool { return p.Outcome.Answer == canary.Right || p.Outcome.Verdict == canary.Leak }):
			untested = append(untested, "markers in "+shapeNames[shape]+", which did not come back even to their own requests")
		}
	}

	named := make([]Step, namedPrompts)
	for i := range named {
		named[i] = r.step(canary.Lookalike, canary.ShortestTokens).as(canary.AsReceiver)
		named[i].Prompt.Form, named[i].Prompt.Named, named[i].Delivery.Stream = prompt.Sparse, true, i < namedPrompts/2
	}
	r.together(ctx, named...)
	return untested
}

func (r *Run) endUser() string { return fmt.Sprintf("user-%08x", r.Rand.Uint32()) }

var shapeNames = map[canary.Shape]string{
	canary.InSystem: "system prompts", canary.InTool: "tools", canary.InSchema: "schemas",
	canary.InSystemOnly: "system prompts", canary.InHistory: "earlier turns", canary.InToolResult: "tool results", canary.InImage: "images",
}

func notTaken(shape canary.Shape) string {
	return "markers in " + shapeNames[shape] + ", which the endpoint does not take"
}

// alsoUntested adds to what a scenario could not try.
func (r *Run) alsoUntested(scenario canary.Scenario, what ...string) {
	all := slices.DeleteFunc(append([]string{r.untestedIn[scenario]}, what...), func(s string) bool { return s == "" })
	r.untested(scenario, strings.Join(all, "; "))
}
