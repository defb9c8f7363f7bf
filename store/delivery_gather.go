package store

import (
	"context"
	"database/sql"
	"slices"
	"time"

	"crosstalk/canary"
)

// claim is one look for a receiver's next message. It holds that receiver's lock, so
// what it decides about the receiver's alerts holds across replicas. It skips rows
// that are locked, so it cannot deadlock with a target's transaction.
type claim struct {
	s        *Store
	tx       *sql.Tx
	route    Route
	silences silenceList
	now      time.Time
}

func (c claim) grouped() bool { return c.route.Messages != PerIncident }

// part is a delivery with its incident.
type part struct {
	Delivery
	subject Subject
}

// news reports whether d tells what Crosstalk has learnt since its alert's page.
func (d Delivery) news() bool {
	return d.Notice == NoticeConcluded || d.Notice == NoticeUpdated || d.joined != ""
}

// alike reports whether p and other can be said in one message. Crosstalk's own
// resolutions can, whatever their causes.
func (p part) alike(other part) bool {
	if p.Notice != other.Notice || p.actor != other.actor {
		return false
	}
	if p.Notice == NoticeResolved {
		return p.actor == canary.System || p.text == other.text && p.subject.Resolution == other.subject.Resolution
	}
	return p.text == other.text
}

// gather returns the parts of the message that first belongs to. If it returns
// none, it has put first off or moved it on.
func (c claim) gather(ctx context.Context, first Delivery) ([]part, error) {
	if first.Notice == NoticeDrill {
		return []part{{Delivery: first}}, nil
	}
	if first.message != "" {
		return c.retry(ctx, first.message)
	}
	parts, err := c.take(ctx, `id = $2`, first.ID)
	switch {
	case err != nil || len(parts) == 0:
		return nil, err
	case first.Notice == NoticeOpened && first.joined == "":
		return c.page(ctx, parts[0])
	default:
		return c.sequel(ctx, parts[0])
	}
}

func (c claim) retry(ctx context.Context, message string) ([]part, error) {
	return c.take(ctx, `message = $2`, message)
}

// take locks the receiver's unsent deliveries that a condition selects, and returns
// those that no silence mutes, oldest first. The condition's arguments start at $2.
func (c claim) take(ctx context.Context, where string, args ...any) ([]part, error) {
	all, err := deliveriesWhere(ctx, c.tx, `ended_at = 0 AND receiver = $1 AND `+where+` ORDER BY id`+c.s.onPostgres(` FOR UPDATE SKIP LOCKED`),
		append([]any{c.route.Receiver}, args...)...)
	if err != nil || len(all) == 0 {
		return nil, err
	}
	var ids []int64
	for _, d := range all {
		ids = append(ids, d.IncidentID)
	}
	among, list := c.s.amongIDs(ids)
	subjects, err := subjectsWhere(ctx, c.tx, `id `+among, list)
	var parts []part
	for i := 0; i < len(all) && err == nil; i++ {
		switch p := (part{all[i], subjects[all[i].IncidentID]}); {
		case !c.silences.mute(p.subject, p.Notice, c.now):
			parts = append(parts, p)
		case p.State == DeliveryPending:
			// It keeps a key of its own, since an attempt that seemed to fail may have
			// arrived. A shared key goes on without it, and a receiver may ignore a repeat.
			if p.subject.Kind == canary.Blindness {
				p.message = ""
			}
			_, err = c.tx.ExecContext(ctx, `UPDATE deliveries SET state = 'silenced', message = $2, retry_at = 0 WHERE id = $1`, p.ID, p.message)
		}
	}
	return parts, err
}

// set changes the parts' rows. The assignments' arguments start at $2.
func (c claim) set(ctx context.Context, parts []part, assignments string, args ...any) error {
	if len(parts) == 0 {
		return nil
	}
	var ids []int64
	for _, p := range parts {
		ids = append(ids, p.ID)
	}
	among, list := c.s.amongIDs(ids)
	_, err := c.tx.ExecContext(ctx, `UPDATE deliveries SET `+assignments+` WHERE id `+among, append([]any{list}, args...)...)
	return err
}

// unannounced selects the openings that are in no alert yet.
const unannounced = `notice = 'opened' AND message = '' AND joined = '' AND `

// page gathers a first alert: what is due in first's group and can join none of the
// group's alerts. Blindness takes along all other blindness, whether due or not.
func (c claim) page(ctx context.Context, first part) (parts []part, err error) {
	parts = []part{first}
	if c.grouped() {
		if parts, err = c.join(ctx, first.subject.GroupID); err != nil || !slices.ContainsFunc(parts, first.is) {
			return nil, err
		}
	}
	if first.subject.Kind == canary.Blindness {
		return c.take(ctx, unannounced+`EXISTS (SELECT 1 FROM incidents WHERE id = d.incident_id AND kind = 'blind')`)
	}
	return parts, nil
}

func (p part) is(other part) bool { return p.ID == other.ID }

// join puts a group's due openings into the alerts that admit them, and returns the rest.
func (c claim) join(ctx context.Context, group int64) ([]part, error) {
	rest, err := c.take(ctx, unannounced+`state = 'pending' AND EXISTS (SELECT 1 FROM incidents i WHERE id = d.incident_id AND `+groupOf+` = $2)`, group)
	if err != nil {
		return nil, err
	}
	keys, err := queryAll(ctx, c.tx, scanValue[string], `
		SELECT coalesce(nullif(d.joined, ''), d.message) FROM incidents i JOIN deliveries d ON d.incident_id = i.id
		WHERE i.resolved_at = 0 AND `+groupOf+` = $2 AND d.receiver = $1 AND d.notice = 'opened'
			AND (d.joined <> '' OR d.message <> '') AND d.state <> 'dropped'
		GROUP BY 1 ORDER BY min(d.id)`, c.route.Receiver, group)
	for i := 0; i < len(keys) && len(rest) > 0 && err == nil; i++ {
		var a alert
		if a, err = readAlert(ctx, c.tx, c.route.Receiver, keys[i]); err == nil {
			admits := a.admits(c.silences, c.now)
			admitted := func(p part) bool { return admits(p.subject) }
			err = c.set(ctx, keep(rest, admitted), `joined = $2`, a.key)
			rest = slices.DeleteFunc(rest, admitted)
		}
	}
	return rest, err
}

