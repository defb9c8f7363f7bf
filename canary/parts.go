package canary

import (
	"slices"
	"time"

	"crosstalk/canary/marker"
)

// Parts adds up short parts of markers, in replies that could not have known them.
type Parts struct {
	// Bits is the log, to base 2, of the odds against chance. See marker.Part.
	Bits float64 `json:"bits,omitempty"`
	// Donors lists the markers that they came from. Each counts once, since a
	// model's pet phrase would match the same one again and again.
	Donors []marker.ID `json:"donors,omitempty"`
	At     time.Time   `json:"at,omitzero"`
}

// Part is what one reply adds to them.
type Part struct {
	// Donor has no ProbeID if the reply had list words that matched nothing.
	Donor Donor
	Bits  float64
}

const (
	// leakBits, a million million to one, makes a leak of two or three parts.
	leakBits   = 40
	partMemory = 7 * 24 * time.Hour
)

// with returns the sum after one more reply.
func (all Parts) with(p Part, at time.Time) Parts {
	if at.Sub(all.At) > partMemory {
		all = Parts{}
	}
	switch id := p.Donor.ProbeID; {
	case p.Bits == 0, slices.Contains(all.Donors, id):
		return all
	case all.Bits+p.Bits <= 0:
		return Parts{}
	case id != 0:
		all.Donors, all.At = append(slices.Clip(all.Donors), id), at
	}
	all.Bits += p.Bits
	return all
}

func (all Parts) leak() bool { return all.Bits >= leakBits && len(all.Donors) >= 2 }

// partsLeak returns the leak that p's part completes, if it does.
func (s *State) partsLeak(t Target, p Probe) (Finding, bool) {
	part := p.Outcome.part
	sum := s.Parts.with(part, p.Outcome.EndedAt())
	if !sum.leak() || part.Donor.ProbeID == 0 {
		return Finding{}, false
	}
	f := p.Finding(leakKind(t, p, part.Donor),
		"Parts of %d markers came back in replies that could not have known them, the latest from %s to tenant %s in a %s-token probe. "+
			"By chance that happens less than once in a million million tries.",
		len(sum.Donors), part.Donor.describe(p.Target), p.Tenant, FormatTokens(p.Tokens))
	f.Donor = &part.Donor
	return f, true
}

// notePart adds p's part. The sum starts afresh after each leak that it makes.
func (s *State) notePart(p Probe) {
	if s.Parts = s.Parts.with(p.Outcome.part, p.Outcome.EndedAt()); s.Parts.leak() {
		s.Parts = Parts{}
	}
}
