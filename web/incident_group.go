package web

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"crosstalk/canary"
	"crosstalk/internal/base/prose"
	"crosstalk/store"
)

// tally sums up some incidents: a group, a target's twins, or what a filter picks.
type tally struct {
	// Filter picks them, for the buttons that act on them all.
	Filter                         filter
	Open, Acknowledged             int
	Asked, Passed, Failed, Unclear int // Their latest retests.
	Targets                        []string
	Kinds                          []canary.Kind // Worst first.
	OpenedAt                       time.Time
	// worstOn has the targets of the worst kind.
	worstOn []string
}

func tallyOf(f filter, unresolved []incidentStatus) tally {
	t := tally{Filter: f}
	for _, i := range unresolved {
		if i.State == canary.IncidentOpen {
			t.Open++
		} else {
			t.Acknowledged++
		}
		switch {
		case i.Retest == nil:
		case i.Retesting():
			t.Asked++
		case i.Verified:
			t.Passed++
		case i.Retest.Result == canary.RetestInconclusive:
			t.Unclear++
		default:
			t.Failed++
		}
		if t.OpenedAt.IsZero() || i.OpenedAt.Before(t.OpenedAt) {
			t.OpenedAt = i.OpenedAt
		}
		t.Targets, t.Kinds = append(t.Targets, i.Target), append(t.Kinds, i.Kind)
	}
	slices.Sort(t.Targets)
	t.Targets = slices.Compact(t.Targets)
	t.Kinds = slices.DeleteFunc(canary.Kinds(), func(k canary.Kind) bool { return !slices.Contains(t.Kinds, k) })
	for _, i := range unresolved {
		if i.Kind == t.Kinds[0] {
			t.worstOn = append(t.worstOn, i.Target) // A target has one of each kind.
		}
	}
	return t
}

// Unresolved counts them all.
func (t tally) Unresolved() int { return t.Open + t.Acknowledged }

// Unverified counts those that no retest has passed.
func (t tally) Unverified() int { return t.Unresolved() - t.Passed }

// Verdict is that of the worst kind.
func (t tally) Verdict() canary.Verdict { return t.Kinds[0].Verdict() }

// Title says the worst that is wrong, and where.
func (t tally) Title() string {
	where := prose.Count(len(t.worstOn), "target")
	if len(t.worstOn) == 1 {
		where = t.worstOn[0]
	}
	return capitalise(words(t.Kinds[0])) + " on " + where
}

// Extent names the kinds and the first of the targets.
func (t tally) Extent() string {
	return fmt.Sprintf("%s: %s. On %s.", prose.Count(t.Unresolved(), "unresolved incident"), words(firstFew(texts(t.Kinds))), firstFew(t.Targets))
}

// firstFew lists no more names than fit a line.
func firstFew(names []string) string {
	const most = 5
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most-1], ", "), len(names)-most+1)
	}
	return strings.Join(names, ", ")
}

// groupsOf tallies the groups that have more than one of these incidents, worst first and then newest.
func groupsOf(unresolved []incidentStatus) []tally {
	members := map[int64][]incidentStatus{}
	for _, i := range unresolved {
		members[i.GroupID] = append(members[i.GroupID], i)
	}
	var groups []tally
	for _, id := range slices.Backward(slices.Sorted(maps.Keys(members))) {
		if len(members[id]) > 1 {
			groups = append(groups, tallyOf(filter{Group: id}, members[id]))
		}
	}
	kinds := canary.Kinds()
	slices.SortStableFunc(groups, func(a, b tally) int {
		return cmp.Compare(slices.Index(kinds, a.Kinds[0]), slices.Index(kinds, b.Kinds[0]))
	})
	return groups
}

// tally sums up the unresolved incidents that f picks.
func (c *call) tally(f filter) (tally, error) {
	unresolved, err := c.incidents(f, store.IncidentFilter{Unresolved: true})
	return tallyOf(f, unresolved), err
}
