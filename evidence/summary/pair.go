package summary

import (
	"cmp"
	"slices"

	"crosstalk/canary"
	"crosstalk/evidence/ledger"
)

// Pair is one direction between two of a target's tenants, or from one to itself.
type Pair struct {
	Donor    string `json:"donor"`
	Receiver string `json:"receiver"`
	// Probes counts the receiver's that could have shown a leak, and came within a
	// day after a marker of the donor's had been answered.
	Probes int `json:"probes"`
	// Leaks counts the leak findings between the two.
	Leaks int `json:"leaks"`
	// SameAccount is set for two tenants that no config of the period takes for strangers.
	SameAccount bool `json:"same_account,omitempty"`
}

type pairs struct{ tenants []*tenant }

type tenant struct {
	name string
	// donatedAt is when a marker of its own was last answered.
	donatedAt ledger.Time
	// from counts by the donor's index.
	from []Pair
}

func (ps *pairs) index(name string) int {
	for i, t := range ps.tenants {
		if t.name == name {
			return i
		}
	}
	ps.tenants = append(ps.tenants, &tenant{name: name})
	return len(ps.tenants) - 1
}

func (t *tenant) pair(donor int) *Pair {
	for len(t.from) <= donor {
		t.from = append(t.from, Pair{})
	}
	return &t.from[donor]
}

func (ps *pairs) addProbe(p *ledger.Probe) {
	receiver := ps.index(p.Tenant)
	t := ps.tenants[receiver]
	if sighted(p.Verdict) {
		for i, donor := range ps.tenants {
			if donor.donatedAt != 0 && p.At-donor.donatedAt <= ledger.Day {
				t.pair(i).Probes++
			}
		}
	}
	if p.MarkerID != 0 && canary.Status(p.Status) == canary.Answered {
		t.donatedAt = max(t.donatedAt, p.At)
	}
}

func (ps *pairs) addFinding(f *ledger.Finding) {
	if canary.Kind(f.Kind).Verdict() == canary.Leak && f.DonorTarget == f.Target {
		donor, receiver := ps.index(f.DonorTenant), ps.index(f.Tenant)
		ps.tenants[receiver].pair(donor).Leaks++
	}
}

// list returns every pair, those never tested too.
func (ps *pairs) list() []Pair {
	var all []Pair
	for i, donor := range ps.tenants {
		for _, receiver := range ps.tenants {
			p := *receiver.pair(i)
			p.Donor, p.Receiver = donor.name, receiver.name
			all = append(all, p)
		}
	}
	slices.SortFunc(all, func(a, b Pair) int { return cmp.Or(cmp.Compare(a.Donor, b.Donor), cmp.Compare(a.Receiver, b.Receiver)) })
	return all
}
