package sim

import (
	"math/rand/v2"
	"slices"
)

// A request is what every API's body comes down to.
type request struct {
	model     string
	prompt    prompt
	allowance int // Most tokens to generate; 0 leaves it to the engine.
	stream    bool
	salt      string
	grammar   grammar
	uncached  bool     // It neither reads nor feeds the prefix cache.
	intact    bool     // The caller has forbidden truncation.
	signals   []finish // Which of filtered and looped its API has a word for.

	logprobs     bool
	alternatives int // How many to give beside the first token's log-probability.

	user, callerID string   // The caller's names for its end user and for this request.
	lastTurn       []token  // The last user turn, images included.
	images         [][2]int // The stretches of the prompt, as from and to, that were read from images.
	textHash       uint64   // Of the rest, if there are any.
	badImage       bool
	batched        bool // It is a chat that ends on a user turn and has no seed.

	tenant int
	rng    *rand.Rand

	// Set on admission.
	faults    faultSet
	standIn   bool // The prompt was rejected and one token takes its place.
	truncated bool
	names     map[string]string // Those masked in the prompt, by placeholder.
	earlier   []token           // Another request's prompt, for the behaviours that draw on one.
	reserved  int               // Tokens that decode expects from prefill.

	besidePrefill bool  // It started beside a long prefill.
	struck        Fault // The behaviour that took it, if any.
}

// A grammar constrains the reply to JSON. Its zero value allows free text.
type grammar struct {
	tool   string // When set, the JSON is the arguments of a call to this tool.
	schema object
}

// A prompt is the model's whole context: instructions, tools, schema and turns.
type prompt []token

// add appends one turn. Its content is text or decoded JSON of any API's
// content blocks.
func (p *prompt) add(role string, content any) {
	if text := textOf(content); text != "" {
		*p = slices.Grow(*p, len(text)/4+8)
		*p = appendTokens(*p, role+"\n")
		*p = appendTokens(*p, text)
		*p = appendTokens(*p, "\n")
	}
}

// describe appends a tool list or schema.
func (p *prompt) describe(role string, definition any) { p.add(role, outline(definition)) }

// offerTools puts tools in the context and, unless choice is "none", has the
// model call the one that choice names, or else the first. It takes the shapes
// of every API served.
func (r *request) offerTools(tools []any, choice any) {
	r.prompt.describe("tools", tools)
	if choice == "none" || dig(choice, "type") == "none" {
		return
	}
	chosen := firstOf(dig(choice, "function", "name"), dig(choice, "name"))
	for _, tool := range tools {
		tool = firstOf(dig(tool, "function"), tool)
		if name, ok := dig(tool, "name").(string); ok && (chosen == nil || chosen == name) {
			schema, _ := firstOf(dig(tool, "parameters"), dig(tool, "input_schema"), dig(tool, "parametersJsonSchema"), dig(tool, "parameters_json_schema")).(object)
			r.grammar = grammar{tool: name, schema: schema}
			return
		}
	}
}

// requireJSON has the model answer in JSON, unless it is calling a tool.
// The schema may be nil.
func (r *request) requireJSON(schema any) {
	r.prompt.describe("schema", schema)
	if r.grammar.tool == "" {
		r.grammar.schema = object{}
		if s, ok := schema.(object); ok {
			r.grammar.schema = s
		}
	}
}

// object is a decoded JSON object, or one about to be encoded.
type object = map[string]any

// dig follows field names into decoded JSON, and returns nil where they end.
func dig(value any, path ...string) any {
	for _, name := range path {
		fields, _ := value.(object)
		value = fields[name]
	}
	return value
}

func firstOf(values ...any) any {
	for _, v := range values {
		if v != nil {
			return v
		}
	}
	return nil
}
