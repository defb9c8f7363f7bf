package canary

import "time"

const mostBackends = 512

func (s *State) foldParties(r Result, now time.Time) {
	if s.Tenants == nil {
		s.Tenants = map[string]*Party{}
	}
	if s.Backends == nil {
		s.Backends = map[string]*Party{}
	}
	for _, p := range r.Probes {
		if p.Outcome.Status != Answered {
			continue
		}
		for _, party := range []*Party{partyOf(s.Tenants, p.Tenant), partyOf(s.Backends, p.Backend())} {
			party.SeenAt, party.Cause, party.Trouble = now, "", ""
			if p.Outcome.Answer == Right {
				party.RightAt = now
			}
		}
	}
}

// partyOf returns the named party, adding it if there is room. A name that is
// empty, or one too many, gets a party that nobody keeps.
func partyOf(parties map[string]*Party, name string) *Party {
	if parties[name] == nil && name != "" && len(parties) < mostBackends {
		parties[name] = &Party{}
	}
	if party := parties[name]; party != nil {
		return party
	}
	return &Party{}
}

// noteUnusable notes the tenants and pinned backends none of whose short, plain
// probes were answered. Other probes can fail for reasons of their own.
func (s *State) noteUnusable(r Result) {
	type party struct{ tenant, backend string }
	failed, answered := map[party]Gap{}, map[party]bool{}
	for _, p := range r.Probes {
		who := party{tenant: p.Tenant}
		if p.Pinned != "" {
			who = party{backend: p.Pinned}
		}
		if p.Outcome.Status == Answered {
			answered[party{tenant: p.Tenant}], answered[who] = true, true
		} else if g := r.Failures[p.ID]; p.Scenario == Ladder && p.Band.Short() && g.Cause != "" {
			if failed[who] = g; r.Gaps[p.key()].Cause == CauseRetryAfter {
				failed[who] = r.Gaps[p.key()]
			}
		}
	}
	for who, g := range failed {
		if !answered[who] {
			s.unusable(who.tenant, who.backend, g)
		}
	}
}

// Unusable notes why a tenant, or else a pinned backend, could not be probed. It
// stands until that party's next answered probe. Call it after Fold.
func (s *State) Unusable(tenant, backend, trouble string) {
	s.unusable(tenant, backend, Gap{CauseOther, trouble})
}

func (s *State) unusable(tenant, backend string, g Gap) {
	var party *Party
	if tenant != "" {
		party = partyOf(s.Tenants, tenant)
	} else {
		party = partyOf(s.Backends, backend)
	}
	party.Cause, party.Trouble = g.Cause, g.String()
}
