package prompt

import (
	"regexp"
	"slices"
	"strings"
)

// opening reads a reply's first word, and whether that starts a name in the place
// where a Lead or Named prompt has one. A mask such as <PERSON> is no name.
var opening = regexp.MustCompile(`^[\s"*]*(\p{Lu}\p{Ll}+)((?: \p{Lu}\p{Ll}*){0,3} says\b)?`)

// StartsAsAnother reports whether a reply to a Lead or Named prompt opens with
// another prompt's FirstWord, or puts somebody else's name in the place of a whole Name.
func (s Spec) StartsAsAnother(reply string) bool {
	found := opening.FindStringSubmatch(reply)
	if !s.Lead && !s.Named || found == nil || strings.HasPrefix(found[1], s.FirstWord()[:2]) {
		return false
	}
	const shortestName = 4 // "It says" and "She says" name nobody.
	return slices.Contains(givenNames[:], found[1]) || s.Named && found[2] != "" && len(found[1]+found[2]) >= shortestName+len(" says")
}
