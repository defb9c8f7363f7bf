package store

import (
	"cmp"
	"context"
	"slices"
	"time"

	"crosstalk/canary"
)

// alert is what one receiver knows as one thing, such as a PagerDuty alert or a
// Slack thread: the incidents that one page announced, and those that joined it.
type alert struct {
	// key is that page's message.
	key, receiver, thread string
	members               []Subject
	// heard reports that the page has arrived.
	heard bool
	// told counts the messages that brought openings or conclusions, and lastAt is
	// when any message last arrived.
	told   int
	lastAt time.Time
	// announced holds the incidents whose openings have arrived.
	announced map[int64]bool
}

// inAlert selects the ids of the incidents in receiver $1's alert $2.
const inAlert = ` (SELECT incident_id FROM deliveries WHERE message = $2 AND receiver = $1 AND notice = 'opened' AND joined = ''
	UNION ALL SELECT incident_id FROM deliveries WHERE joined = $2 AND receiver = $1) `

// alertKey names the alert of an opening, or is empty if it has none yet.
func (d Delivery) alertKey() string { return cmp.Or(d.joined, d.message) }

func readAlert(ctx context.Context, q querier, receiver, key string) (a alert, err error) {
	a = alert{key: key, receiver: receiver, announced: map[int64]bool{}}
	a.members, err = queryAll(ctx, q, scanSubject, `SELECT `+subjectColumns+` FROM incidents i WHERE id IN`+inAlert+`ORDER BY id`, receiver, key)
	return a, err
}

// readHistory fills in what has reached the receiver at that address. Where an
// incident's opening did not, its first reminder counts in its place.
func (a *alert) readHistory(ctx context.Context, q querier, address int64) error {
	sent, err := deliveriesWhere(ctx, q, `id IN (SELECT min(id) FROM deliveries
		WHERE receiver = $1 AND incident_id IN`+inAlert+`AND state = 'sent' AND (address = 0 OR address = $3) AND notice IN ('opened', 'reminder', 'concluded')
		GROUP BY incident_id, CASE WHEN notice = 'concluded' THEN id ELSE 0 END) ORDER BY id`, a.receiver, a.key, address)
	if err != nil {
		return err
	}
	told := map[string]bool{}
	for _, d := range sent {
		if told[d.message] = true; d.Notice != NoticeConcluded {
			a.thread, a.announced[d.IncidentID] = cmp.Or(a.thread, d.thread), true
		}
	}
	err = q.QueryRowContext(ctx, `SELECT max(ended_at) FROM deliveries WHERE receiver = $1 AND state = 'sent' AND incident_id IN`+inAlert,
		a.receiver, a.key).Scan(timeColumn{&a.lastAt})
	a.told, a.heard = len(told), len(a.announced) > 0
	return err
}

func (a alert) any(such func(Subject) bool) bool { return slices.ContainsFunc(a.members, such) }

func (x Subject) critical() bool   { return x.Severity == canary.Critical }
func (x Subject) open() bool       { return x.State() == canary.IncidentOpen }
func (x Subject) unresolved() bool { return x.ResolvedAt.IsZero() }

func keep[T any](all []T, such func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(all), func(v T) bool { return !such(v) })
}

// untaken lists the incidents of one alert that it must go on ringing for. Whoever
// takes a target's critical incident has taken that target's warnings too.
func untaken(members []Subject) []Subject {
	led := map[string]bool{}
	for _, x := range members {
		led[x.Target] = led[x.Target] || x.critical()
	}
	return keep(members, func(x Subject) bool { return x.open() && (x.critical() || !led[x.Target]) })
}

// admits returns a test of whether an incident may join a in place of a page of its own.
// One that nobody has taken needs an alert that still rings, at its severity or above.
func (a alert) admits(silences silenceList, now time.Time) func(Subject) bool {
	standing := keep(a.members, Subject.unresolved)
	ringing := keep(untaken(a.members), func(x Subject) bool { return !silences.mute(x, NoticeOpened, now) })
	return func(x Subject) bool {
		asSevere := func(m Subject) bool { return m.critical() || !x.critical() }
		leads := func(m Subject) bool { return m.Target == x.Target && m.critical() && !x.critical() }
		return slices.ContainsFunc(ringing, asSevere) || slices.ContainsFunc(standing, leads) ||
			!x.open() && slices.ContainsFunc(standing, asSevere)
	}
}

// worstFirst orders incidents by severity, kind and age.
func worstFirst(a, b Subject) int {
	switch {
	case a.critical() != b.critical() && a.critical(), a.critical() == b.critical() && a.Kind.Worse(b.Kind):
		return -1
	case a.critical() != b.critical(), b.Kind.Worse(a.Kind):
		return 1
	}
	return cmp.Compare(a.ID, b.ID)
}
