// Package prompt generates the text of a probe from a seed. A prompt is streamed,
// never stored or held whole, and the same Spec always gives the same bytes.
package prompt

// Version names the generator. It changes whenever a Spec's text does.
const Version = 1

// Form is how a prompt carries its marker.
type Form int

const (
	// Dense states the marker throughout, so that any 64 tokens hold it whole and
	// lead a model that reads them to say it.
	Dense Form = iota
	// Sparse states the marker once, near the end. Two specs that differ only in
	// Marker differ only there.
	Sparse
	// Random has no marker, head or tail, and asks for twelve random words.
	Random
)

// Spec describes one prompt. Its text is printable ASCII and newlines, without
// quotes, backslashes, <, > or &, so only the newlines need escaping in JSON.
type Spec struct {
	// Version is the generator that wrote the prompt. Zero means this one.
	Version int `json:"version,omitempty"`
	// Seed picks the filler, the head and the tail.
	Seed uint64 `json:"seed,omitempty"`
	// Bytes is the length to aim for. See Len.
	Bytes int `json:"bytes,omitempty"`
	// Marker is the marker's spelling. It is left out of JSON, and must be set
	// again to print a stored prompt.
	Marker string `json:"-"`
	Form   Form   `json:"form,omitempty"`
	// SharedBytes of marker-free prose from SharedSeed start the prompt, the same
	// whatever the other fields are. They count towards Bytes.
	SharedSeed  uint64 `json:"shared_seed,omitempty"`
	SharedBytes int    `json:"shared_bytes,omitempty"`
	// Visit, if positive, follows the text of visit 0 with a turn that asks again.
	Visit int `json:"visit,omitempty"`
	// Repeat, if positive, asks for the marker that many times, and nothing else.
	Repeat int `json:"repeat,omitempty"`
}

// Len returns the exact length of the text in bytes, without generating it. That
// is within about 100 of Bytes, unless Bytes leaves no room for the shared prefix
// and the question.
func (s Spec) Len() int {
	n := 0
	for _, p := range s.passages() {
		n += p.bytes
	}
	return n
}

// Head returns the word that is stated only at the start of the prompt's own text.
// A reply that has the tail but not the head suggests truncation.
func (s Spec) Head() string { return heads[mix(s.Seed)%uint64(len(heads))] }

// Tail returns the word that is stated only at the end. It is never the head.
func (s Spec) Tail() string { return tails[mix(s.Seed)>>32%uint64(len(tails))] }

// Heads and tails are single tokens that occur in neither filler nor markers.
var (
	heads = [...]string{
		"rabbit", "monkey", "turtle", "spider", "salmon", "dragon", "banana", "orange",
		"tomato", "potato", "pepper", "cherry", "butter", "cheese", "cookie", "coffee",
		"ginger", "garlic", "peanut", "silver", "copper", "marble", "cotton", "purple",
		"yellow", "violet", "winter", "summer", "autumn", "jungle", "flower", "bamboo",
	}
	tails = [...]string{
		"pencil", "basket", "bottle", "button", "candle", "carpet", "hammer", "helmet",
		"jacket", "ladder", "mirror", "pillow", "pocket", "ribbon", "rocket", "saddle",
		"wallet", "guitar", "violin", "camera", "anchor", "barrel", "bucket", "engine",
		"magnet", "needle", "puzzle", "ticket", "laptop", "tennis", "soccer", "hockey",
	}
)
