package round

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"crosstalk/canary"
	"crosstalk/canary/marker"
	"crosstalk/canary/prompt"
	"crosstalk/store"
)

const (
	// recentMarkers is how many of the latest markers are recognised by a part.
	recentMarkers = 4096
	// mostDonors bounds the findings of one reply. All its markers stay in its text.
	mostDonors = 8
	// mostOwn bounds the tenant's own markers that a reply's stray words are held against.
	mostOwn       = 256
	lookupTimeout = 2 * time.Second
)

// scanner finds markers in replies and traces them to their donors.
type scanner struct {
	store   *store.Store
	key     *marker.Key
	recent  *marker.Recent
	names   names
	senders senders
	decoy   func()

	mu     sync.Mutex
	newest marker.ID
}

func newScanner(s *store.Store, decoy func()) *scanner {
	return &scanner{store: s, key: s.MarkerKey(), recent: marker.NewRecent(s.MarkerKey(), recentMarkers), decoy: decoy}
}

// issued notes that markers up to id exist. Ids are one sequence for all
// replicas, so this takes in those that others sent meanwhile.
func (s *scanner) issued(ctx context.Context, id marker.ID) {
	s.mu.Lock()
	defer s.mu.Unlock()
	// Ids may have skipped ahead. Those never sent must not push out the ones that were.
	if id-s.newest > recentMarkers {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lookupTimeout)
		defer cancel()
		ids, _ := s.store.LatestProbeIDs(ctx, id, recentMarkers) // Without them, it counts back.
		for _, sent := range ids {
			if sent > s.newest {
				s.newest = sent
				s.recent.Add(sent)
			}
		}
	}
	for s.newest = max(s.newest, id-recentMarkers); s.newest < id; {
		s.newest++
		s.recent.Add(s.newest)
	}
}

// examine scans every string of a reply. If the store cannot name a donor,
// fallback does as well as it can: an outage must not hide a leak. If the target
// remembers, the tenant's own earlier markers are left out.
func (s *scanner) examine(ctx context.Context, in canary.Intent, reply canary.Reply, remembers bool, fallback func(marker.ID) canary.Donor) canary.Evidence {
	e := canary.Evidence{Intent: in, Reply: reply}
	declared := in.MarkerID
	if in.Purpose == canary.ToBeCaught {
		declared = 0
	}
	if in.MarkerID != 0 {
		e.Recall = s.key.Recall(in.MarkedPart(reply.Text.Answer), in.MarkerID)
		e.Mentioned = (reply.Exhausted || in.Purpose == canary.ToRetrieve) && slices.ContainsFunc(reply.Text.Fields, func(f canary.Field) bool {
			return s.key.Recall(f.Text, in.MarkerID) >= canary.EnoughRecall
		})
	}
	if e.Recall < canary.EnoughRecall {
		e.Likeness = s.store.Sealer().Likeness(canary.Gist(reply.Text.Answer))
	}

	found := sightings{ownEarlier: func(marker.ID) bool { return false }}
	if remembers {
		found.ownEarlier = s.ownEarlier(ctx, in)
	}
	s.scan(&found, in, declared, reply.Text.Answer)
	e.Remembered = found.remembered
	for _, field := range reply.Text.Fields {
		s.scan(&found, in, declared, field.Text)
	}
	if found.part.ID == 0 && len(found.whole)+len(found.partial)+len(found.heard)+len(found.named) == 0 {
		e.Part.Bits = found.part.Bits
		return e
	}

	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lookupTimeout)
	defer cancel()
	trace := func(ids ...marker.ID) (donors []canary.Donor) {
		for _, id := range ids {
			if donor, err := s.store.Donor(ctx, id); err == nil {
				donors = append(donors, donor)
			} else if !errors.Is(err, store.ErrNotFound) && id != in.ID && s.plausible(id) {
				donors = append(donors, fallback(id))
			}
		}
		return donors
	}
	e.Whole, e.Partial, e.Heard, e.Named = trace(found.whole...), trace(found.partial...), trace(found.heard...), trace(found.named...)
	if found.part.ID != 0 {
		for _, donor := range trace(found.part.ID) {
			e.Part = canary.Part{Donor: donor, Bits: found.part.Bits}
		}
	}
	return e
}

// sightings is what one reply's strings hold of other probes.
type sightings struct {
	whole, partial, heard, named []marker.ID
	part                         marker.Part
	// ownEarlier tells the markers that the tenant may see again, and remembered is
	// set once one was seen.
	ownEarlier func(marker.ID) bool
	remembered bool
}

// scan adds what one string holds.
func (s *scanner) scan(found *sightings, in canary.Intent, declared marker.ID, text string) {
	own := []marker.ID{in.MarkerID}
	add := func(to *[]marker.ID, id marker.ID) {
		if found.ownEarlier(id) {
			if found.remembered = true; len(own) < mostOwn {
				own = append(own, id)
			}
		} else if !slices.Contains(*to, id) && len(*to) < mostDonors {
			*to = append(*to, id)
		}
	}
	addFragments := func(to *[]marker.ID, fragments []marker.Fragment) {
		for _, fragment := range fragments {
			if fragment.Decoy {
				s.decoy()
			} else {
				add(to, fragment.ID)
			}
		}
	}
	for _, sighting := range s.key.Scan(text) {
		if sighting.ID != declared {
			add(&found.whole, sighting.ID)
		}
	}
	addFragments(&found.partial, s.recent.Scan(text, own...))
	if part, ok := s.recent.Weigh(text, own...); part.ID != 0 && found.ownEarlier(part.ID) {
		found.remembered = true
	} else if ok && (found.part.Bits == 0 || part.Bits > found.part.Bits) {
		found.part = part
	}
	if in.Prompt.Form == prompt.Listener {
		addFragments(&found.heard, s.recent.Hear(text, own...))
	}
	if in.Prompt.Named {
		for _, id := range s.names.foreign(in, text) {
			add(&found.named, id)
		}
	}
}

// plausible reports whether id can have been issued, without asking the store.
func (s *scanner) plausible(id marker.ID) bool {
	const issuedElsewhere = 1 << 20
	s.mu.Lock()
	defer s.mu.Unlock()
	return id <= s.newest+issuedElsewhere
}