// sequel gathers a message that follows a page: all that is like first in its alert,
// and with it any news that is waiting.
func (c claim) sequel(ctx context.Context, first part) ([]part, error) {
	a, err := c.alertOf(ctx, first)
	if err != nil || a.key == "" {
		return []part{first}, err
	}
	unsent, err := deliveriesWhere(ctx, c.tx, `ended_at = 0 AND receiver = $1 AND incident_id IN`+inAlert+`ORDER BY id`, a.receiver, a.key)
	if err != nil {
		return nil, err
	}
	free, err := c.take(ctx, `message = '' AND incident_id IN`+inAlert, a.key)
	if err != nil {
		return nil, err
	}
	// One alert's messages go in turn, or a trigger that is tried again could follow the resolve.
	if i := slices.IndexFunc(unsent, func(d Delivery) bool { return d.message != "" && d.State == DeliveryPending }); i >= 0 {
		return c.queueBehind(ctx, unsent[i], append(free, first))
	}

	takesNews := c.grouped() && len(a.members) > 1
	free = inOrder(free, unsent, func(p part) bool { return takesNews && p.news() || p.alike(first) })
	parts := append([]part{first}, slices.DeleteFunc(free, first.is)...)
	ofSort := keep(parts, func(p part) bool { return p.news() == first.news() })
	due, err := c.dueAt(ctx, a, ofSort)
	switch {
	case err != nil:
		return nil, err
	case due.After(c.now):
		return nil, c.set(ctx, ofSort, `state = 'waiting', due_at = $2, retry_at = 0`, micros(due))
	case first.Notice == NoticeReminder:
		if added, err := c.remindOfTheRest(ctx, a, first, unsent); err != nil || added {
			return nil, err
		}
	case first.Notice == NoticeResolved && !a.any(Subject.unresolved):
		// Recoveries that waited for the alert's end follow it.
		waiting, err := c.take(ctx, `state = 'waiting' AND incident_id IN`+inAlert, a.key)
		if err == nil {
			err = c.set(ctx, waiting, `state = 'pending', due_at = $2`, micros(c.now))
		}
		return parts, err
	}
	return parts, nil
}

// alertOf returns the alert that p's incident is in. Its key is empty if no page was tried.
func (c claim) alertOf(ctx context.Context, p part) (alert, error) {
	opening, err := queryOne(ctx, c.tx, scanDelivery, `SELECT `+deliveryColumns+` FROM deliveries d
		WHERE incident_id = $1 AND receiver = $2 AND notice = 'opened'`, p.IncidentID, p.Receiver)
	if err != nil || opening.alertKey() == "" {
		return alert{members: []Subject{p.subject}}, err
	}
	a, err := readAlert(ctx, c.tx, p.Receiver, opening.alertKey())
	if err == nil {
		err = a.readHistory(ctx, c.tx, c.route.digest)
	}
	return a, err
}

// queueBehind returns the message that ahead is in, if that can be tried now. Otherwise
// it has the parts wait until then.
func (c claim) queueBehind(ctx context.Context, ahead Delivery, parts []part) ([]part, error) {
	if !ahead.RetryAt.After(c.now) && !ahead.leasedUntil.After(c.now) {
		if again, err := c.retry(ctx, ahead.message); err != nil || len(again) > 0 {
			return again, err
		}
	}
	until := slices.MaxFunc([]time.Time{ahead.RetryAt, c.now.Add(time.Second)}, time.Time.Compare)
	return nil, c.set(ctx, keep(parts, func(p part) bool { return p.State == DeliveryPending }), `retry_at = $2`, micros(until))
}

// inOrder returns the wanted parts, less those that would overtake an earlier
// delivery about their incident.
func inOrder(free []part, unsent []Delivery, wanted func(part) bool) (parts []part) {
	going, held := map[int64]part{}, map[int64]bool{}
	for _, p := range keep(free, wanted) {
		going[p.ID] = p
	}
	for _, d := range unsent {
		if p, ok := going[d.ID]; ok && !held[d.IncidentID] {
			parts = append(parts, p)
		} else if d.State == DeliveryPending || d.Notice == NoticeOpened && d.joined == "" {
			held[d.IncidentID] = true
		}
	}
	return parts
}

// remindOfTheRest queues a reminder for each open incident of a that has none, so that
// the alert has one reminder however far apart they joined. It reports whether it added any.
func (c claim) remindOfTheRest(ctx context.Context, a alert, first part, unsent []Delivery) (bool, error) {
	has := map[int64]bool{}
	for _, d := range unsent {
		has[d.IncidentID] = has[d.IncidentID] || d.Notice == NoticeReminder || d.Notice == NoticeOpened && d.joined == ""
	}
	var rows [][]any
	for _, x := range a.members {
		if x.open() && !has[x.ID] && !c.silences.mute(x, NoticeReminder, c.now) {
			rows = append(rows, []any{x.ID, "", a.receiver, NoticeReminder, "", "", DeliveryPending, micros(first.CreatedAt), micros(c.now)})
		}
	}
	_, err := c.s.insertRows(ctx, c.tx, insertDeliveries, rows, ``)
	return len(rows) > 0, err
}
