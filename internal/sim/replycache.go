package sim

import (
	"math/bits"
	"slices"
)

const (
	cachedReplies = 256
	// embeddedTokens is the longest prompt that is matched by likeness. Longer
	// ones must be identical.
	embeddedTokens = 8192
	// nearEnough is the share of their three-token phrases that two prompts must
	// have in common.
	nearEnough = 0.6
)

// A signature stands in for a prompt's embedding. It leaves out the tenant.
type signature struct {
	exact   uint64
	phrases *[1024]uint64 // A bit for each phrase; nil for a long prompt.
}

type cachedReply struct {
	signature
	reply *reply
}

// The values of Tuning.GatewayKey.
const (
	ByLastTurn = "last-turn" // A reply cache, keyed on the last user turn.
	ByUser     = "user"      // A session store, keyed on the end user's name.
)

// cacheKey returns what the reply cache knows req by, and the fault that has it
// cached, if any does.
func (b *backend) cacheKey(req *request) (signature, Fault) {
	switch {
	case req.faults.has(ReplyCache):
		return sign(req), ReplyCache
	case req.faults.has(ImageCache) && len(req.images) > 0:
		return signature{exact: req.textHash}, ImageCache
	case req.faults.has(GatewayKey) && b.cfg.GatewayKey == ByLastTurn && len(req.lastTurn) > 0:
		return signature{exact: hashTokens(3, req.lastTurn)}, GatewayKey
	default:
		return signature{}, ""
	}
}

func sign(req *request) signature {
	s := signature{exact: hashTokens(1, req.prompt)}
	if len(req.prompt) <= embeddedTokens {
		s.phrases = new([1024]uint64)
		for i := 3; i <= len(req.prompt); i++ {
			bit := uint16(hashTokens(1, req.prompt[i-3:i]))
			s.phrases[bit/64] |= 1 << (bit % 64)
		}
	}
	return s
}

func (s signature) likeness(other signature) float64 {
	if s.exact == other.exact {
		return 1
	}
	if s.phrases == nil || other.phrases == nil {
		return 0
	}
	both, either := 0, 0
	for i, word := range s.phrases {
		both += bits.OnesCount64(word & other.phrases[i])
		either += bits.OnesCount64(word | other.phrases[i])
	}
	return float64(both) / float64(max(either, 1))
}

func (b *backend) nearestReply(s signature) *reply {
	b.mu.Lock()
	defer b.mu.Unlock()
	var nearest *reply
	best := nearEnough
	for _, entry := range b.gateway.replies {
		if likeness := s.likeness(entry.signature); likeness >= best {
			nearest, best = entry.reply, likeness
		}
	}
	return nearest
}

func (b *backend) cacheReply(s signature, r *reply) {
	if r.finish == cancelled {
		return
	}
	kept := newReply()
	kept.replay(r)
	b.mu.Lock()
	defer b.mu.Unlock()
	replies := append(b.gateway.replies, cachedReply{s, kept})
	b.gateway.replies = slices.Delete(replies, 0, max(0, len(replies)-cachedReplies))
}
