package endpoint

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"crosstalk/canary"
)

const (
	// topLogprobs is how many alternatives are asked for and kept: the most that the
	// completions API gives.
	topLogprobs = 5
	// maxTokenBytes is the longest string that is taken for one token. It is too
	// short for a marker.
	maxTokenBytes = 32
)

// addLogprobs asks as chat completions and Ollama do.
func (q question) addLogprobs(body object) {
	if q.Logprobs {
		body["logprobs"], body["top_logprobs"] = true, topLogprobs
	}
}

// expectLogprobs makes room for alternatives, which come with every token.
func (r *reading) expectLogprobs() {
	r.logprobs = true
	r.maxEventBytes *= logprobsRoom
	r.parser.maxValues *= logprobsRoom
}

// weighTokens reads a list of generated tokens, each with its alternatives under key.
func (r *reading) weighTokens(tokens *node, key string) {
	for _, token := range tokens.items() {
		r.weigh(token.get(key))
	}
}

// weigh reads the alternatives of the next generated token, if they were asked for.
// The first token's are kept. All are taken from the sweep, which would join them
// into words that the model never wrote. The chosen tokens are left to it.
func (r *reading) weigh(alternatives *node) {
	if !r.logprobs {
		return
	}
	first := r.alternatives == nil
	if first {
		r.alternatives = canary.Alternatives{}
	}
	for _, item := range alternatives.items() {
		token, logprob := item.key, item // The completions API spells tokens as keys.
		if item.is(objectKind) {
			token, logprob = item.get("token").str(), cmp.Or(item.get("logprob"), item.get("logProbability"))
		}
		if len(token) > maxTokenBytes {
			continue
		}
		takeToken(item)
		if first {
			r.noteAlternative(token, logprob.scalar())
		}
	}
}

// takeToken takes an alternative's spellings, and leaves whatever else it holds.
func takeToken(item *node) {
	item.taken = item.is(literalKind)
	if token := item.get("token"); token.is(stringKind) {
		token.taken = true
	}
	if spelt := item.get("bytes"); spelt.is(arrayKind) && !strings.Contains(spelt.text, `"`) {
		spelt.taken = strings.Count(spelt.text, ",") < maxTokenBytes
	}
}

// noteAlternative keeps the likelier of two tokens that are spelt alike.
func (r *reading) noteAlternative(token, number string) {
	logprob, err := strconv.ParseFloat(number, 64)
	if err != nil || math.IsNaN(logprob) || math.IsInf(logprob, 0) {
		return
	}
	if known, ok := r.alternatives[token]; !ok || logprob > known {
		r.alternatives[strings.Clone(token)] = logprob
	}
}

// likeliest returns the first token's top alternatives, or nil if there are none.
func (r *reading) likeliest(s *secrets) canary.Alternatives {
	if len(r.alternatives) == 0 {
		return nil
	}
	tokens := slices.SortedFunc(maps.Keys(r.alternatives), func(a, b string) int {
		return cmp.Or(cmp.Compare(r.alternatives[b], r.alternatives[a]), cmp.Compare(a, b))
	})
	top := canary.Alternatives{}
	for _, token := range slices.Backward(tokens[:min(len(tokens), topLogprobs)]) {
		top[printable(s.blankLong(token))] = r.alternatives[token]
	}
	return top
}
