package store

import (
	"cmp"
	"context"
	"crypto/rand"
	"slices"
	"time"
)

// Message is one or more deliveries that go to a receiver as one.
type Message struct {
	// Key is unique, and the same on every attempt.
	Key    string
	Notice Notice
	// Actor and Text are those of the event that it passes on, if any.
	Actor, Text string
	// Subjects are the incidents that the notice is about, worst first. A drill has none.
	Subjects []Subject
	// News is what has been learnt since the last message of an alert that several
	// incidents share. A message of news alone is a NoticeUpdated about the whole alert.
	News []News

	// Opening is the Key of the page that began the subjects' alert, and Thread is
	// what its receiver called it. Unresolved counts that alert's incidents that
	// are still unresolved.
	Opening, Thread string
	Unresolved      int
	// Untaken lists the alert's incidents that still wait for somebody to take them.
	// Standing lists its unresolved ones, and with a resolution the subjects' twins too.
	Untaken, Standing []Subject

	// Attempt counts from one.
	Attempt          int
	CreatedAt, DueAt time.Time

	parts []part
}

// News is one incident's opening, conclusion or update.
type News struct {
	Subject Subject
	Notice  Notice
	Text    string
}

// lease makes the parts one message, which is the caller's to send.
func (c claim) lease(ctx context.Context, parts []part) (Message, error) {
	lead := parts[max(0, slices.IndexFunc(parts, func(p part) bool { return !p.news() }))]
	m := Message{
		Key: cmp.Or(lead.message, rand.Text()), Notice: lead.Notice, Actor: lead.actor, Text: lead.text,
		Attempt: lead.Attempts + 1, CreatedAt: lead.CreatedAt, DueAt: lead.DueAt, parts: parts,
	}
	err := c.set(ctx, parts, `state = 'pending', message = $2, attempts = $3, leased_until = $4,
		due_at = CASE WHEN state = 'pending' THEN due_at ELSE $5 END, address = $6`,
		m.Key, m.Attempt, micros(c.now.Add(DeliveryLease)), micros(c.now), c.route.digest)
	if m.Opening = m.Key; err != nil || m.Notice == NoticeDrill {
		return m, err
	}
	a, err := c.alertOf(ctx, lead)
	if err != nil {
		return m, err
	}
	if c.divide(&m, a, lead); m.Notice == NoticeReminder && !a.heard {
		m.Notice = NoticeOpened // The page was refused, or went to another address.
	}
	m.Opening, m.Thread = cmp.Or(a.key, m.Key), a.thread
	m.Untaken, m.Standing = untaken(a.members), keep(a.members, Subject.unresolved)
	if m.Unresolved = len(m.Standing); m.Notice == NoticeResolved && c.grouped() {
		err = c.addTwins(ctx, &m)
	}
	for _, list := range [][]Subject{m.Subjects, m.Untaken, m.Standing} {
		slices.SortFunc(list, worstFirst)
	}
	// A message about a group gives the facts of its worst incident only.
	for i := 0; i < len(m.Subjects) && err == nil && (i == 0 || !c.grouped()); i++ {
		m.Subjects[i].First, err = firstFinding(ctx, c.tx, m.Subjects[i].ID)
	}
	return m, err
}

// divide sorts m's parts into its subjects and its news.
func (c claim) divide(m *Message, a alert, lead part) {
	// If the page never arrived, those that joined it are a page themselves.
	digest := lead.news() && c.grouped() && len(a.members) > 1 && (a.heard || lead.Notice != NoticeOpened)
	for _, p := range m.parts {
		if !digest && p.alike(lead) {
			m.Subjects = append(m.Subjects, p.subject)
		} else {
			m.News = append(m.News, News{p.subject, p.Notice, p.text})
		}
	}
	if digest {
		m.Notice, m.Actor, m.Text = NoticeUpdated, "", ""
		m.Subjects = keep(a.members, func(x Subject) bool {
			return x.unresolved() && !c.silences.mute(x, NoticeUpdated, c.now) || slices.ContainsFunc(m.News, func(n News) bool { return n.Subject.ID == x.ID })
		})
	}
	slices.SortStableFunc(m.News, func(a, b News) int { return worstFirst(a.Subject, b.Subject) })
}

// addTwins adds to what stands the subjects' unresolved twins that are in another alert, or in none yet.
func (c claim) addTwins(ctx context.Context, m *Message) error {
	group, err := subjectsWhere(ctx, c.tx, `resolved_at = 0 AND `+groupOf+` = $1`, m.Subjects[0].GroupID)
	for _, x := range m.Standing {
		delete(group, x.ID)
	}
	for _, x := range group {
		if slices.ContainsFunc(m.Subjects, func(s Subject) bool { return s.Target == x.Target && s.Kind.TwinOf(x.Kind) }) {
			m.Standing = append(m.Standing, x)
		}
	}
	return err
}
