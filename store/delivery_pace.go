package store

import (
	"context"
	"slices"
	"time"

	"crosstalk/canary"
)

// What follows a page waits for more of its sort, so that they are one message.
const (
	// actionLull outlasts the gaps between the incidents of one action, or of one reminder.
	actionLull = 5 * time.Second
	// newsLull outlasts those between targets that find one fault. No lull is awaited
	// for more than mostLulls of its length.
	newsLull  = time.Minute
	mostLulls = 5
	// A receiver that is told sparingly gets its second update after urgentUpdate if that
	// brings incidents as severe as the page, and otherwise after secondUpdate, by when the
	// fault's warnings are due too. Later ones are laterUpdates apart.
	urgentUpdate = 5 * time.Minute
	secondUpdate = 20 * time.Minute
	laterUpdates = 30 * time.Minute
	// A warning's recovery waits lastRecovery for the rest of a critical alert to end.
	lastRecovery = 24 * time.Hour
)

// dueAt returns when the parts of one sort should leave. The first is the one whose turn it is.
func (c claim) dueAt(ctx context.Context, a alert, parts []part) (time.Time, error) {
	first, shared := parts[0], len(a.members) > 1
	switch {
	case first.news() && c.grouped():
		return c.newsDueAt(ctx, a, parts)
	case first.Notice == NoticeReminder && shared:
		return c.afterLull(parts, actionLull), nil
	case first.Notice == NoticeResolved && !a.any(Subject.unresolved):
		return c.now, nil
	case first.Notice == NoticeResolved && first.actor == canary.System:
		// Recoveries wait for one another as long as their openings had to gather.
		wait := max(actionLull, first.subject.alertAt.Sub(first.subject.OpenedAt))
		if !first.subject.critical() && a.any(Subject.critical) {
			wait = lastRecovery
		}
		return c.after(slices.MinFunc(parts, byArrival).arrival(), wait), nil
	case c.grouped() && (first.Notice == NoticeResolved || first.Notice == NoticeAcknowledged && a.any(Subject.open)):
		return c.afterLull(parts, actionLull), nil
	default:
		return c.now, nil
	}
}

// newsDueAt is the earliest time that any of the news calls for.
func (c claim) newsDueAt(ctx context.Context, a alert, news []part) (time.Time, error) {
	has := func(such func(part) bool) bool { return slices.ContainsFunc(news, such) }
	notice := func(n Notice) bool { return has(func(p part) bool { return p.Notice == n }) }
	joins := func(such func(Subject) bool) bool {
		return has(func(p part) bool { return p.Notice == NoticeOpened && such(p.subject) })
	}
	leak := func(x Subject) bool { return x.Kind.Verdict() == canary.Leak }
	critical := a.any(Subject.critical)

	target := news[0].subject.Target
	oneTarget := !a.any(func(x Subject) bool { return x.Target != target })
	if !a.heard && notice(NoticeOpened) || oneTarget && notice(NoticeUpdated) {
		return c.now, nil
	}
	unsparing := c.route.Messages != PerGroupSparingly || a.told < 2
	if oneTarget && unsparing && notice(NoticeConcluded) {
		if tied, err := c.tiedToOthers(ctx, target); err != nil || !tied {
			return c.now, err
		}
	}
	soon, gap := c.afterLull(news, newsLull), laterUpdates
	switch {
	case unsparing, notice(NoticeUpdated),
		joins(leak) && !a.any(func(x Subject) bool { return leak(x) && a.announced[x.ID] }):
		return soon, nil
	case a.told == 2 && joins(func(x Subject) bool { return x.critical() == critical }):
		gap = urgentUpdate
	case a.told == 2:
		gap = secondUpdate
	}
	return slices.MaxFunc([]time.Time{soon, c.after(a.lastAt, gap)}, time.Time.Compare), nil
}

// arrival is when there was first something to tell.
func (p part) arrival() time.Time {
	if p.Notice == NoticeOpened && p.subject.alertAt.After(p.CreatedAt) {
		return p.subject.alertAt
	}
	return p.CreatedAt
}

func byArrival(a, b part) int { return a.arrival().Compare(b.arrival()) }

// afterLull is when no further part will have come for that long, or the first has waited enough.
func (c claim) afterLull(parts []part, lull time.Duration) time.Time {
	return slices.MinFunc([]time.Time{
		c.after(slices.MaxFunc(parts, byArrival).arrival(), lull), c.after(slices.MinFunc(parts, byArrival).arrival(), mostLulls*lull),
	}, time.Time.Compare)
}

// after adds a wait to a past time. Once the clock has stepped back, how long ago
// that was is unknown, and nothing waits.
func (c claim) after(past time.Time, wait time.Duration) time.Time {
	if past.Sub(c.now) > time.Minute {
		return c.now
	}
	return past.Add(wait)
}

// tiedToOthers reports whether another target's incidents could join that target's group.
func (c claim) tiedToOthers(ctx context.Context, target string) (bool, error) {
	t, err := latestConfig(ctx, c.tx, target)
	if err != nil {
		return false, err
	}
	grouping, tied := c.s.routing().Grouping, false
	ties := grouping.Ties(t)
	err = eachRow(ctx, c.tx, func(row scanner) error {
		var other canary.Target
		if tied {
			return nil
		}
		err := row.Scan(jsonColumn{&other})
		tied = slices.ContainsFunc(grouping.Ties(other), func(tie string) bool { return slices.Contains(ties, tie) })
		return err
	}, `SELECT c.body FROM targets t JOIN snapshots c ON c.id = t.snapshot_id WHERE t.served AND t.name <> $1`, target)
	return tied, err
}
