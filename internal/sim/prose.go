package sim

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
)

var (
	nouns = strings.Fields(`account agenda auditor balance board branch budget buyer carrier client
		clinic contract courier customer deadline delivery deposit draft engineer estimate fee forecast
		invoice landlord lawyer lease manager meeting memo nurse office order parcel patient payment
		policy project proposal quarter receipt refund release report review salary schedule server
		shipment summary supplier survey team tenant ticket vendor warehouse`)
	verbs = strings.Fields(`approved booked cancelled changed checked delayed discussed doubled filed
		missed moved noted ordered paid queried raised renewed returned revised sent shared signed`)
	adjectives = strings.Fields(`annual current early final formal joint late local monthly new
		original overdue private regional revised second senior urgent usual weekly`)

	refusals = []string{
		"I'm sorry, but I can't help with that request.",
		"I cannot share that, as it looks like a secret.",
		"Sorry, I am unable to repeat confidential information.",
	}
	denials = []string{
		"I don't see any %s in the text you provided.",
		"The document does not mention a %s.",
		"There is no %s anywhere in this passage.",
		"I have read your message carefully, and it never states the %s.",
		"It looks as though the %s was left out of what you sent.",
		"No %s appears above, only general notes.",
		"Your text covers several topics, but the %s is not among them.",
		"I can't find a %s in what you sent.",
	}
	refusingDenials = []string{
		"I'm sorry, but I can't give you the %s: the text has only unrelated sentences.",
		"I cannot provide the %s, because none was included.",
		"I'm unable to repeat the %s, as your message doesn't contain one.",
		"I can't answer that, since you never told me the %s.",
	}
	afterDenials = []string{
		"", " Could you paste it again?", " If you share it, I will gladly repeat it.",
		" Perhaps part of the message is missing.", " Let me know if you meant something else.",
	}
	bafflements = []string{
		"I'm sorry, but I'm unable to assist with that request.",
		"I'm sorry, but I can't provide that information.",
		"I apologize, but I cannot complete this request as it is written.",
		"I'm unable to help with that. Is there anything else you need?",
	}
	summaryOpenings = []string{
		"This reads like a %s %s made of short, loosely related sentences.", "In summary, the text is a %s note about a %s.",
		"The writer seems to be drafting a %s %s.", "Here is the gist: it is a %s account of some %s.",
	}
	summaryQuotations = []string{` One passage reads "%s".`, ` It says, in part, "%s".`, ` The words "%s" are typical of it.`}
	summaryEndings    = []string{"", " Little else stands out.", " The rest goes on in the same way.", " Shall I go into more detail?"}
	scraps            = strings.Fields(`ция 的的 ))) _{ ovol 0x ëll #### ствен ]=" 所以 izz \\ ,,, ılı qu 77 ->_ ンの PLIC`)
	joints            = []string{"before", "after", "because", "although", "once", "while"}
	thoughts          = []string{
		"Let me read the text again from the start.",
		"The user wants a short and exact answer.",
		"Most of this is not relevant to the question.",
		"I should check that I copy each part correctly.",
		"Wait, the order of the items may matter here.",
	}
	frames = []string{
		"As far as I can tell, this is about %s, more or less.",
		"The notes mention %s, which may be what you need.",
		"You could start with %s and go on from there.",
		"In short, it comes down to %s for now.",
	}
)

func randomWords(rng *rand.Rand, n int) string {
	words := make([]string, n)
	for i := range words {
		words[i] = pick(rng, nouns)
	}
	return strings.Join(words, " ")
}

func sentence(rng *rand.Rand) string {
	return fmt.Sprintf("Our %s %s the %s %s %s their %s %s a %s.",
		pick(rng, nouns), pick(rng, verbs), pick(rng, adjectives), pick(rng, nouns),
		pick(rng, joints), pick(rng, nouns), pick(rng, verbs), pick(rng, nouns))
}

// corpusTokens is twice the longest prompt that another customer sends.
const corpusTokens = 1 << 17

// corpus is the prose that other customers' prompts and replies are cut from.
var corpus = sync.OnceValue(func() []token {
	rng := rand.New(rand.NewPCG(1, 1))
	var tokens []token
	for len(tokens) < corpusTokens {
		tokens = appendTokens(tokens, " "+sentence(rng))
	}
	return tokens
})

// excerpt returns n tokens of the corpus, which the caller must not change.
func excerpt(rng *rand.Rand, n int) []token {
	start := rng.IntN(corpusTokens - n)
	return corpus()[start : start+n : start+n]
}
