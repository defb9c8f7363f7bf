package endpoint

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"maps"

	"crosstalk/canary"
)

// promptSlot stands for the prompt in a request's body. With two slots, the first
// takes the prompt's shared prefix and the second the rest.
const (
	promptSlot     = "\x00prompt\x00"
	promptSlotJSON = `\u0000prompt\u0000`
)

// smallPromptBytes is the size up to which a request fits in the connection's write
// buffer, and is built at once. Longer prompts are streamed.
const smallPromptBytes = 14 << 10

// newBody returns the JSON of a request and its exact length. A long prompt is
// generated twice, once to count its line breaks and once as it is sent, and is
// never held.
func newBody(fields object, q question) (body io.Reader, length int64, err error) {
	addFields(fields, q.Tenant.Body)
	envelope, err := json.Marshal(fields)
	if err != nil {
		return nil, 0, err
	}
	if !q.Shape.SendsPrompt() {
		return bytes.NewReader(envelope), int64(len(envelope)), nil
	}
	spec := q.Prompt
	parts := bytes.Split(envelope, []byte(promptSlotJSON))
	if len(parts) != 2 && len(parts) != 3 {
		return nil, 0, errors.New("the body has no one place for the prompt")
	}
	text := spec.Reader()
	readers := append(make([]io.Reader, 0, 5), bytes.NewReader(parts[0]))
	if len(parts) == 3 {
		readers = append(readers, &escaper{text: io.LimitReader(text, int64(spec.SharedBytes))}, bytes.NewReader(parts[1]))
	}
	body = io.MultiReader(append(readers, &escaper{text: text}, bytes.NewReader(parts[len(parts)-1]))...)

	size := spec.Len()
	if size <= smallPromptBytes {
		whole := bytes.NewBuffer(make([]byte, 0, len(envelope)+size+bytes.MinRead))
		_, err := whole.ReadFrom(body)
		return whole, int64(whole.Len()), err
	}
	var breaks breakCounter
	_, err = io.Copy(&breaks, spec.Reader())
	around := len(envelope) - (len(parts)-1)*len(promptSlotJSON)
	return body, int64(around+size) + int64(breaks), err
}

// addFields puts a tenant's fields over ours. Where both are objects, such as
// Ollama's options, their members are merged.
func addFields(fields object, extra map[string]canary.Secret) {
	for name, value := range extra {
		var theirs map[string]json.RawMessage
		ours, isObject := fields[name].(object)
		if !isObject || json.Unmarshal([]byte(value), &theirs) != nil || theirs == nil {
			fields[name] = json.RawMessage(value)
			continue
		}
		merged := maps.Clone(ours)
		for key, member := range theirs {
			merged[key] = member
		}
		fields[name] = merged
	}
}

var lineBreak = []byte{'\n'}

type breakCounter int64

func (c *breakCounter) Write(p []byte) (int, error) {
	*c += breakCounter(bytes.Count(p, lineBreak))
	return len(p), nil
}

// escaper reads prompt text as JSON, in which only its line breaks differ.
type escaper struct {
	text io.Reader
	// unread is the end of escaped, which is used again for each piece.
	escaped, unread []byte
}

func (e *escaper) Read(p []byte) (int, error) {
	plain := 0
	if len(e.unread) == 0 {
		n, err := e.text.Read(p)
		if plain = bytes.IndexByte(p[:n], '\n'); plain < 0 {
			return n, err
		}
		e.escaped = e.escaped[:0]
		for line := range bytes.Lines(p[plain:n]) {
			line, broken := bytes.CutSuffix(line, lineBreak)
			if e.escaped = append(e.escaped, line...); broken {
				e.escaped = append(e.escaped, `\n`...)
			}
		}
		e.unread = e.escaped
	}
	n := copy(p[plain:], e.unread)
	e.unread = e.unread[n:]
	return plain + n, nil
}
