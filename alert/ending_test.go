package alert

import (
	"testing"

	"crosstalk/canary"
	"crosstalk/store"
)

func TestSharedResolutionGivesEachTargetItsOwnCause(t *testing.T) {
	blind := func(target string, r canary.Resolution) store.Subject {
		return store.Subject{Incident: canary.Incident{Target: target, Kind: canary.Blindness, Resolution: r}}
	}
	const removed = "The target was removed, and is no longer probed. No probe has shown that it was mended."
	for want, subjects := range map[string][]store.Subject{
		removed: {blind("a", canary.Removed)},
		"a, c: It is no longer seen.\nb: " + removed: {blind("a", canary.Cleared), blind("b", canary.Removed), blind("c", canary.Cleared)},
	} {
		m := store.Message{Subjects: subjects}
		if m.Actor = canary.System; resolution(m) != want {
			t.Errorf("resolution = %q, want %q", resolution(m), want)
		}
	}
}
