package canary

import "slices"

// An endpoint may refuse a long prompt in any words and under almost any status. What
// shows that length is why is behaviour: the prompt is refused in the same way each
// time, and short ones between are answered.

// Complaint is what an error shows about the length of its prompt.
type Complaint struct {
	// Doubtful reports that length may be the cause, and that only behaviour can tell:
	// the words are not known, or the status says otherwise.
	Doubtful bool
	// OfPool reports that an engine said that its memory is too small.
	OfPool bool
	// Figures are the numbers in the error. They come from reply text, and are never shown.
	Figures []int
}

// Refusal is a way of turning a request down.
type Refusal struct {
	Status     Status
	HTTPStatus int
	Code       string
}

// refusal is what judging made of a probe that was turned down.
type refusal struct {
	// doubt is set while length is not known to be the cause.
	doubt Refusal
	// estimatedAbove is the length above which such a refusal may be an estimate's,
	// and overcounted is set if its own figures show that it is.
	estimatedAbove int
	overcounted    bool
	// shorter is the length to try next.
	shorter int
}

// Doubt returns the way in which p was refused, if length may be why and that has
// yet to be shown. See Intent.ForLength.
func (p Probe) Doubt() (Refusal, bool) {
	doubt := p.Outcome.refusal.doubt
	return doubt, doubt != Refusal{}
}

// TooLong reports whether p is known to have been refused for its length.
func (p Probe) TooLong() bool {
	_, doubted := p.Doubt()
	return p.Outcome.Status == OverLimit && !doubted
}

// Shorter returns the length to try after p was refused inside the window without
// that being a finding, and otherwise zero.
func (p Probe) Shorter() int { return p.Outcome.refusal.shorter }

// weighRefusal settles whether p was refused for its length, and what that says.
func (s *State) weighRefusal(p *Probe, c Complaint) {
	o := &p.Outcome
	bodyLimit := o.Status == TooLarge && !p.Band.Past() && !slices.ContainsFunc(c.Figures, s.isWindow)
	crashed := o.Status == ServerError && o.Duration-o.Uploaded > workedFor
	switch seen := (Refusal{o.Status, o.HTTPStatus, o.Code}); {
	case !c.Doubtful, bodyLimit, crashed:
	case seen == p.ForLength:
		o.Status = OverLimit
	default:
		o.refusal.doubt = seen
	}
	if !p.TooLong() || p.Band.Past() {
		return
	}
	r := &o.refusal
	r.estimatedAbove, r.overcounted = s.estimatedAbove(*p, c)
	least := s.Window/2 + 1
	if p.Tokens > r.estimatedAbove {
		least = r.estimatedAbove
	}
	if p.Tokens > least && !s.refusedTooSoon(*p) {
		r.shorter = max(least, p.Tokens-edgeStep(s.Window))
	}
}

// isWindow reports whether n is the window, or that less the few tokens that engines keep back.
func (s *State) isWindow(n int) bool { return s.Window*99/100 <= n && n <= s.Window }

// leastBytesPerToken is just under the 3.5 or 4 characters that gateways take a token for.
const leastBytesPerToken = 3.4

// estimatedAbove returns the length above which a refusal like p's may come from a
// gateway that counts more tokens than there are. Numbers read the same in every
// language: an estimate's are the window and a count above it, and a small pool's
// lie below the window.
func (s *State) estimatedAbove(p Probe, c Complaint) (tokens int, overcounted bool) {
	half, room := s.Window/2+1, s.Window-p.Delivery.ReplyTokens
	names := func(is func(n int) bool) bool { return slices.ContainsFunc(c.Figures, is) }
	switch pool := s.Engine.Pool(); {
	case c.OfPool, pool > 0 && pool < p.Tokens, names(func(n int) bool { return half <= n && n < room*97/100 }):
		return s.Window, false
	case names(s.isWindow) && names(func(n int) bool { return room < n && n <= 3*p.Tokens && !s.isWindow(n) }):
		return half, true
	case p.Outcome.HTTPStatus/100 == 4:
		return max(half, s.Calibration.Tokens(int(leastBytesPerToken*float64(room)))), false
	default:
		return s.Window, false // It failed, or had begun to reply: that is no gateway's count.
	}
}

// refusedTooSoon reports whether p was refused at a length that the window promises,
// and that no estimate accounts for.
func (s *State) refusedTooSoon(p Probe) bool {
	return p.TooLong() && s.fitsEasily(p) && p.Tokens <= p.Outcome.refusal.estimatedAbove
}
