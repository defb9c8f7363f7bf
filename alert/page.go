package alert

import (
	"slices"
	"time"

	"crosstalk/canary"
	"crosstalk/internal/base/receiver"
	"crosstalk/store"
)

// compose makes the page for an attempt at m.
func compose(m store.Message, at site, now time.Time) receiver.Page {
	if m.Notice == store.NoticeDrill {
		m.Subjects = []store.Subject{{Incident: canary.Incident{
			Kind: drill, Severity: canary.Critical, OpenedAt: m.CreatedAt,
			Summary: m.Actor + " is testing that Crosstalk's alerts arrive here.",
		}}}
	}
	p := receiver.Page{
		Key: m.Key, Event: eventOf(m), Actor: m.Actor, CreatedAt: m.CreatedAt, At: now,
		Words: words(m, at), Links: at.links(m.Subjects), GroupID: groupOf(m.Subjects),
		Alert: m.Opening, Thread: m.Thread, Opens: m.Notice == store.NoticeOpened,
		Taken: taken(m), Over: m.Notice == store.NoticeResolved && m.Unresolved == 0,
	}
	for _, x := range m.Subjects {
		alone := words(store.Message{Notice: store.NoticeOpened, Subjects: []store.Subject{x}}, at)
		p.Subjects = append(p.Subjects, receiver.Subject{Incident: x.Incident, Labels: x.Labels, First: x.First, Words: alone})
	}
	p.Loud = p.Guidance != nil || m.Notice == store.NoticeResolved || slices.ContainsFunc(m.News, func(n store.News) bool {
		return n.Notice == store.NoticeOpened && n.Subject.Severity == canary.Critical
	})
	// If a taken alert was closed at the pager, news of it would page anew.
	news := len(m.News) > 0 || m.Notice == store.NoticeConcluded || m.Notice == store.NoticeUpdated
	if p.Guidance != nil || news && len(m.Untaken) > 0 {
		p.Ring = m.Subjects[0].Severity
		// News may be what opens the alert there, so it is as severe as what still waits.
		if len(m.Untaken) > 0 && m.Untaken[0].Severity == canary.Critical {
			p.Ring = canary.Critical
		}
		if m.Notice == store.NoticeAcknowledged || m.Notice == store.NoticeResolved {
			p.RingsFor = headline(m.Untaken) + ". " + m.Untaken[0].Summary
		}
	}
	return p
}

// taken reports whether m should stop a pager. An acknowledged alert never rings
// again, so that waits until all its incidents are taken.
func taken(m store.Message) bool {
	// One that was taken while its page was muted has no other acknowledgement coming,
	// and resolving the last that was untaken leaves nothing to ring for.
	implied := m.Unresolved > 0 && (m.Notice == store.NoticeOpened || m.Notice == store.NoticeResolved)
	return len(m.Untaken) == 0 && (m.Notice == store.NoticeAcknowledged || implied)
}

func eventOf(m store.Message) string {
	switch x := m.Subjects[0]; {
	case x.Kind == drill:
		return receiver.DrillEvent
	case x.Kind == databaseDown && m.Notice == store.NoticeResolved:
		return "database.up"
	case x.Kind == databaseDown:
		return "database.down"
	case x.ID == 0:
		return "finding.unrecorded"
	default:
		return "incident." + string(m.Notice)
	}
}
