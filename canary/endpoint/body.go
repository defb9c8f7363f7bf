package endpoint

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"maps"

	"crosstalk/canary"
	"crosstalk/canary/prompt"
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
func newBody(fields object, tenant canary.Tenant, spec prompt.Spec) (body io.Reader, length int64, err error) {
	addFields(fields, tenant.Body)
	envelope, err := json.Marshal(fields)
	if err != nil {
		return nil, 0, err
	}
	parts := bytes.Split(envelope, []byte(promptSlotJSON))
	if len(parts) != 2 && len(parts) != 3 {
		return nil, 0, errors.New("the body has no one place for the prompt")
	}
	size := spec.Len()
	if size <= smallPromptBytes {
		whole, err := smallBody(parts, spec, size)
		return bytes.NewReader(whole), int64(len(whole)), err
	}

	var breaks breakCounter
	if _, err := io.Copy(&breaks, spec.Reader()); err != nil {
		return nil, 0, err
	}
	text := spec.Reader()
	readers := []io.Reader{bytes.NewReader(parts[0])}
	if len(parts) == 3 {
		readers = append(readers, &escaper{text: io.LimitReader(text, int64(spec.SharedBytes))}, bytes.NewReader(parts[1]))
	}
	readers = append(readers, &escaper{text: text}, bytes.NewReader(parts[len(parts)-1]))
	around := len(envelope) - (len(parts)-1)*len(promptSlotJSON)
	return io.MultiReader(readers...), int64(around+size) + int64(breaks), nil
}

func smallBody(parts [][]byte, spec prompt.Spec, size int) ([]byte, error) {
	text := make([]byte, size)
	if _, err := io.ReadFull(spec.Reader(), text); err != nil {
		return nil, err
	}
	last := parts[len(parts)-1]
	body := append(make([]byte, 0, len(parts[0])+size+len(last)+64), parts[0]...)
	if len(parts) == 3 {
		shared := min(spec.SharedBytes, size)
		body, text = append(appendEscaped(body, text[:shared]), parts[1]...), text[shared:]
	}
	return append(appendEscaped(body, text), last...), nil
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

// appendEscaped writes prompt text as JSON, in which only its line breaks differ.
func appendEscaped(dst, text []byte) []byte {
	for {
		line, rest, more := bytes.Cut(text, lineBreak)
		dst = append(dst, line...)
		if !more {
			return dst
		}
		dst, text = append(dst, `\n`...), rest
	}
}

type breakCounter int64

func (c *breakCounter) Write(p []byte) (int, error) {
	*c += breakCounter(bytes.Count(p, lineBreak))
	return len(p), nil
}

// escaper reads prompt text as JSON.
type escaper struct {
	text        io.Reader
	buf, unread []byte
}

func (e *escaper) Read(p []byte) (int, error) {
	if len(e.unread) == 0 {
		n, err := e.text.Read(p)
		if n == 0 || bytes.IndexByte(p[:n], '\n') < 0 {
			return n, err
		}
		e.buf = appendEscaped(e.buf[:0], p[:n])
		e.unread = e.buf
	}
	n := copy(p, e.unread)
	e.unread = e.unread[n:]
	return n, nil
}
