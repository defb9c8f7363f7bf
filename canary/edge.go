package canary

import "fmt"

// Edge is the longest prompt that the endpoint was last seen to admit. It falls short
// of the window behind a gateway that admits by an estimate of the tokens.
type Edge struct {
	// Window and Allowance are those that it was found with.
	Window    int `json:"window,omitempty"`
	Allowance int `json:"allowance,omitempty"`
	Admitted  int `json:"admitted,omitempty"`
	// Refused is the next length that was tried, or zero if none was refused.
	Refused int `json:"refused,omitempty"`
}

// edgeSubject is what Untested lists the stretch above the edge under.
const edgeSubject = "edge"

// edgeStep is how closely the edge is looked for.
func edgeStep(window int) int { return window * 3 / 100 }

// EdgeBetween returns the edge that two probes show. refused is zero if none was.
func (s *State) EdgeBetween(admitted, refused Probe) Edge {
	return Edge{Window: s.Window, Allowance: admitted.Delivery.ReplyTokens, Admitted: admitted.Tokens, Refused: refused.Tokens}
}

// Fallen returns a finding if refused is of a length that used to be admitted. A pool
// that has shrunk looks like that, unless the refusal shows that it is an estimate's.
func (s *State) Fallen(refused Probe) (Finding, bool) {
	was := s.Edge
	f := refused.Finding(CapacityMismatch, "A %s-token prompt was rejected as too long although the window is %s, and %s tokens were admitted before.",
		FormatTokens(refused.Tokens), FormatTokens(s.Window), FormatTokens(was.Admitted))
	// A gateway may come to refuse the very length that it just admitted, as our own count drifts.
	fell := refused.Tokens < was.Admitted-s.Window/100 && was.Allowance == refused.Delivery.ReplyTokens
	return f, fell && s.fitsEasily(refused) && !refused.Outcome.refusal.overcounted
}

// NoteEdge takes in the edge that a round found. It returns a sentence if that has moved.
func (s *State) NoteEdge(e Edge) (moved string) {
	was := s.Edge
	if e.Window != s.Window {
		return ""
	}
	if s.Edge = e; e.Refused > 0 {
		s.Longest = min(s.Longest, e.Admitted)
	}
	switch shift := e.Admitted - was.Admitted; {
	case e.Admitted == 0, e.Refused == 0 && was.Refused == 0:
	case e.Refused == 0:
		moved = fmt.Sprintf("The endpoint now admits prompts of %s tokens; it refused those above %s.", FormatTokens(e.Admitted), FormatTokens(was.Admitted))
	case was.Admitted == 0:
		moved = fmt.Sprintf("The endpoint admits prompts up to %s.", e.describe())
	case 2*max(shift, -shift) > edgeStep(s.Window):
		moved = fmt.Sprintf("The endpoint now admits prompts up to %s; it was %s.", e.describe(), FormatTokens(was.Admitted))
	}
	return moved
}

// ListEdge adds the stretch above the edge to what is untested.
func (s *State) ListEdge() {
	if s.Edge.Refused > 0 {
		s.Untested[edgeSubject] = fmt.Sprintf("prompts above %s, and what the engine does with those past it: "+
			"they are refused, as by a gateway that admits by an estimate of their tokens", s.Edge.describe())
	}
}

func (e Edge) describe() string {
	return fmt.Sprintf("about %s tokens, %d%% of the window", FormatTokens(e.Admitted), (100*e.Admitted+e.Window/2)/e.Window)
}

// replanEdge forgets an edge that says nothing of what is now probed, and keeps
// follow-ups below one that does.
func (s *State) replanEdge(t Target) {
	if s.Edge.Window != s.Window || t.ExcludeAbove > 0 && t.ExcludeAbove <= s.Edge.Admitted {
		s.Edge = Edge{}
	}
	s.NoteEdge(s.Edge)
}
