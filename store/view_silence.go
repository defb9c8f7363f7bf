package store

import (
	"context"
	"slices"
	"time"
)

// SilencesOfIncident returns the silences that mute an incident's alerts now.
func (s *Store) SilencesOfIncident(ctx context.Context, incidentID int64, now time.Time) ([]Silence, error) {
	x, err := readSubject(ctx, s.read, incidentID)
	var all silenceList
	if err == nil {
		all, err = readSilences(ctx, s.read, now)
	}
	muting := slices.DeleteFunc(all, func(m Silence) bool { return !silenceList{m}.mute(x, NoticeOpened, now) })
	return muting, describe(err, "list the silences of incident %d", incidentID)
}
