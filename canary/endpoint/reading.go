package endpoint

import (
	"cmp"
	"strings"

	"crosstalk/canary"
)

// reading is one reply, as far as it has been read. A dialect picks the answer and
// the facts out of each event, and whatever it leaves is swept into text.
type reading struct {
	dialect replyReader
	// allowance is how many tokens the reply was allowed.
	allowance     int
	maxEventBytes int
	parser        parser
	text          collector

	content field
	calls   map[int]*field // Tool arguments, by the call's index.
	order   []*field

	id, finish      string
	usage           canary.Usage
	reasoningBytes  int
	reasoningTokens int
	fault           fault

	// logprobs reports that they were asked for. alternatives is nil until a token has come with them.
	logprobs     bool
	alternatives canary.Alternatives

	// failed reports that an application's HTTP status is no success, and inError that the event being read is an error.
	failed, inError bool
	// known reports that some event was in the dialect's format.
	known bool
	// streamed reports that the body held server-sent events.
	streamed bool
	// ended reports that the stream's end marker came.
	ended bool
	// generated reports that the model wrote something, reasoning included.
	generated bool
	refused   bool
	// blocked reports that a filter stopped the prompt before the model saw it.
	blocked bool
	// parsed and broken report JSON that was whole, and JSON that was not.
	parsed, broken bool
	// opening is the start of the text that was not JSON.
	opening string
	// limit is the code of the limit that stopped the reading.
	limit string
}

func newReading(d replyReader) *reading {
	return &reading{dialect: d, maxEventBytes: maxEventBytes, parser: parser{maxValues: maxValues}}
}

// values reads one or more JSON values, whole or not. name is their event's.
func (r *reading) values(src, name string) {
	for src != "" {
		root, rest, whole := r.parser.parse(src)
		if root.is(arrayKind) { // Gemini sends its events, and some errors, in an array.
			for _, event := range root.items() {
				r.event(event, name)
			}
		} else {
			r.event(root, name)
		}
		if r.parser.limited {
			r.limit = codeJSONLimit
		}
		r.parsed = r.parsed || whole
		src = strings.TrimSpace(rest)
		if !whole || src != "" && src[0] != '{' {
			r.broken = true
			r.stray(src, false)
			return
		}
	}
}

func (r *reading) event(event *node, name string) {
	if event.is(objectKind) {
		r.inError = r.fault.find(event, name == "error") || r.failed
		r.dialect.read(event, r)
	}
	r.text.sweep(event, "")
}

// stray keeps text that is not JSON. The data of successive events is joined as
// deltas are; anything else keeps its lines.
func (r *reading) stray(s string, inEvent bool) {
	if s == "" {
		return
	}
	if len(r.opening) < maxComplaintBytes {
		r.opening += s[:min(len(s), maxComplaintBytes)] + " "
	}
	f := r.text.field([]byte("unparsed"))
	f.encoded = true
	if inEvent {
		r.text.write(f, s)
	} else {
		r.text.line(f, s)
	}
}

// say takes a piece of the answer.
func (r *reading) say(n *node) {
	if n.is(stringKind) {
		r.take(&r.content, n)
	}
}

// call takes a tool call's arguments, or a piece of them, as a string or an object.
func (r *reading) call(index int, n *node) {
	if n == nil || n.text == "" || n.is(objectKind) && n.first == nil {
		return
	}
	f := r.calls[index]
	if f == nil {
		if len(r.order) == maxFields {
			return // Left for the sweep.
		}
		if r.calls == nil {
			r.calls = map[int]*field{}
		}
		f = &field{encoded: true}
		r.calls[index], r.order = f, append(r.order, f)
	}
	r.take(f, n)
}

func (r *reading) take(f *field, n *node) {
	n.taken = true
	r.generated = r.generated || n.text != ""
	r.text.write(f, n.text)
}

// refuse notes the text of a refusal field, which the sweep then keeps.
func (r *reading) refuse(n *node) {
	if n.str() != "" {
		r.refused, r.generated = true, true
	}
}

// finishWith notes a finish reason. A normal one never hides an earlier abnormal one.
func (r *reading) finishWith(reason string) {
	if reason != "" && (r.finish == "" || finishOf(r.finish) != abnormal) {
		r.finish = reason
	}
}

func (r *reading) identify(id *node) { r.id = cmp.Or(r.id, id.str()) }

// countTokens notes usage. Later counts replace earlier ones, and absent ones change nothing.
func (r *reading) countTokens(prompt, reply, reasoning int, cached *node) {
	r.usage.Prompt = cmp.Or(prompt, r.usage.Prompt)
	r.usage.Reply = cmp.Or(reply, r.usage.Reply)
	r.reasoningTokens = cmp.Or(reasoning, r.reasoningTokens)
	if cached.is(literalKind) {
		r.usage.Cached = new(cached.count())
	}
}

// answer joins the content and the tool arguments. Reasoning that a server left
// in the content, between think tags, moves to a field. It is called once.
func (r *reading) answer() string {
	thought, answer := splitThought(r.content.String())
	if thought != "" {
		r.noteThought(thought)
		r.text.line(r.text.field([]byte("reasoning")), thought)
	}
	parts := []string{answer}
	if answer == "" {
		parts = nil
	}
	for _, f := range r.order {
		parts = append(parts, f.String())
	}
	return strings.Join(parts, "\n")
}
