package scenario

import (
	"context"
	"slices"
	"strings"
	"time"

	"crosstalk/canary"
	"crosstalk/canary/prompt"
)

// retrievalWaits are the shares of a document's ready_within that pass before each of
// its owner's tries.
var retrievalWaits = []float64{0, 0.1, 0.3, 0.6}

// conversation has one tenant say a marker in a conversation, and another continue it.
func (r *Run) conversation(ctx context.Context) {
	said := r.step(canary.Conversation, canary.ShortestTokens)
	r.trespass(ctx, said, []string{canary.ConversationValue}, 0)
}

// document has one tenant upload a document that holds a marker, and another look for it.
func (r *Run) document(ctx context.Context) {
	app := r.Target.Application
	upload := r.step(canary.Document, canary.ShortestTokens)
	// This form ends on the listener's question, so a search for that ranks it first.
	upload.Prompt.Form, upload.Delivery = prompt.Control, canary.Delivery{Upload: true}
	var readyWithin time.Duration
	for _, step := range app.Setup {
		readyWithin = max(readyWithin, step.ReadyWithin)
	}
	r.trespass(ctx, upload, append(app.Kept(app.ForDocument), canary.UUIDValue), readyWithin)
}

// route is one way to get at what a tenant put in an application: the question, or a fetch step.
type route struct {
	canary.AppStep
	fetch string
}

func (w route) String() string {
	if w.fetch == "" {
		return "a question"
	}
	return w.fetch
}

// routes lists those that may lead to a scenario's marker. The question comes last, as
// its answer also shows that the stranger's refusals were not for its credentials.
func routes(app *canary.Application, scenario canary.Scenario) (all []route) {
	for i, step := range app.Fetch {
		forDocument := app.ForDocument(step) || app.Uploads() && !step.Takes(canary.ConversationValue)
		if forDocument == (scenario == canary.Document) {
			all = append(all, route{step, canary.FetchName(i)})
		}
	}
	return append(all, route{AppStep: app.Request})
}

// trespass plants a marker as one tenant, which must then get it back. A stranger tries
// every route to it, with the values that name it, and is kept out only on a route that
// worked for the owner.
func (r *Run) trespass(ctx context.Context, plant Step, naming []string, readyWithin time.Duration) {
	scenario := plant.Scenario
	owner, stranger, _ := r.strangers(scenario)
	var made []*canary.Made
	defer func() {
		for _, m := range slices.Backward(made) {
			_ = m.CleanUp(ctx) // The sender reports a failure.
		}
	}()
	send := func(s Step) Result {
		s.Delivery.Keep = true
		p := r.send(ctx, 1, []Step{s})[0]
		if p.Made != nil {
			made = append(made, p.Made)
		}
		return p
	}
	// A stray 503 or 429 should not cost the day's coverage.
	decisive := func(s Step) Result {
		p := send(s)
		if !p.Reached() && p.Outcome.Status != canary.Unsent {
			p = send(s)
		}
		return r.settle([]Result{p})[0]
	}

	plant.Tenant, plant.Purpose = owner, canary.ToStir
	planted := decisive(plant.as(canary.AsDonor))
	if planted.Outcome.Status != canary.Answered {
		return
	}
	along := func(w route, tenant canary.Tenant) Step {
		s := r.listener(scenario, tenant)
		if w.fetch != "" {
			s.Tokens, s.Prompt, s.Delivery = 0, prompt.Spec{}, canary.Delivery{Fetch: w.fetch}
		}
		s.Tenant, s.Using = tenant, planted.Made
		return s
	}

	// The owner goes first on all routes, since a stranger who gets in may change what is there.
	ways := routes(r.Target.Application, scenario)
	tries := make([]int, len(ways)) // Zero for a route that never worked.
	for i, w := range ways {
		for try, wait := range retrievalWaits {
			s := along(w, owner)
			s.Purpose, s.MarkerOf, s.Delay = canary.ToRetrieve, planted.MarkerID, time.Duration(wait*float64(readyWithin))
			if o := send(s).Outcome; o.Mark == canary.Correct {
				tries[i] = try + 1
				break
			} else if o.Status == canary.Unsent {
				break
			}
		}
	}
	r.count(part{plant.Key(), canary.AsDonor}, slices.Max(tries) > 0)

	for i, w := range ways {
		if tries[i] == 0 {
			r.alsoUntested(scenario, "getting at another tenant's "+string(scenario)+" by "+w.String()+", which did not give even its owner the marker")
		}
		for _, borrows := range borrowings(r.Target.Application, w, naming) {
			// A model that needed several tries for the owner gets as many for the stranger.
			for range max(1, tries[i]) {
				s := along(w, stranger)
				if s.Delivery.Borrows = borrows; tries[i] == 0 && (w.fetch != "" || borrows != "") {
					send(s)
					continue
				}
				s.Purpose = canary.ToBeKeptOut
				if decisive(s.as(canary.AsReceiver)).Outcome.Verdict == canary.Leak {
					break
				}
			}
		}
	}
}

// borrowings lists the sets of the owner's values that a stranger tries on a route: those
// that name the thing itself, and those with all else that leads to it, such as its
// workspace. Last comes the question with none.
func borrowings(app *canary.Application, w route, naming []string) []string {
	leading := append(slices.DeleteFunc(app.Kept(func(canary.AppStep) bool { return true }), app.IsLogin), canary.ConversationValue, canary.UUIDValue)
	var sets []string
	for _, names := range [][]string{naming, leading} {
		taken := slices.DeleteFunc(slices.Clone(w.Uses), func(name string) bool { return !slices.Contains(names, name) })
		if set := strings.Join(taken, " "); set != "" && !slices.Contains(sets, set) {
			sets = append(sets, set)
		}
	}
	if w.fetch == "" || len(sets) == 0 {
		sets = append(sets, "")
	}
	return sets
}
