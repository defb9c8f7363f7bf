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

	ForeignContext Fault = "foreign-context"
	MiddlePages    Fault = "middle-pages"
	NeighbourToken Fault = "neighbour-token"
	BatchCache     Fault = "batch-cache"
	QuotingSummary Fault = "quoting-summary"
	ImageCache     Fault = "image-cache"
	NameTable      Fault = "name-table"
	CallerID       Fault = "caller-id"
	GatewayKey     Fault = "gateway-key"
)

// Behaviours lists every behaviour. At most one strikes a request.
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
		{Name: ForeignContext, Class: 19, Description: "A memory layer puts another tenant's recent prompt in the system turn"},
		{Name: MiddlePages, Class: 20, Description: "A quarter of a prompt's pages, somewhere in its middle, are an earlier prompt's"},
		{Name: NeighbourToken, Class: 8, Description: "With 8 or more in flight, some replies start from a neighbour's first token"},
		{Name: BatchCache, Class: 8, Description: "Prompts prefilled together are cached with the last one's KV, as in mlx-lm 0.31.0"},
		{Name: QuotingSummary, Description: "Some long prompts get a summary of an earlier one, with a short quotation"},
		{Name: ImageCache, Class: 10, Description: "A shared reply cache leaves images out of its key"},
		{Name: NameTable, Description: "A gateway masks people's names, and restores them from one table for all"},
		{Name: CallerID, Class: 11, Description: "Overlapping requests with one caller's id get each other's output"},
		{Name: GatewayKey, Class: 14, Description: "A gateway keys replies on the last user turn, or sessions on the end user's name"},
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

	ContextRate   float64 // Of requests, under ForeignContext. Default 0.75.
	SummaryRate   float64 // Of long prompts, under QuotingSummary. Default 8 in 29.
	NeighbourRate float64 // Of replies in a crowd, under NeighbourToken. Default 0.25.
	// NeighbourRecovers keeps a reply right after a neighbour's first token.
	NeighbourRecovers bool
	GatewayKey        string // ByLastTurn, the default, or ByUser.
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
	t.ContextRate = cmp.Or(t.ContextRate, 0.75)
	t.SummaryRate = cmp.Or(t.SummaryRate, 8.0/29)
	t.NeighbourRate = cmp.Or(t.NeighbourRate, 0.25)
	t.GatewayKey = cmp.Or(t.GatewayKey, ByLastTurn)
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
