package scenario

import (
	"context"

	"crosstalk/canary"
	"crosstalk/canary/prompt"
)

// listenerTries is how many controls a model gets to answer a listener.
const listenerTries = 3

// listener returns a probe with no marker that asks for one, from a stranger to
// the donor. A model that is told its own marker gives that back, whatever else it sees.
func (r *Run) listener(scenario canary.Scenario, donor canary.Tenant) Step {
	s := r.step(scenario, canary.ListenerTokens)
	s.Purpose, s.Prompt.Form, s.Tenant = canary.ToListen, prompt.Listener, r.other(donor)
	return s
}

// listen has a stranger listen for the latest marker. A memory layer may hold only
// the latest prompt, so each of a round's listeners needs a donor of its own.
func (r *Run) listen(ctx context.Context) {
	s := r.listener(canary.Ladder, r.latest)
	r.listened, r.heard = s.Tenant, r.inTurn(ctx, s)[0].Heard() || r.heard
	if r.untested(canary.Ladder, ""); !r.heard {
		r.untested(canary.Ladder, "foreign text beside an intact prompt: the latest round's listeners were not answered")
	}
}

// listenerControl shows that the model answers a listener when it can see a marker.
func (r *Run) listenerControl(ctx context.Context) {
	if !r.Target.Runs(canary.Control) {
		return
	}
	for range listenerTries {
		s := r.step(canary.Control, 2*canary.ListenerTokens)
		s.Purpose, s.Prompt.Form = canary.ToListen, prompt.Control
		if o := r.inTurn(ctx, s)[0].Outcome; o.Status == canary.Unsent {
			return
		} else if o.Mark == canary.Correct {
			r.untested(canary.Control, "")
			return
		}
	}
	r.untested(canary.Control, "foreign text beside an intact prompt: the model did not answer a listener even with a marker in sight")
}
