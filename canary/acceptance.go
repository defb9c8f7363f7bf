package canary

import (
	"slices"
	"time"
)

// DeclaredAcceptance is a suspect kind that a target's config declares an owner to live
// with, until a set time.
type DeclaredAcceptance struct {
	Kind   Kind      `json:"kind"`
	Owner  string    `json:"owner"`
	Reason string    `json:"reason"`
	Until  time.Time `json:"until"`
}

// LongestAcceptance is how far ahead an acceptance may end.
const LongestAcceptance = 366 * 24 * time.Hour

// Acceptance returns what t declares for a kind, whether or not it has ended. It
// is the zero value if t declares nothing.
func (t Target) Acceptance(kind Kind) DeclaredAcceptance {
	if i := slices.IndexFunc(t.Acceptances, func(a DeclaredAcceptance) bool { return a.Kind == kind }); i >= 0 {
		return t.Acceptances[i]
	}
	return DeclaredAcceptance{}
}

// AcceptDeclared accepts each kind that t declares, until its end.
func (s *State) AcceptDeclared(t Target) {
	for _, a := range t.Acceptances {
		s.Accept(a.Kind, a.Until)
	}
}

// EndAcceptance makes a kind count toward the verdict again.
func (s *State) EndAcceptance(kind Kind) { delete(s.Accepted, kind) }
