package prompt

// sentenceBytes is the length of every filler sentence, with the space before it.
// The choices for each slot are equally long and one token each, which makes a
// prompt's length computable and its bytes per token steady.
const sentenceBytes = len(" Anna walked beside the calm garden.")

var (
	names = [32]string{
		"Adam", "Alan", "Alex", "Andy", "Anna", "Carl", "Dave", "Emma",
		"Eric", "Fred", "Gary", "Greg", "Hans", "Ivan", "Jane", "Joan",
		"John", "Jose", "Juan", "Kate", "Lisa", "Lucy", "Luke", "Mary",
		"Neil", "Omar", "Owen", "Paul", "Rosa", "Ruth", "Sara", "Tony",
	}
	verbs = [16]string{
		"walked", "looked", "waited", "rested", "talked", "turned", "stayed", "paused",
		"played", "worked", "jumped", "leaned", "called", "parked", "rushed", "passed",
	}
	prepositions = [4]string{"beside", "behind", "around", "inside"}
	adjectives   = [16]string{
		"calm", "cold", "cool", "dark", "busy", "tiny", "wide", "neat",
		"warm", "vast", "fine", "gray", "huge", "nice", "damp", "main",
	}
	places = [16]string{
		"garden", "office", "market", "school", "museum", "castle", "harbor", "forest",
		"church", "temple", "valley", "palace", "tunnel", "garage", "studio", "chapel",
	}
)

// appendSentence appends the filler sentence that the random bits r choose.
func appendSentence(b []byte, r uint64) []byte {
	b = append(append(b, ' '), names[r&31]...)
	b = append(append(b, ' '), verbs[r>>8&15]...)
	b = append(append(b, ' '), prepositions[r>>16&3]...)
	b = append(append(b, " the "...), adjectives[r>>24&15]...)
	b = append(append(b, ' '), places[r>>32&15]...)
	return append(b, '.')
}

// mix is SplitMix64's output function. Stored seeds depend on it, so it is fixed
// here and not left to a library's generator.
func mix(x uint64) uint64 {
	x += 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}
