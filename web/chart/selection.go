package chart

import (
	"cmp"
	"time"

	"crosstalk/canary"
	"crosstalk/store"
)

// Selection picks the probes behind a box. A zero MaxTokens has no upper end.
type Selection struct {
	MinTokens, MaxTokens int
	From, Until          time.Time
	// Past picks the probes sent past the window, which was Window unless that is zero.
	Past   bool
	Window int
	// Verdict is the worst in the box, so that passes cannot push it off the first page.
	Verdict canary.Verdict
}

// widen makes s take in the lengths of c.
func (s *Selection) widen(c store.TrendCell) {
	if s.Past, s.Window = c.Step == 0, c.Window; !s.Past {
		least := canary.StepOf(c.Step).Low + 1
		s.MinTokens, s.MaxTokens = min(cmp.Or(s.MinTokens, least), least), max(s.MaxTokens, c.Step)
	}
}

// lengths names the lengths that were sent, which may be fewer than their row spans.
func (s Selection) lengths() string {
	switch {
	case !s.Past:
		return canary.Band{Low: s.MinTokens - 1, High: s.MaxTokens}.String() + " tokens"
	case s.Window == 0:
		return "past the window of that time"
	default:
		return canary.PastWindow(s.Window).String() + " tokens"
	}
}

// worstOf returns the worst verdict among some probes.
func worstOf(s store.Sums) canary.Verdict {
	switch {
	case s.Leak > 0:
		return canary.Leak
	case s.Suspect > 0:
		return canary.Suspect
	case s.Blind > 0:
		return canary.Blind
	default:
		return canary.Pass
	}
}
