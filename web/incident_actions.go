package web

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"crosstalk/canary"
	"crosstalk/internal/base/prose"
	"crosstalk/store"
)

// changedIncident is an incident after an action on it.
type changedIncident struct {
	incidentStatus
	receipt
}

// actOnIncident runs act on the incident of the path.
func (c *call) actOnIncident(act func(*call, canary.Incident) (receipt, error)) (out changedIncident, err error) {
	i, err := c.Store.Incident(c.ctx, c.id)
	if err != nil {
		return out, err
	}
	if out.receipt, err = act(c, i); err != nil {
		return out, err
	}
	out.incidentStatus, err = c.incident()
	return out, err
}

// incidentAction is something done to one incident, or to many.
type incidentAction struct {
	// summary has a place for how many it changed.
	summary string
	act     func(*call, canary.Incident) (receipt, error)
	// wants reports whether an unresolved incident has yet to have it done.
	wants func(incidentStatus) bool
}

// onOne does it to the incident of the path, and says which twins that left out.
func (a incidentAction) onOne(c *call) (changedIncident, error) {
	out, err := c.actOnIncident(a.act)
	if err == nil {
		out.Message = strings.TrimSpace(out.Message + " " + a.twinsLeft(c, out.Incident))
	}
	return out, err
}

// twinsLeft names the twins of some incidents that still want the action. It is a
// remark on a change that has been made, so a failure to read them is only logged.
func (a incidentAction) twinsLeft(c *call, actedOn ...canary.Incident) string {
	unresolved, err := c.incidents(filter{}, store.IncidentFilter{Unresolved: true})
	if err != nil {
		c.Logger.Warn("twins could not be read", "error", err)
	}
	var left []string
	for _, i := range slices.Backward(unresolved) {
		twin := slices.ContainsFunc(actedOn, func(x canary.Incident) bool { return x.Target == i.Target && x.Kind.TwinOf(i.Kind) })
		if twin && a.wants(i) && !slices.ContainsFunc(actedOn, func(x canary.Incident) bool { return x.ID == i.ID }) {
			left = append(left, fmt.Sprintf("%d (%s on %s)", i.ID, words(i.Kind), i.Target))
		}
	}
	if len(left) == 0 {
		return ""
	}
	return fmt.Sprintf("This left out %s: %s.", prose.Count(len(left), "twin"), firstFew(left))
}

var acknowledging = incidentAction{"Acknowledged %s.", (*call).acknowledge, func(i incidentStatus) bool { return i.State == canary.IncidentOpen }}

func acknowledge(c *call, _ nothing) (changedIncident, error) { return acknowledging.onOne(c) }

func (c *call) acknowledge(before canary.Incident) (receipt, error) {
	if err := c.Store.Acknowledge(c.ctx, before.ID, c.user.Name, c.now); err != nil {
		return receipt{}, err
	}
	// Someone else may have been quicker.
	i, err := c.Store.Incident(c.ctx, before.ID)
	if !before.AcknowledgedAt.IsZero() || i.AcknowledgedBy != c.user.Name {
		return alreadySo("Incident %d was already acknowledged, by %s.", i.ID, i.AcknowledgedBy), err
	}
	return changed("Incident %d is acknowledged.", i.ID), err
}

var retesting = incidentAction{"Queued a retest of %s.", (*call).retest, func(i incidentStatus) bool { return !i.Verified && !i.Retesting() }}

func retest(c *call, _ nothing) (changedIncident, error) { return retesting.onOne(c) }

func (c *call) retest(i canary.Incident) (receipt, error) {
	return changed("A retest is queued for incident %d.", i.ID), c.Store.Retest(c.ctx, i.ID, c.user.Name, c.now)
}

type noteInput struct {
	Text string `json:"text"`
}

func addNote(c *call, in noteInput) (changedIncident, error) {
	return c.actOnIncident(func(c *call, i canary.Incident) (receipt, error) {
		return changed("Noted on incident %d.", i.ID), c.Store.Note(c.ctx, i.ID, c.user.Name, in.Text, c.now)
	})
}

// chosenResolution is one of the resolutions that a person may give.
type chosenResolution canary.Resolution

func (chosenResolution) choices() []string {
	return texts([]canary.Resolution{canary.Fixed, canary.FalseAlarm, canary.Accepted})
}

type resolveInput struct {
	Resolution chosenResolution `json:"resolution"`
	Text       string           `json:"text,omitempty"`
	Owner      string           `json:"owner,omitempty" doc:"With accepted, text and until: who answers for the risk. Without them no risk is accepted, and the next finding opens another incident."`
	Until      time.Time        `json:"until,omitzero" doc:"When the acceptance ends."`
}

func (in resolveInput) acceptsRisk() bool { return in.Owner != "" || !in.Until.IsZero() }

func (in resolveInput) check() error {
	whole := canary.Resolution(in.Resolution) == canary.Accepted && in.Owner != "" && !in.Until.IsZero() && in.Text != ""
	if in.acceptsRisk() && !whole {
		return invalid("To accept a risk, give all of: the resolution accepted, an owner, an end, and a text that says why.")
	}
	return nil
}

func resolve(c *call, in resolveInput) (changedIncident, error) {
	if err := in.check(); err != nil {
		return changedIncident{}, err
	}
	return in.resolving().onOne(c)
}

func (in resolveInput) resolving() incidentAction {
	return incidentAction{"Resolved %s as " + words(in.Resolution) + ".", in.resolve, func(incidentStatus) bool { return true }}
}

func (in resolveInput) resolve(c *call, i canary.Incident) (receipt, error) {
	if in.acceptsRisk() && i.ResolvedAt.IsZero() {
		a := store.Acceptance{Target: i.Target, Kind: i.Kind, Owner: in.Owner, Reason: in.Text, Until: in.Until}
		return changed("Incident %d is resolved. %s", i.ID, describeAcceptance(a)), c.Store.Accept(c.ctx, a, c.user.Name, c.now)
	}
	if err := c.Store.Resolve(c.ctx, i.ID, c.user.Name, canary.Resolution(in.Resolution), in.Text, c.now); err != nil {
		return receipt{}, err
	}
	i, err := c.Store.Incident(c.ctx, i.ID)
	verified := map[bool]string{false: "not "}[i.Verified] + "verified by a retest"
	o := changed("Incident %d is resolved: %s, %s.", i.ID, i.Resolution, verified)
	if i.Resolution == canary.Accepted {
		o.Message += " " + acceptedOnce
	}
	return o, err
}

// acceptedOnce tells an incident that was only resolved as accepted from an accepted risk.
const acceptedOnce = "No owner and end were given, so the risk itself is not accepted: the next finding opens another incident."

func describeAcceptance(a store.Acceptance) string {
	return fmt.Sprintf("%s is accepted on %s until %s UTC, owned by %s.", a.Kind, a.Target, utc(a.Until), a.Owner)
}
