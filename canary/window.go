package canary

import "fmt"

// Windows follows an endpoint whose window differs from one reading to the next,
// as a router's does.
type Windows struct {
	// Widest is the largest that it reports, if that is more than State.Window.
	Widest int `json:"widest,omitempty"`
	// Wider counts the readings in a row above State.Window, and Same those at it.
	Wider int `json:"wider,omitempty"`
	Same  int `json:"same,omitempty"`
	// Shrunk counts how often the window has been lowered.
	Shrunk int `json:"shrunk,omitempty"`
}

// steadyReadings of one window show that no wider one is left.
const steadyReadings = 32

// NoteWindow takes in a window that the endpoint reported, and returns the one to
// plan for. A smaller one holds at once. A larger one must be read three times in
// a row, and four times as often for each time that one did not last.
func (s *State) NoteWindow(reported int) int {
	w, window := &s.Windows, s.Window
	switch {
	case window == 0:
		window = reported
	case reported < window:
		*w, window = Windows{Widest: max(w.Widest, window), Shrunk: min(w.Shrunk+1, 4)}, reported
	case reported == window:
		if w.Wider, w.Same = 0, w.Same+1; w.Same >= steadyReadings {
			*w = Windows{}
		}
	default:
		w.Widest, w.Wider, w.Same = max(w.Widest, reported), w.Wider+1, 0
		if w.Wider >= 3<<(2*w.Shrunk) {
			w.Wider, window = 0, reported
		}
	}
	return window
}

// WidestWindow is the length that no prompt should get past.
func (s *State) WidestWindow() int { return max(s.Window, s.Windows.Widest) }

// BetweenWindows says what goes untested because the window varies, if it does.
func (s *State) BetweenWindows() string {
	if s.WidestWindow() == s.Window {
		return ""
	}
	return fmt.Sprintf("prompts of %s tokens: the endpoint reports now one window and now the other",
		Band{Low: s.Window, High: s.WidestWindow()})
}

// bandNow returns where a probe that was planned for another window counts.
func (s *State) bandNow(scenario Scenario, band Band, tokens int) Band {
	switch {
	case band.Past():
		return PastWindow(s.Window)
	case scenario == Overflow:
		return BandOf(s.Window, s.Window)
	default:
		return BandOf(min(tokens, s.Window), s.Window)
	}
}
