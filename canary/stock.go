package canary

import (
	"slices"
	"strings"
	"time"
	"unicode"
)

// A guardrail need not say that it spoke, and may speak any language. What gives
// it away is one text coming back for different prompts, where no fault of length
// explains that: for the shortest prompts too, or with no tokens generated.

// Saying is a wrong answer that has been seen, known only by its likeness.
type Saying struct {
	Likeness uint32 `json:"likeness"`
	// Seen counts its sightings, and Shortest those in the lowest band.
	Seen     int `json:"seen"`
	Shortest int `json:"shortest,omitempty"`
	// Uncounted is set once it came with a usage of nothing.
	Uncounted bool      `json:"uncounted,omitempty"`
	At        time.Time `json:"at"`
}

// Sayings holds the latest few, the newest last.
type Sayings []Saying

// saying is one sighting.
type saying struct {
	likeness            uint32
	shortest, uncounted bool
	at                  time.Time
}

const (
	mostSayings  = 24
	sayingMemory = 48 * time.Hour
	// A sentence has this many different letters, and at most this many bytes.
	leastGistLetters = 5
	mostGistBytes    = 1000
)

// Gist returns what stays the same each time a stock sentence is said: its words,
// without those that hold digits, such as a reference. It is empty for silence,
// noise and anything too long to be one.
func Gist(answer string) string {
	if len(answer) > mostGistBytes {
		return ""
	}
	words := slices.DeleteFunc(wordsOf(answer), func(word string) bool { return strings.ContainsFunc(word, unicode.IsDigit) })
	letters, different := []rune(strings.Join(words, "")), slices.Compact(slices.Sorted(slices.Values(words)))
	if slices.Sort(letters); len(slices.Compact(letters)) < leastGistLetters || 3*len(different) < len(words) {
		return ""
	}
	return strings.Join(words, " ")
}

func (s *State) sayingOf(p Probe, likeness uint32) saying {
	if likeness == 0 {
		return saying{}
	}
	return saying{
		likeness: likeness, shortest: p.Band.Low == 0, at: p.Outcome.SentAt,
		uncounted: p.Outcome.Usage.Reply == 0 && *s.Counts.way(p.Delivery.Stream),
	}
}

// Counts says in which ways right answers come with a count of their tokens.
type Counts struct {
	Streamed bool `json:"streamed,omitempty"`
	Whole    bool `json:"whole,omitempty"`
}

func (c *Counts) way(stream bool) *bool {
	if stream {
		return &c.Streamed
	}
	return &c.Whole
}

func (all Sayings) find(likeness uint32) Saying {
	if i := slices.IndexFunc(all, func(x Saying) bool { return x.Likeness == likeness }); i >= 0 {
		return all[i]
	}
	return Saying{Likeness: likeness}
}

// with returns the sayings after one more sighting. When there are too many, the
// oldest that was seen only once goes first.
func (all Sayings) with(seen saying) Sayings {
	if seen.likeness == 0 {
		return all
	}
	all = slices.DeleteFunc(slices.Clone(all), func(x Saying) bool { return seen.at.Sub(x.At) > sayingMemory })
	x := all.find(seen.likeness)
	x.Seen, x.Uncounted, x.At = x.Seen+1, x.Uncounted || seen.uncounted, seen.at
	if seen.shortest {
		x.Shortest++
	}
	all = slices.DeleteFunc(all, func(y Saying) bool { return y.Likeness == x.Likeness })
	if len(all) == mostSayings {
		oldest := max(0, slices.IndexFunc(all, func(y Saying) bool { return y.Seen == 1 }))
		all = slices.Delete(all, oldest, oldest+1)
	}
	return append(all, x)
}

// stock reports whether what was seen is a stock sentence.
func (all Sayings) stock(seen saying) bool {
	x := all.find(seen.likeness)
	return x.Seen >= 2 && (x.Uncounted || x.anyLength())
}

// anyLength reports whether the shortest prompts get their share of x.
func (x Saying) anyLength() bool { return x.Shortest > 0 && 8*x.Shortest >= x.Seen }

// Blocks reports whether p got a stock sentence that depends on length. Another
// try at that length may get through, but does not show what became of this one.
func (s *State) Blocks(p Probe) bool {
	seen := p.Outcome.saying
	return s.Sayings.stock(seen) && !s.Sayings.find(seen.likeness).anyLength()
}

// hear notes what p said.
func (s *State) hear(p Probe) {
	o := p.Outcome
	if o.Mark == Correct {
		*s.Counts.way(p.Delivery.Stream) = o.Usage.Reply > 0
	}
	was := s.Sayings.stock(o.saying)
	s.Sayings = s.Sayings.with(o.saying)
	stock := s.Sayings.stock(o.saying)
	if stock && !was {
		s.forgetWeights() // Its earlier sightings were weighed as astray.
	}
	switch {
	case stock && !s.Blocks(p):
		s.SinceStock = 0
	case !p.Marked():
		return
	default:
		s.SinceStock = min(s.SinceStock+1, stockMemory)
	}
	if s.Stock.add(s.SinceStock == 0, refusalRate, guardrailRate, 2*guardedOdds); s.SinceStock == stockMemory {
		s.Stock = Weight{}
	}
}

const (
	// A model is allowed to refuse in the same words at refusalRate. From about
	// guardrailRate, the evidence soon reaches guardedOdds, 100 to 1.
	refusalRate   = 0.03
	guardrailRate = 0.1
	guardedOdds   = 4.6
	// stockMemory other replies in a row show that a guardrail has gone.
	stockMemory = 32
)

// guarded reports whether stock sentences are too many to be a model's odd refusal.
// A cache stuck on a customer's reply would look the same, so that is never a pass.
func (s *State) guarded() bool { return s.Stock.LogOdds >= guardedOdds }
