package store

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"crosstalk/canary"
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

// Covers reports whether m applies to a target with those labels, for some kind.
func (m Silence) Covers(target string, labels map[string]string) bool {
	return (m.Target == "" || m.Target == target) && canary.HasLabels(labels, m.Labels)
}

// Scope says in words what m mutes.
func (m Silence) Scope() string {
	var labels []string
	for _, name := range slices.Sorted(maps.Keys(m.Labels)) {
		labels = append(labels, name+"="+m.Labels[name])
	}
	kind := cmp.Or(string(m.Kind), "every kind")
	if len(labels) == 0 {
		return kind + " on " + cmp.Or(m.Target, "every target")
	}
	return kind + " on " + cmp.Or(m.Target, "targets") + " with " + strings.Join(labels, ", ")
}

// SilencedIncidents returns the ids of the unresolved incidents whose alerts are muted now.
func (s *Store) SilencedIncidents(ctx context.Context, now time.Time) (map[int64]bool, error) {
	silenced := map[int64]bool{}
	all, err := readSilences(ctx, s.read, now)
	if err == nil && len(all) > 0 {
		err = eachRow(ctx, s.read, func(row scanner) error {
			x, err := scanSubject(row)
			silenced[x.ID] = all.mute(x, NoticeOpened, now)
			return err
		}, `SELECT `+subjectColumns+` FROM incidents i WHERE resolved_at = 0`)
	}
	return silenced, describe(err, "list the silenced incidents")
}

// SilenceEvents returns, oldest first, the events of the silences that overlap a
// period and cover a target. With a kind, they must cover that too.
func (s *Store) SilenceEvents(ctx context.Context, target string, labels map[string]string, kind canary.Kind, from, to time.Time) ([]canary.Event, error) {
	return s.silenceEvents(ctx, target, from, to, func(m Silence) bool {
		return m.Covers(target, labels) && (kind == "" || m.Kind == "" || m.Kind == kind)
	})
}

func (s *Store) silenceEvents(ctx context.Context, target string, from, to time.Time, covers func(Silence) bool) ([]canary.Event, error) {
	all, err := readSilences(ctx, s.read, from)
	covering := map[string]bool{}
	for _, m := range all {
		if !m.From.After(to) && m.Until.After(m.From) && covers(m) {
			covering[strconv.FormatInt(m.ID, 10)] = true
		}
	}
	var events []canary.Event
	if len(covering) > 0 {
		events, err = queryAll(ctx, s.read, scanEvent, `SELECT `+eventColumns+` FROM events e
			WHERE type IN ($1, $2) AND target IN ($3, '') ORDER BY id`, canary.Silenced, canary.SilenceEnded, target)
	}
	events = slices.DeleteFunc(events, func(e canary.Event) bool { return !covering[e.Detail["silence_id"]] })
	return events, describe(err, "list the silences of target %q", target)
}

// TimelineWithSilences is Timeline with the events of the silences that covered the incident.
func (s *Store) TimelineWithSilences(ctx context.Context, incidentID int64, now time.Time) ([]canary.Event, error) {
	x, err := readSubject(ctx, s.read, incidentID)
	if err != nil {
		return nil, describe(err, "read incident %d", incidentID)
	}
	silences, err := s.silenceEvents(ctx, x.Target, x.OpenedAt, cmp.Or(x.ResolvedAt, now), func(m Silence) bool { return m.coversIncident(x) })
	if err != nil {
		return nil, err
	}
	events, err := s.Timeline(ctx, incidentID)
	events = append(events, silences...)
	slices.SortFunc(events, func(a, b canary.Event) int { return cmp.Compare(a.ID, b.ID) })
	return events, err
}
