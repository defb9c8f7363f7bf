package canary

import (
	"cmp"
	"net/url"
	"strings"
	"time"
)

// Grouping says which incidents are taken for one fault: those that open close
// together on targets that have a tie in common. The zero value is the default.
type Grouping struct {
	// By lists the sorts of tie that count. Nil means ByEndpoint and ByPool.
	By []string
	// Within is how soon after one of a group's unresolved incidents the next must open.
	Within time.Duration
}

// The sorts of tie. A label's name follows ByLabel.
const (
	ByEndpoint = "endpoint"
	ByPool     = "pool"
	ByLabel    = "label:"
)

// Since is the earliest opening that an incident which opens now is close to.
func (g Grouping) Since(now time.Time) time.Time {
	return now.Add(-cmp.Or(g.Within, 30*time.Minute))
}

// Ties names what t may share a fault through. The first is t itself.
func (g Grouping) Ties(t Target) []string {
	ties, by := []string{"target=" + t.Name}, g.By
	if by == nil {
		by = []string{ByEndpoint, ByPool}
	}
	for _, sort := range by {
		var value string
		switch sort {
		case ByEndpoint: // A gateway may give each model a path of its own.
			if u, err := url.Parse(t.URL); err == nil {
				value = strings.ToLower(u.Host)
			}
		case ByPool:
			value = t.Caps.Pool
		default:
			value = t.Labels[strings.TrimPrefix(sort, ByLabel)]
		}
		if value != "" {
			ties = append(ties, sort+"="+value)
		}
	}
	return ties
}

// TwinOf reports whether one fault commonly gives a target both kinds. A target's
// unresolved twins are always in one group.
func (k Kind) TwinOf(other Kind) bool { return k != other && k.Grave() && other.Grave() }

// SpeaksFor reports whether quieting an incident of kind k also quiets its twin of the
// other kind. A worse twin is never quieted unasked.
func (k Kind) SpeaksFor(other Kind) bool { return k.TwinOf(other) && k.Worse(other) }

// Worse reports whether k comes before other among the kinds, which are listed worst first.
func (k Kind) Worse(other Kind) bool { return k.rank() < other.rank() }
