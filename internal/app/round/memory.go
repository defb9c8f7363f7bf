package round

import (
	"context"
	"errors"
	"sync"

	"crosstalk/canary"
	"crosstalk/canary/marker"
	"crosstalk/store"
)

// mostSenders bounds the cache of senders, at a few megabytes.
const mostSenders = 1 << 16

type sender struct{ target, tenant string }

// senders caches who sent a marker. A target that remembers may give back the same
// hundreds in every reply.
type senders struct {
	mu sync.Mutex
	of map[marker.ID]sender
}

func (s *senders) add(id marker.ID, who sender) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.of == nil || len(s.of) >= mostSenders {
		s.of = map[marker.ID]sender{}
	}
	s.of[id] = who
}

func (s *senders) get(id marker.ID) (sender, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	who, ok := s.of[id]
	return who, ok
}

// ownEarlier returns a test of whether a marker is one that in's tenant sent to
// in's target with another probe. One that cannot be traced is not.
func (s *scanner) ownEarlier(ctx context.Context, in canary.Intent) func(marker.ID) bool {
	own, storeDown := sender{in.Target, in.Tenant}, false
	if in.MarkerID != 0 && in.MarkerID == in.ID {
		s.senders.add(in.ID, own)
	}
	return func(id marker.ID) bool {
		who, known := s.senders.get(id)
		if !known && !storeDown {
			ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lookupTimeout)
			defer cancel()
			donor, err := s.store.Donor(ctx, id)
			if who = (sender{donor.Target, donor.Tenant}); err != nil {
				storeDown = !errors.Is(err, store.ErrNotFound)
				return false
			}
			s.senders.add(id, who)
		}
		return who == own && id != in.MarkerID
	}
}
