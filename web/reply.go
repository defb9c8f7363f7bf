package web

import (
	"crosstalk/canary/marker"
	"crosstalk/store"
)

type requiredReason struct {
	Reason string `json:"reason" doc:"It goes into the audit trail."`
}

// revealedReply is the one result that holds reply text.
type revealedReply struct {
	ProbeID marker.ID    `json:"probe_id"`
	Answer  markedText   `json:"answer"`
	Fields  []replyField `json:"fields" doc:"Every other string of the reply: reasoning, further choices, error bodies, headers."`
}

type replyField struct {
	Name string `json:"name"`
	markedText
}

func reveal(c *call, in requiredReason) (revealedReply, error) {
	out := revealedReply{ProbeID: marker.ID(c.id), Fields: []replyField{}}
	findings, err := c.Store.FindingsOfProbe(c.ctx, out.ProbeID)
	if err != nil {
		return out, err
	}
	foreign := map[marker.ID]bool{}
	for _, f := range findings {
		if f.Donor != nil {
			foreign[f.Donor.ProbeID] = true
		}
	}
	text, err := c.Store.Reveal(c.ctx, out.ProbeID, c.user.Name, in.Reason, c.now)
	out.Answer = mark(c.Store.MarkerKey(), text.Answer, foreign)
	for _, f := range text.Fields {
		out.Fields = append(out.Fields, replyField{f.Name, mark(c.Store.MarkerKey(), f.Text, foreign)})
	}
	return out, err
}

// FieldsMatter reports whether the fields besides the answer must not be folded away.
func (r revealedReply) FieldsMatter() bool {
	for _, f := range r.Fields {
		for _, m := range f.Markers {
			if m.Foreign {
				return true
			}
		}
	}
	return r.Answer.Text == ""
}

type holdInput struct {
	Held bool `json:"held" doc:"True places the hold, and false lifts it."`
	requiredReason
}

type holdResult struct {
	Held bool `json:"held"`
	receipt
}

func holdProbe(c *call, in holdInput) (holdResult, error) {
	return c.setHold(store.Hold{ProbeID: marker.ID(c.id)}, in)
}

func holdIncident(c *call, in holdInput) (holdResult, error) {
	return c.setHold(store.Hold{IncidentID: c.id}, in)
}

func (c *call) setHold(h store.Hold, in holdInput) (holdResult, error) {
	switched, err := c.Store.SwitchHold(c.ctx, h, in.Held, c.user.Name, in.Reason, c.now)
	state := map[bool]string{false: "not "}[in.Held] + "under legal hold"
	if !switched {
		return holdResult{in.Held, alreadySo("Nothing was changed or recorded: %s is %s as it is.", h, state)}, err
	}
	return holdResult{in.Held, changed("%s is now %s.", capitalise(h.String()), state)}, err
}

func eraseProbe(c *call, in requiredReason) (receipt, error) {
	return changed("The reply's text is erased."), c.Store.EraseReply(c.ctx, marker.ID(c.id), c.user.Name, in.Reason, c.now)
}

func eraseIncident(c *call, in requiredReason) (receipt, error) {
	return changed("The text of its replies is erased."), c.Store.EraseIncidentReplies(c.ctx, c.id, c.user.Name, in.Reason, c.now)
}
