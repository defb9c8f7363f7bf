package sim

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// All the English that the model understands is in this file.

// longestClause bounds a question or a value, in tokens.
const longestClause = 96

var (
	askCue    = cue("reply with")
	sayCue    = cue("this sentence:")
	echoCues  = [][]token{cue("start by repeating"), cue("begin with this")}
	roleCues  = cue("system user model tool")
	systemCue = cue("system")[0]
	theCue    = cue("the")[0]
	isCue     = cue("is")[0]
	colonCue  = cue(":")[0]

	timesPattern  = regexp.MustCompile(`,? (?:repeated )?(\w+) times\b`)
	randomPattern = regexp.MustCompile(`(?:(\w+) )?random words`)
	wholePattern  = regexp.MustCompile(`\ball (\w+) words\b`)
	itemSeparator = regexp.MustCompile(`,| and | then `)
	numberWords   = strings.Fields("zero one two three four five six seven eight nine ten eleven twelve")
)

// A question is a sentence such as "Reply with the city and the date 3 times."
// or "Reply with six random words."
type question struct {
	labels      []string
	randomWords int
	times       int
	numbered    bool   // "… 3 times, on numbered lines."
	allWords    int    // "…, all eight words."
	sentence    string // "Reply with this sentence: …"
	text        string // As it was put.
}

// lastQuestion finds the last question among tokens.
func lastQuestion(tokens []token) (question, bool) {
	for i := len(tokens) - len(askCue); i >= 0; i-- {
		if tokens[i].folded() == askCue[0] && matches(tokens[i:], askCue) {
			rest := tokens[i+len(askCue):]
			if matches(rest, sayCue) {
				return question{sentence: clause(rest[len(sayCue):]) + ".", times: 1}, true
			}
			q := parseQuestion(strings.ToLower(clause(rest)))
			q.text = clause(tokens[i:]) + "."
			if len(q.labels) > 0 || q.randomWords > 0 {
				return q, true
			}
		}
	}
	return question{}, false
}

// linesToRepeat returns what follows the last "Start by repeating …:" or "Begin
// with this …:", up to a blank line or the end of the turn. Each line ends in a line break.
func linesToRepeat(tokens []token) string {
	for i := len(tokens) - 1; i >= 0; i-- {
		if slices.ContainsFunc(echoCues, func(c []token) bool { return matches(tokens[i:], c) }) {
			_, lines, _ := strings.Cut(spell(tokens[i:min(i+4*longestClause, len(tokens))]...), ":")
			lines, _, _ = strings.Cut(strings.TrimSpace(lines)+"\n", "\nassistant\n")
			lines, _, _ = strings.Cut(lines, "\n\n")
			return strings.TrimSpace(lines) + "\n"
		}
	}
	return ""
}

func parseQuestion(text string) question {
	q := question{times: 1, numbered: strings.Contains(text, "on numbered lines")}
	if m := wholePattern.FindStringSubmatch(text); m != nil {
		q.allWords = number(m[1], 8)
	}
	if m := timesPattern.FindStringSubmatch(text); m != nil {
		q.times = number(m[1], 1)
		text = strings.Replace(text, m[0], "", 1)
	}
	for _, item := range itemSeparator.Split(text, -1) {
		if m := randomPattern.FindStringSubmatch(item); m != nil {
			q.randomWords = number(m[1], 8)
		} else if _, label, ok := strings.Cut(" "+item, " the "); ok {
			q.labels = append(q.labels, strings.TrimSpace(label))
		}
	}
	return q
}

func number(word string, fallback int) int {
	n, err := strconv.Atoi(word)
	if err != nil {
		n = slices.Index(numberWords, word)
	}
	if n < 1 {
		return fallback
	}
	return min(n, longestReply)
}

// findValues returns where each value given for label starts. A fact reads
// "The <label> is <value>." or, failing any of those, "<label>: <value>."
// Words that trail a label, as in "the city only", are dropped until it is found.
func findValues(tokens []token, label string) []int {
	for words := strings.Fields(label); len(words) > 0; words = words[:len(words)-1] {
		name := cue(strings.Join(words, " "))
		var stated, listed []int
		for i := 0; len(name) > 0 && i+len(name) < len(tokens); i++ {
			if tokens[i].folded() != name[0] || !matches(tokens[i:], name) {
				continue
			}
			switch next := i + len(name); {
			case tokens[next].folded() == isCue && i > 0 && tokens[i-1].folded() == theCue:
				stated = append(stated, next+1)
			case tokens[next].folded() == colonCue:
				listed = append(listed, next+1)
			}
		}
		if len(stated) > 0 {
			return stated
		}
		if len(listed) > 0 {
			return listed
		}
	}
	return nil
}

// turnStart returns where the turn that holds the ith token begins.
func turnStart(tokens []token, i int) int {
	for ; i >= 2; i-- {
		if tokens[i].initial() == '\n' && tokens[i-2].initial() == '\n' && slices.Contains(roleCues, tokens[i-1].folded()) {
			return i
		}
	}
	return 0
}

// firstSentence spells the sentence that follows a prompt's first role.
func firstSentence(tokens []token) string {
	return clause(tokens[slices.IndexFunc(tokens, endsSentence)+1:]) + "."
}

// clause spells tokens up to the end of their first sentence.
func clause(tokens []token) string {
	tokens = tokens[:min(len(tokens), longestClause)]
	if end := slices.IndexFunc(tokens, endsSentence); end >= 0 {
		tokens = tokens[:end]
	}
	return strings.Trim(spell(tokens...), ` :"`)
}

func endsSentence(t token) bool { return strings.IndexByte(".!?\n", t.initial()) >= 0 }

func cue(text string) []token {
	tokens := tokenize(text)
	for i, t := range tokens {
		tokens[i] = t.folded()
	}
	return tokens
}

func matches(tokens, cue []token) bool {
	return len(tokens) >= len(cue) && slices.EqualFunc(tokens[:len(cue)], cue, func(t, c token) bool { return t.folded() == c })
}
