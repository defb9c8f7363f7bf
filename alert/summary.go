package alert

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"crosstalk/canary"
	"crosstalk/store"
)

// The bytes that a list of targets may take: the one that matters most in a
// message, and each of the others. A fleet of any size then fits Slack's limits.
const (
	longList  = 700
	shortList = 120
)

func kindName(kind canary.Kind) string { return cmp.Or(adviceFor(kind).name, string(kind)) }

// headline names the worst kind among the subjects and where it is, and counts the rest.
func headline(subjects []store.Subject) string {
	worst := byKind(subjects)[0]
	title := kindName(worst[0].Kind)
	if names := targetNames(worst); len(names) > 1 {
		title += fmt.Sprintf(" on %d targets", len(names))
	} else if names[0] != "" {
		title += " on " + names[0]
	}
	if rest := len(subjects) - len(worst); rest > 0 {
		title += fmt.Sprintf(", and %d related", rest)
	}
	return title
}

// partition splits items by key, in the order of each key's first item.
func partition[T any](items []T, key func(T) string) (parts [][]T) {
	index := map[string]int{}
	for _, item := range items {
		i, seen := index[key(item)]
		if !seen {
			i, index[key(item)], parts = len(parts), len(parts), append(parts, nil)
		}
		parts[i] = append(parts[i], item)
	}
	return parts
}

func byKind(subjects []store.Subject) [][]store.Subject {
	return partition(subjects, func(x store.Subject) string { return string(x.Kind) })
}

func targetNames(subjects []store.Subject) (names []string) {
	for _, x := range subjects {
		names = append(names, x.Target)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// mostNamed keeps a list of targets short enough to read. The group's page has them all.
const mostNamed = 40

// targetList names as many targets as fit in that many bytes, and counts the rest.
func targetList(subjects []store.Subject, room int) string {
	names := targetNames(subjects)
	list := names[0]
	for i, name := range names[1:] {
		if len(list)+len(name) > room || i+1 == mostNamed {
			return fmt.Sprintf("%s and %d more", list, len(names)-1-i)
		}
		list += ", " + name
	}
	return list
}

// listing says which kinds are on which targets, under a heading. It is empty without subjects.
func listing(heading string, subjects []store.Subject, room int) string {
	const mostKinds = 6
	kinds := byKind(subjects)
	var lines []string
	for i, same := range kinds {
		if i == mostKinds {
			lines = append(lines, "Other kinds on "+targetList(slices.Concat(kinds[i:]...), room))
			break
		}
		lines, room = append(lines, kindName(same[0].Kind)+" on "+targetList(same, room)), shortList
	}
	switch len(lines) {
	case 0:
		return ""
	case 1:
		return heading + ": " + lines[0] + "."
	default:
		return heading + ":\n• " + strings.Join(lines, "\n• ")
	}
}

// reasons gives each distinct summary once, with the targets that share it. The most common come first.
func reasons(subjects []store.Subject, most, room int) string {
	sharing := partition(subjects, func(x store.Subject) string { return x.Summary })
	slices.SortStableFunc(sharing, func(a, b []store.Subject) int { return len(b) - len(a) })
	var lines []string
	for i, same := range sharing {
		if i == most {
			lines = append(lines, targetList(slices.Concat(sharing[i:]...), room)+": see their incidents.")
			break
		}
		lines, room = append(lines, targetList(same, room)+": "+same[0].Summary), shortList
	}
	return strings.Join(lines, "\n")
}

// digest puts an alert's news into words.
func digest(news []store.News) string {
	of := map[store.Notice][]store.Subject{}
	for _, n := range news {
		n.Subject.Summary = cmp.Or(n.Text, n.Subject.Summary)
		of[n.Notice] = append(of[n.Notice], n.Subject)
	}
	joined := of[store.NoticeOpened]
	text := listing("Also found", joined, longList)
	if len(joined) == 1 {
		text += "\n" + joined[0].Summary
	}
	if updated := of[store.NoticeUpdated]; len(updated) > 0 {
		text = paragraphs(text, reasons(updated, 4, shortList))
	}
	if concluded := of[store.NoticeConcluded]; len(concluded) > 0 {
		text = paragraphs(text, "Follow-up on "+reasons(concluded, 2, shortList))
	}
	return text
}

// paragraphs joins the texts that are not empty.
func paragraphs(texts ...string) string {
	return strings.Join(slices.DeleteFunc(texts, func(text string) bool { return text == "" }), "\n")
}
