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
			party.SeenAt, party.Trouble = now, ""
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

// Unusable notes why a tenant, or else a pinned backend, could not be probed. It
// stands until that party's next answered probe. Call it after Fold.
func (s *State) Unusable(tenant, backend, trouble string) {
	if tenant != "" {
		partyOf(s.Tenants, tenant).Trouble = trouble
		return
	}
	partyOf(s.Backends, backend).Trouble = trouble
}
