package sim

import "slices"

// crowd is how many requests must be in flight for NeighbourToken to strike.
const crowd = 8

// misstart returns plan, or one that starts from a neighbour's first token.
// Where the two would have started alike, nothing shows.
func (b *backend) misstart(m model, req *request, seq *sequence, plan []step) []step {
	if !req.faults.has(NeighbourToken) || len(plan) == 0 {
		return plan
	}
	b.mu.Lock()
	neighbours := slices.DeleteFunc(slices.Concat(b.inFlight, b.background.running), func(s *sequence) bool { return s == seq })
	b.mu.Unlock()
	if len(neighbours)+1 < crowd {
		return plan
	}
	theirs := m.likeliest(pick(m.rng, neighbours))
	if len(theirs) == 0 || theirs[0].token == plan[0].token || !req.strikes(NeighbourToken, b.cfg.NeighbourRate) {
		return plan
	}
	plan[0].token = theirs[0].token
	if b.cfg.NeighbourRecovers {
		return plan
	}
	return append(plan[:1], steps(plan[0].channel, " "+m.unrelated())...)
}
