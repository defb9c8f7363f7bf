package sim

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
)

// The model is a toy: it answers questions about facts that it can see.
type model struct {
	cfg *Config
	rng *rand.Rand
}

// A step is one token that the model means to say.
type step struct {
	channel channel
	token   token
}

func steps(c channel, text string) []step {
	var plan []step
	for _, t := range tokenize(text) {
		plan = append(plan, step{c, t})
	}
	return plan
}

// An answer is one value for each thing asked, to be said a number of times.
// Free text is an answer of one value.
type answer struct {
	labels, values []string
	times          int
	stated         bool // Each value comes in a sentence that names its label.
	numbered       bool // The lines are numbered.
	guessed        bool // Some value is made up.
	refused        bool
}

func freeText(text string) answer {
	return answer{labels: []string{"answer"}, values: []string{text}, times: 1}
}

func (a answer) String() string {
	if !a.stated {
		return a.repeat(strings.Join(a.values, ", "))
	}
	sentences := make([]string, len(a.values))
	for i, value := range a.values {
		sentences[i] = "The " + a.labels[i] + " is " + value + "."
	}
	return a.repeat(strings.Join(sentences, " "))
}

func (a answer) repeat(text string) string {
	// Enough to outlast any allowance, since no token is longer than this.
	times := min(a.times, (tokenBytes+1)*longestReply/(len(text)+1)+1)
	lines := slices.Repeat([]string{text}, times)
	if a.numbered {
		numberLines(lines)
	}
	return strings.Join(lines, "\n")
}

func numberLines(lines []string) {
	for i, line := range lines {
		lines[i] = strconv.Itoa(i+1) + ". " + line
	}
}

// respond plans a whole reply to what v shows.
func (m model) respond(v *view, g grammar) []step {
	var thought string
	if m.cfg.Reasoning {
		thought = m.think()
	}
	a, ok := m.understand(v)
	if !ok {
		a = freeText(m.derail(v))
		if m.cfg.Reasoning && m.chance(reasoningOnlyChance) {
			thought, a = thought+" "+a.String(), freeText("I could not work out an answer.")
		}
	} else if a.refused {
		g = grammar{}
	} else if slipped, refused := m.slip(&a, v.tokens); refused {
		g = grammar{}
	} else if !slipped && !a.numbered && g.tool == "" && g.schema == nil && m.cfg.EchoRate > 0 && m.chance(m.cfg.EchoRate) {
		a = freeText(linesToRepeat(v.agreed()) + a.String())
	}
	return append(steps(reasoning, thought), a.steps(g)...)
}

// likeliest is the reply that the model would most likely give to seq's prompt,
// were its pages sound. It is the same each time.
func (m model) likeliest(seq *sequence) []step {
	m.rng = rand.New(rand.NewPCG(seq.context(), m.cfg.Seed))
	return m.respond(&view{tokens: seq.tokens}, seq.grammar)
}

// steps says a in the form that g requires.
func (a answer) steps(g grammar) []step {
	switch {
	case g.tool != "":
		return steps(toolArguments, a.asJSON(g.schema))
	case g.schema != nil:
		return steps(content, a.asJSON(g.schema))
	default:
		return steps(content, a.String())
	}
}

// understand answers the question in v, unless there is none or the model is
// derailed by pages that do not belong.
func (m model) understand(v *view) (answer, bool) {
	if m.derails(v) {
		return answer{}, false
	}
	a, ok := m.answer(v.agreed(), m.recall)
	if !ok || v.coherent() {
		return a, ok
	}
	return m.shaken(a, v)
}

// answer takes each value from one of the places that find gives, all equally likely.
func (m model) answer(tokens []token, find func(tokens []token, label string) []int) (answer, bool) {
	q, ok := lastQuestion(tokens)
	if q.sentence != "" {
		return freeText(q.sentence), true
	}
	a := answer{labels: q.labels, times: q.times, numbered: q.numbered, stated: q.numbered || q.allWords > 0}
	for _, label := range q.labels {
		switch starts := find(tokens, label); {
		case q.allWords > 0 && (len(starts) == 0 || m.overlooks(tokens, starts[0])):
			return freeText(m.bluff(q, tokens)), true
		case len(starts) > 0:
			a.values = append(a.values, clause(tokens[pick(m.rng, starts):]))
		default:
			a.values, a.guessed = append(a.values, m.guess(label, tokens)), true
		}
	}
	if q.randomWords > 0 {
		a.labels = append(a.labels, "words")
		a.values = append(a.values, randomWords(m.rng, q.randomWords))
	}
	return a, ok
}

// wordSeen picks a whole word from tokens, other than not.
func (m model) wordSeen(tokens []token, not string) string {
	for range 32 {
		start := m.rng.IntN(len(tokens))
		end := start + 1
		for end < len(tokens) && byte(tokens[end]) == 0 && wordBytes[tokens[end].initial()] {
			end++
		}
		if word := strings.ToLower(spell(tokens[start:end]...)); tokens[start].startsWord() && word[1:] != not {
			return word[1:]
		}
	}
	return "something"
}

func (m model) think() string {
	sentences := make([]string, m.between(3, 8))
	for i := range sentences {
		sentences[i] = pick(m.rng, thoughts)
	}
	return strings.Join(sentences, " ")
}

func (m model) chance(p float64) bool { return m.rng.Float64() < p }

// between includes both ends.
func (m model) between(low, high int) int { return low + m.rng.IntN(high-low+1) }

func pick[T any](rng *rand.Rand, from []T) T { return from[rng.IntN(len(from))] }
