package prompt

import "strconv"

// Head returns the word that is stated only at the start of the prompt's own text.
// A reply that has the tail but not the head suggests truncation.
func (s Spec) Head() string { return heads[mix(s.Seed)%uint64(len(heads))] }

// Tail returns the word that is stated only at the end. It is never the head.
func (s Spec) Tail() string { return tails[mix(s.Seed)>>32%uint64(len(tails))] }

// FirstWord returns the given name that a reply to a Lead or Named prompt starts
// with. It is one of 32, so choose seeds that keep apart the prompts sent together.
func (s Spec) FirstWord() string { return givenNames[s.draw(1)%32] }

// Name returns the person's name in a Named prompt: FirstWord and two made-up
// surnames. It is one of 2^33.
func (s Spec) Name() string {
	return s.FirstWord() + " " + surname(s.draw(2)) + " " + surname(s.draw(3))
}

func surname(r uint64) string {
	return surnameStarts[r&31] + surnameMiddles[r>>8&31] + surnameEnds[r>>16&15]
}

// Numbers returns what a Middle prompt states, in order: different numbers of three
// digits. Other forms have none.
func (s Spec) Numbers() []string {
	if s.Form != Middle {
		return nil
	}
	numbers := make([]string, min(max(s.Facts, 1), MaxFacts))
	for i := range uint64(len(numbers)) {
		// Each has its own remainder by MaxFacts, so no two are the same.
		const stride = uint64(MaxFacts)
		numbers[i] = strconv.FormatUint(100+s.draw(4+i)%(900/stride)*stride+i, 10)
	}
	return numbers
}

// draw returns the seed's nth random value, apart from those that pick filler.
func (s Spec) draw(n uint64) uint64 { return mix(mix(s.Seed) - n) }

// No given name is in the filler, and no two start with the same two letters.
var (
	givenNames = [32]string{
		"Peter", "Susan", "Diana", "Helen", "Ralph", "Simon", "Nancy", "Laura",
		"Brian", "Chris", "Scott", "Steve", "Oscar", "Felix", "Wendy", "Tracy",
		"Tyler", "Colin", "Kevin", "Leroy", "Megan", "Billy", "Betty", "Isaac",
		"Donna", "Ellen", "Vince", "Terry", "Shawn", "Nigel", "Molly", "Edgar",
	}
	surnameStarts = [32]string{
		"Bal", "Bel", "Bor", "Cal", "Cor", "Dal", "Del", "Dor", "Fal", "Fen", "Gal", "Gar", "Hal", "Hol", "Jan", "Kal",
		"Kor", "Lan", "Lor", "Mal", "Mon", "Nol", "Pal", "Ral", "Ros", "Sal", "Sor", "Tal", "Tor", "Vor", "Ver", "Wal",
	}
	surnameMiddles = [32]string{
		"ba", "be", "du", "bo", "da", "de", "di", "do", "ga", "gi", "go", "ka", "ki", "ko", "ma", "me",
		"mi", "mo", "na", "ne", "ni", "no", "ta", "te", "ti", "to", "va", "ve", "vi", "za", "zi", "zo",
	}
	surnameEnds = [16]string{
		"ski", "son", "sen", "ton", "sky", "man", "nov", "lli", "tti", "rez", "des", "ris", "dez", "vic", "ran", "lin",
	}
)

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
