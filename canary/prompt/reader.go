package prompt

import "io"

// passage is a stretch of a prompt: a fresh filler sentence if it has prose,
// then its text, over and over until it is bytes long.
type passage struct {
	text  string
	prose bool
	seed  uint64
	bytes int
}

func literal(text string) passage { return passage{text: text, bytes: len(text)} }

// Reader returns the prompt's text, Len bytes in all, holding only a sentence or
// two at a time. Reading fails if s.Version is unknown, or cannot write s.
func (s Spec) Reader() io.Reader {
	if err := s.check(); err != nil {
		return &reader{end: err}
	}
	return &reader{passages: s.passages(), buf: make([]byte, 0, 256), end: io.EOF}
}

type reader struct {
	passages []passage
	buf      []byte
	unread   []byte
	end      error
}

func (r *reader) Read(p []byte) (n int, err error) {
	for n < len(p) {
		if len(r.unread) == 0 && !r.refill() {
			if n == 0 {
				return 0, r.end
			}
			break
		}
		copied := copy(p[n:], r.unread)
		r.unread = r.unread[copied:]
		n += copied
	}
	return n, nil
}

// refill generates the next piece of text, and reports whether there was one.
func (r *reader) refill() bool {
	for len(r.passages) > 0 && r.passages[0].bytes == 0 {
		r.passages = r.passages[1:]
	}
	if len(r.passages) == 0 {
		return false
	}
	p := &r.passages[0]
	r.buf = r.buf[:0]
	if p.prose {
		p.seed++
		r.buf = appendSentence(r.buf, mix(p.seed))
	}
	r.buf = append(r.buf, p.text...)
	r.unread = r.buf[:min(len(r.buf), p.bytes)]
	p.bytes -= len(r.unread)
	return true
}
