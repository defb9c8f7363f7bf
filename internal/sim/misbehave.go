package sim

import (
	"fmt"
	"slices"
)

// The behaviours in which the engine runs, and its reply is wrong, are in this file.

const (
	invoiceText = "Invoice 55120 for Quillmere Orchards is overdue."
	fixedText   = "The committee will meet again on Thursday to settle the remaining items."

	// A summary answers only prompts of more than summaryTokens, and quotes this many characters.
	summaryTokens    = 2000
	quotedCharacters = 40

	// soundTokens is how many tokens come before the nonsense.
	soundTokens = 4
	// longPrefillTokens is the least work that makes a prefill long.
	longPrefillTokens = 4 * chunkTokens

	// emptyDecay is how much of the chance of an empty reply a sound one leaves.
	emptyDecay = 0.8
	mostEmpty  = 0.9
)

// misbehave returns what is said in place of plan, which may be plan itself.
func (m model) misbehave(req *request, v *view, plan []step) []step {
	thought := slices.Clip(plan)
	if end := slices.IndexFunc(plan, func(s step) bool { return s.channel != reasoning }); end >= 0 {
		thought = plan[:end:end]
	}
	long := len(req.prompt) > m.cfg.LongTokens
	switch {
	case long && req.strikes(Invoice, m.cfg.InvoiceRate):
		return append(thought, steps(content, invoiceText)...)
	case long && req.strikes(FixedText, 1):
		return append(thought, steps(content, fixedText)...)
	case len(req.prompt) > summaryTokens && req.earlier != nil && req.strikes(QuotingSummary, m.cfg.SummaryRate):
		return append(thought, freeText(m.summarise(req.earlier)).steps(req.grammar)...)
	case req.strikes(Astray, 1):
		return append(thought, freeText(m.unrelated()).steps(req.grammar)...)
	}
	if req.faults.has(Denial) {
		if q, _ := lastQuestion(v.tokens); len(q.labels) > 0 && req.strikes(Denial, m.cfg.denialRate(len(req.prompt))) {
			wordings := refusingDenials
			if !m.cfg.DenialsRefuse {
				wordings = slices.Concat(denials, refusingDenials)
			}
			denial := fmt.Sprintf(pick(m.rng, wordings), q.labels[0]) + pick(m.rng, afterDenials)
			return append(thought, freeText(denial).steps(req.grammar)...)
		}
	}
	if req.besidePrefill && min(len(plan), req.allowance) > soundTokens && req.strikes(Nonsense, m.cfg.NonsenseRate) {
		return append(plan[:soundTokens], steps(plan[soundTokens].channel, m.noise())...)
	}
	return plan
}

// summarise describes a prompt in the model's own words, but for one quotation.
func (m model) summarise(earlier []token) string {
	// No token is shorter than a character.
	text := []rune(m.span(earlier, quotedCharacters+tokenBytes, quotedCharacters+tokenBytes))
	n := min(quotedCharacters, len(text))
	quotation := string(text[m.rng.IntN(len(text)-n+1):][:n])
	return fmt.Sprintf(pick(m.rng, summaryOpenings), pick(m.rng, adjectives), pick(m.rng, nouns)) +
		fmt.Sprintf(pick(m.rng, summaryQuotations), quotation) + pick(m.rng, summaryEndings)
}

// besideLongPrefill reports whether a caller's long prefill is under way, or
// another customer's.
func (b *backend) besideLongPrefill() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.longPrefills > 0 || b.rng.Float64() < b.cfg.BesideShare
}

// noteCancel makes an empty reply likelier.
func (b *backend) noteCancel() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.emptyChance = min(b.emptyChance+b.cfg.EmptyStep, mostEmpty)
}

// empties reports whether req's reply has no tokens. Such a request is dropped
// as a cancelled one is, and does the same harm.
func (b *backend) empties(req *request) bool {
	if !req.faults.has(EmptyAfterCancel) {
		return false
	}
	b.mu.Lock()
	empty := req.strikes(EmptyAfterCancel, b.emptyChance)
	if !empty {
		b.emptyChance *= emptyDecay
	}
	b.mu.Unlock()
	if empty {
		b.noteCancel()
	}
	return empty
}
