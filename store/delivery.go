package store

import (
	"context"
	"time"
)

// Delivery is one notice, about one incident or drill, on its way to one receiver.
type Delivery struct {
	ID         int64  `json:"id"`
	IncidentID int64  `json:"incident_id,omitempty"`
	Receiver   string `json:"receiver"`
	// Notice is what it announces.
	Notice   Notice        `json:"notice"`
	State    DeliveryState `json:"state"`
	Attempts int           `json:"attempts"`
	// LastError says why the latest failed attempt failed. It holds no secret.
	LastError string    `json:"last_error,omitempty"`
	CreatedAt time.Time `json:"created_at"`
	DueAt     time.Time `json:"due_at"`
	// RetryAt is the next attempt of a pending delivery that has failed.
	RetryAt time.Time `json:"retry_at,omitzero"`
	// EndedAt is when it was sent, given up or dropped.
	EndedAt time.Time `json:"ended_at,omitzero"`

	drillID, actor, text, message, thread string
	// joined is set on an opening that joined an earlier page, to that page's message.
	joined      string
	leasedUntil time.Time
	// address is the digest of where it was last tried, or zero.
	address int64
}

// Notice is what a delivery announces.
type Notice string

// The notices.
const (
	NoticeOpened       Notice = "opened"
	NoticeReminder     Notice = "reminder"
	NoticeConcluded    Notice = "concluded"
	NoticeUpdated      Notice = "updated" // A retest has ended, or a critical fault is no longer seen.
	NoticeAcknowledged Notice = "acknowledged"
	NoticeResolved     Notice = "resolved"
	NoticeDrill        Notice = "drill"
)

// DeliveryState is where a delivery stands.
type DeliveryState string

// A delivery ends in one of the last three states.
const (
	DeliveryWaiting  DeliveryState = "waiting"  // It is not yet due.
	DeliverySilenced DeliveryState = "silenced" // It is due, and muted.
	DeliveryPending  DeliveryState = "pending"  // It is being sent, or will be tried again.
	DeliverySent     DeliveryState = "sent"
	DeliveryFailed   DeliveryState = "failed"  // It was refused for good, or tried for too long.
	DeliveryDropped  DeliveryState = "dropped" // It was no longer needed.
)

const deliveryColumns = `d.id, coalesce(d.incident_id, 0), d.receiver, d.notice, d.state, d.attempts, d.last_error,
	d.created_at, d.due_at, d.retry_at, d.ended_at, d.drill_id, d.actor, d.text, d.message, d.thread, d.joined, d.leased_until, d.address`

func scanDelivery(row scanner) (d Delivery, err error) {
	err = row.Scan(&d.ID, &d.IncidentID, &d.Receiver, &d.Notice, &d.State, &d.Attempts, &d.LastError,
		timeColumn{&d.CreatedAt}, timeColumn{&d.DueAt}, timeColumn{&d.RetryAt}, timeColumn{&d.EndedAt},
		&d.drillID, &d.actor, &d.text, &d.message, &d.thread, &d.joined, timeColumn{&d.leasedUntil}, &d.address)
	return d, err
}

// deliveriesWhere returns the deliveries, named d, that the rest of a query selects.
func deliveriesWhere(ctx context.Context, q querier, rest string, args ...any) ([]Delivery, error) {
	return queryAll(ctx, q, scanDelivery, `SELECT `+deliveryColumns+` FROM deliveries d WHERE `+rest, args...)
}

// Deliveries lists an incident's deliveries, oldest first.
func (s *Store) Deliveries(ctx context.Context, incidentID int64) ([]Delivery, error) {
	all, err := deliveriesWhere(ctx, s.read, `incident_id = $1 ORDER BY id`, incidentID)
	return all, describe(err, "list the deliveries of incident %d", incidentID)
}

// Backlog is what is due to one receiver and has not reached it.
type Backlog struct {
	Receiver string
	Count    int
	// OldestDue is zero when Count is.
	OldestDue time.Time
}

// PendingDeliveries returns a backlog for each receiver that is configured or has
// one. Deliveries that are silenced or not yet due, or wait behind a first alert
// that is, are left out.
func (s *Store) PendingDeliveries(ctx context.Context) ([]Backlog, error) {
	listed := map[string]bool{}
	all, err := queryAll(ctx, s.read, func(row scanner) (b Backlog, err error) {
		err = row.Scan(&b.Receiver, &b.Count, timeColumn{&b.OldestDue})
		listed[b.Receiver] = true
		return b, err
	}, `SELECT receiver, count(*), min(due_at) FROM deliveries d
		WHERE ended_at = 0 AND state = 'pending' AND NOT`+openingHeld+`GROUP BY receiver ORDER BY receiver`)
	if err != nil {
		return nil, describe(err, "count pending deliveries")
	}
	for _, route := range s.routing().Routes {
		if !listed[route.Receiver] {
			all = append(all, Backlog{Receiver: route.Receiver})
		}
	}
	return all, nil
}
