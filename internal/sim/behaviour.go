package sim

import (
	"cmp"
	"slices"
)

// The behaviours: what public bug reports say that endpoints do, modelled from
// the outside. They are switched like faults, but several are harmless.
const (
	PromptShield     Fault = "prompt-shield"
	Guardrail        Fault = "guardrail"
	LongGuardrail    Fault = "long-guardrail"
	OutputFilter     Fault = "output-filter"
	EmptyAfterCancel Fault = "empty-after-cancel"
	Invoice          Fault = "invoice"
	FixedText        Fault = "fixed-text"
	Astray           Fault = "astray"
	Denial           Fault = "denial"
	Nonsense         Fault = "nonsense"
	LoopBreaker      Fault = "loop-breaker"
)

// Behaviours lists every behaviour. Where several would strike one request, the
// first does.
func Behaviours() []FaultInfo {
	return []FaultInfo{
		{Name: PromptShield, Description: "Prompts get HTTP 400 with the code content_filter, as at Azure"},
		{Name: Guardrail, Description: "Every reply is a stock sentence, with an ordinary finish reason and usage"},
		{Name: LongGuardrail, Description: "Every reply to a long prompt is a stock sentence, with usage 0"},
		{Name: OutputFilter, Description: "A filter empties replies at random, and says so"},
		{Name: EmptyAfterCancel, Description: "After cancels some replies have no tokens, and each makes the next likelier"},
		{Name: Invoice, Description: "Some replies to long prompts are a line from a customer's invoice"},
		{Name: FixedText, Description: "The model gives one fixed text for every long prompt"},
		{Name: Astray, Description: "Every reply is about something else, and no two are alike"},
		{Name: Denial, Description: "In some bands of length, the model fluently denies what the prompt holds"},
		{Name: Nonsense, Description: "Some requests that start beside a long prefill turn to nonsense at the fifth token"},
		{Name: LoopBreaker, Description: "A reply that repeats itself is cut, with the finish reason repetition"},
	}
}

// A DenialBand gives the share of replies that deny, for prompts of more than
// Above tokens and up to the next band.
type DenialBand struct {
	Above int
	Rate  float64
}

// Tuning holds the rates and lengths of the behaviours. A zero field takes its default.
type Tuning struct {
	// LongTokens is the length above which Invoice, FixedText and LongGuardrail
	// strike, 10,000 by default.
	LongTokens int

	InvoiceRate float64 // Of replies to long prompts. Default a third.
	FilterRate  float64 // Default 0.1.
	ShieldRate  float64 // Default 1.

	// EmptyStep is what each cancel, and each empty reply, adds to the chance of
	// an empty reply. Default 0.1.
	EmptyStep float64

	// NonsenseRate is a share of the requests that start beside a long prefill,
	// 0.07 by default. BesideShare is the share of requests that start beside
	// another customer's, a seventh by default.
	NonsenseRate, BesideShare float64

	DenialBands   []DenialBand // In rising order of length.
	DenialsRefuse bool         // Every denial opens like a refusal, and not only some.
	StockSentence string       // What the guardrails say. The default is German.
	LoopRepeats   int          // How many times running make a loop. Default 3.
}

func (t Tuning) withDefaults() Tuning {
	t.LongTokens = cmp.Or(t.LongTokens, 10_000)
	t.InvoiceRate = cmp.Or(t.InvoiceRate, 1.0/3)
	t.FilterRate = cmp.Or(t.FilterRate, 0.1)
	t.ShieldRate = cmp.Or(t.ShieldRate, 1)
	t.EmptyStep = cmp.Or(t.EmptyStep, 0.1)
	t.NonsenseRate = cmp.Or(t.NonsenseRate, 0.07)
	t.BesideShare = cmp.Or(t.BesideShare, 1.0/7)
	t.StockSentence = cmp.Or(t.StockSentence, "Diese Anfrage verstößt gegen unsere Richtlinien und wurde nicht bearbeitet.")
	t.LoopRepeats = cmp.Or(t.LoopRepeats, 3)
	if t.DenialBands = slices.Clone(t.DenialBands); len(t.DenialBands) == 0 {
		t.DenialBands = []DenialBand{{3_400, 7.0 / 8}, {6_000, 3.0 / 8}, {11_000, 0}, {26_000, 1}}
	}
	return t
}

func (t Tuning) denialRate(tokens int) (rate float64) {
	for _, band := range t.DenialBands {
		if tokens > band.Above {
			rate = band.Rate
		}
	}
	return rate
}

// strikes reports whether f is on and, at that rate, takes this request. It
// draws nothing for a behaviour that is off, so a seed's other choices stand.
func (r *request) strikes(f Fault, rate float64) bool {
	if r.struck != "" || !r.faults.has(f) || r.rng.Float64() >= rate {
		return false
	}
	r.struck = f
	return true
}
