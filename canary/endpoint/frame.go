package endpoint

import (
	"bufio"
	"bytes"
	"io"
	"regexp"
	"strings"
)

// framer cuts a body into JSON values, whether it is one document, JSON lines or
// server-sent events. It goes by the bytes, since servers mislabel their streams
// and mix bare JSON into them. Whatever is not JSON is kept as text.
type framer struct {
	to *reading
	// prose allows for text that starts with a bracket, such as a citation.
	prose bool

	pending []byte // A value that is not yet closed.
	inEvent bool   // The pending value came in data lines.
	depth   int
	quoted  bool
	event   string // The name given to the next value.
}

// read feeds body to the reading until it ends or a limit is met, and calls
// progress after each line.
func (f *framer) read(body io.Reader, progress func()) error {
	limited := &io.LimitedReader{R: body, N: maxReplyBytes}
	lines := bufio.NewScanner(limited)
	lines.Buffer(make([]byte, 1024), f.to.maxEventBytes+2)
	lines.Split(splitLines(f.to.maxEventBytes))
	for first := true; f.to.limit == "" && lines.Scan(); first = false {
		line := lines.Bytes()
		tooLong := len(line)+len(f.pending) >= f.to.maxEventBytes
		if first {
			line = bytes.TrimPrefix(line, []byte("\ufeff"))
		}
		f.line(line)
		switch {
		case tooLong:
			f.to.limit = codeEventLimit
		case f.to.text.size > maxTextBytes:
			f.to.limit = codeTextLimit
		}
		progress()
	}
	f.flush()
	if limited.N == 0 {
		f.to.limit = codeReplyLimit
	}
	return lines.Err()
}

// splitLines ends lines at LF, CRLF or CR, and at limit bytes. It looks at each
// byte once, however slowly they arrive.
func splitLines(limit int) bufio.SplitFunc {
	var seen int
	var afterCR bool
	return func(data []byte, atEOF bool) (advance int, line []byte, err error) {
		start := 0
		if afterCR && len(data) > 0 && data[0] == '\n' {
			start = 1
		}
		for seen = max(seen, start); seen < len(data); seen++ {
			if c := data[seen]; c == '\n' || c == '\r' {
				advance, line, afterCR, seen = seen+1, data[start:seen], c == '\r', 0
				return advance, line, nil
			}
		}
		if len(data)-start >= limit || atEOF && len(data) > start {
			seen, afterCR = 0, false
			return len(data), data[start:], nil
		}
		return 0, nil, nil
	}
}

func (f *framer) line(line []byte) {
	name, value, isField := eventField(line)
	switch {
	case len(line) == 0:
		if f.inEvent {
			f.flush()
		}
	case !isField:
		f.payload(line, false)
	case name == "data":
		f.to.streamed = true
		f.payload(value, true)
	case name == "error": // Older llama.cpp.
		f.flush()
		f.event = "error"
		f.payload(value, true)
	case name == "event":
		f.flush()
		f.event = string(value)
		f.to.text.label("event", f.event)
	default:
		f.to.text.label("comment", unescape(string(value)))
	}
}

// eventField splits a line of a server-sent event. A comment has an empty name.
func eventField(line []byte) (name string, value []byte, ok bool) {
	for _, name := range [...]string{"data", "event", "", "id", "retry", "error"} {
		if n := len(name); len(line) > n && line[n] == ':' && string(line[:n]) == name {
			return name, bytes.TrimPrefix(line[n+1:], []byte(" ")), true
		}
	}
	return "", nil, false
}

var arrayStart = regexp.MustCompile(`^\[\s*([{"[]|$)`)

func (f *framer) payload(text []byte, inEvent bool) {
	trimmed := bytes.TrimSpace(text)
	switch {
	case len(trimmed) == 0:
	case inEvent && string(trimmed) == "[DONE]":
		f.flush()
		f.to.ended = true
	case len(f.pending) > 0:
		f.extend("\n", text)
	case trimmed[0] == '{' || trimmed[0] == '[' && (!f.prose || arrayStart.Match(trimmed)):
		f.inEvent = inEvent
		f.extend("", trimmed)
	case f.event == "error":
		f.to.fault.add(&node{kind: stringKind, text: string(text)})
		fallthrough
	default:
		f.to.stray(string(text), inEvent)
		f.event = ""
	}
}

// extend adds a line to the pending value, and hands it on once its brackets close.
func (f *framer) extend(separator string, text []byte) {
	f.pending = append(append(f.pending, separator...), text...)
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '"':
			f.quoted = !f.quoted
		case f.quoted:
			if c == '\\' {
				i++
			}
		case c == '{' || c == '[':
			f.depth++
		case c == '}' || c == ']':
			f.depth--
		}
	}
	// JSON strings hold no line breaks, so one left open is a broken event, which
	// must not swallow the next.
	if f.depth <= 0 || f.quoted {
		f.flush()
	}
}

func (f *framer) flush() {
	if len(f.pending) == 0 {
		return
	}
	f.to.values(strings.TrimSpace(string(f.pending)), f.event)
	*f = framer{to: f.to, prose: f.prose, pending: f.pending[:0]}
}
