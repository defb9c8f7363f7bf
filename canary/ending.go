package canary

import (
	"slices"
	"time"
)

// The resolutions of incidents that Crosstalk ends although no probe has come out clean.
const (
	Removed      Resolution = "removed"
	Reconfigured Resolution = "reconfigured"
	OnPause      Resolution = "paused"
	Superseded   Resolution = "superseded"
	Recalibrated Resolution = "recalibrated"
)

const notMended = " No probe has shown that it was mended."

var endingWords = map[Resolution]string{
	Cleared:      "It is no longer seen.",
	Accepted:     "The config now accepts it." + notMended,
	Removed:      "The target was removed, and is no longer probed." + notMended,
	Reconfigured: "A change of the config, or of the endpoint's window, ended it." + notMended,
	OnPause:      "Probing was paused." + notMended,
	Superseded:   "The target still cannot be fully probed, now because of a fault that has an incident of its own.",
	Recalibrated: "The endpoint's tokenizer changed, so these lengths were misjudged. They are probed again.",
}

// Ending says in words why Crosstalk itself ended an incident as r.
func (r Resolution) Ending() string { return endingWords[r] }

// EndOf says why a kind stopped standing in the change under way.
func (s *State) EndOf(kind Kind) Resolution {
	if r, ok := s.endings[kind]; ok {
		return r
	}
	return Cleared
}

func (s *State) noteEnding(kind Kind, why Resolution) {
	if s.endings == nil {
		s.endings = map[Kind]Resolution{}
	}
	s.endings[kind] = why
}

// drop ends the suspicions that match, for a reason other than clean probes.
func (s *State) drop(why Resolution, match func(Suspicion) bool) {
	s.Suspicions = slices.DeleteFunc(s.Suspicions, func(x Suspicion) bool {
		if !match(x) {
			return false
		}
		s.noteEnding(x.Kind, why)
		return true
	})
}

// Remove ends what stands against a target that is no longer served. Grave kinds
// wait for a person all the same.
func (s *State) Remove() {
	s.StartOver()
	s.noteEnding(Blindness, Removed)
	s.drop(Removed, func(x Suspicion) bool { return !x.Kind.Grave() })
}

// Relisted follows Remove for a template's stand-in that goes because its list can be read.
func (s *State) Relisted() { s.noteEnding(Blindness, Cleared) }

// Reconfiguring begins a change of what is probed, and returns the function that
// completes it. Blindness that the change does away with ends at once: left to
// Review, it would look as if the probes had recovered.
func (s *State) Reconfiguring(now time.Time) (done func()) {
	blind := s.Blindness.Raised && s.gap(now).urgent()
	return func() {
		if blind && !s.gap(now).urgent() {
			s.Blindness = Spell{}
			s.noteEnding(Blindness, Reconfigured)
		}
	}
}

// urgent reports whether somebody should hear of g.
func (g gap) urgent() bool { return g.cause != "" && g.patience == none }

// ending says why blindness is over, given the gap that is left.
func (g gap) ending() Resolution {
	switch {
	case g.cause == CausePaused:
		return OnPause
	case g.patience == endless:
		return Superseded
	default:
		return Cleared
	}
}
