package config

import (
	"errors"
	"slices"
	"strings"
	"time"

	"crosstalk/canary"
)

var acceptancesForm = checked(listOf(section(canary.DeclaredAcceptance{}, acceptanceFields, nil)), func(n *node, all []canary.DeclaredAcceptance) {
	items := n.items()
	for i, a := range all {
		if first := slices.IndexFunc(all, func(b canary.DeclaredAcceptance) bool { return b.Kind == a.Kind }); first < i {
			items[i].at("kind").fail("is already accepted on line %d; keep one of the two", items[first].at("kind").line)
		}
	}
})

func acceptanceFields(a *canary.DeclaredAcceptance) []field {
	return []field{
		bind("kind", &a.Kind, suspectKindForm(), "The suspect kind to live with.").required("name the suspect kind, such as shared_cache"),
		bind("owner", &a.Owner, textForm, "Who answers for the risk.").required("say who answers for the risk"),
		bind("reason", &a.Reason, textForm, "Why it can be lived with.").required("say why it can be lived with"),
		bind("until", &a.Until, untilForm, "When it ends: the start of a UTC day, or a time with its zone. At most 366 days ahead.").
			required("give the day on which it ends, such as 2027-03-01"),
	}
}

func suspectKindForm() form[canary.Kind] {
	suspect := oneOf(slices.DeleteFunc(canary.Kinds(), func(k canary.Kind) bool { return k.Verdict() != canary.Suspect })...)
	return form[canary.Kind]{suspect.schema, func(n *node) canary.Kind {
		text, ok := n.value()
		if kind := canary.Kind(strings.ToLower(text)); slices.Contains(canary.Kinds(), kind) && kind.Verdict() != canary.Suspect {
			n.fail("cannot be accepted, as only suspect kinds can; mend its cause, or mute its alerts with a silence")
		} else if ok {
			return suspect.read(n)
		}
		return ""
	}}
}

// untilForm only warns of an end that has passed: a file must not stop loading
// because a day went by.
var untilForm = checked(single(typed("string"), ParseTime), func(n *node, until time.Time) {
	if left := time.Until(until); left <= 0 {
		n.warn("has passed, so this acceptance no longer applies; give it a later end, or remove it")
	} else if left > canary.LongestAcceptance {
		n.fail("is more than 366 days ahead; give an earlier end")
	}
})

// ParseTime reads a time with its zone, or the start of a UTC day. The result is
// in UTC, and in whole seconds.
func ParseTime(text string) (time.Time, error) {
	text = strings.Replace(typographic.Replace(text), " ", "T", 1)
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04Z07:00", time.DateOnly} {
		if t, err := time.Parse(layout, text); err == nil {
			return t.UTC().Truncate(time.Second), nil
		}
	}
	return time.Time{}, errors.New("is not a date; write a UTC day such as 2027-03-01, or a time with its zone such as 2027-03-01T22:00Z")
}
