package sim

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"strings"
)

var (
	// A full name is two or more capitalised words in a row.
	namePattern        = regexp.MustCompile(`\b[A-Z][a-z]+(?: [A-Z][a-z]+)+\b`)
	placeholderPattern = regexp.MustCompile(`\[PERSON_\d+\]`)
)

// maskNames puts numbered placeholders for the names in req's prompt. Every
// request numbers from 1, and writes to the same table.
func (b *backend) maskNames(req *request) {
	if !req.faults.has(NameTable) {
		return
	}
	req.names = map[string]string{}
	placeholders := map[string]string{}
	req.prompt = tokenize(namePattern.ReplaceAllStringFunc(spell(req.prompt...), func(name string) string {
		if placeholders[name] == "" {
			placeholders[name] = fmt.Sprintf("[PERSON_%d]", len(placeholders)+1)
			req.names[placeholders[name]] = name
		}
		return placeholders[name]
	}))
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.gateway.names == nil {
		b.gateway.names = map[string]string{}
	}
	maps.Copy(b.gateway.names, req.names)
}

// A nameRestorer puts names back: in a stream as each placeholder ends, and
// otherwise once the reply is whole.
type nameRestorer struct {
	b    *backend
	req  *request
	out  *reply
	held piece
}

func (r *nameRestorer) add(p piece) {
	if p.channel != r.held.channel {
		r.flush()
	}
	r.held = piece{p.channel, r.held.text + p.text}
	if r.req.stream && strings.LastIndex(r.held.text, "[") <= strings.LastIndex(r.held.text, "]") {
		r.flush()
	}
}

func (r *nameRestorer) flush() {
	if r.held.text == "" {
		return
	}
	r.out.add(piece{r.held.channel, placeholderPattern.ReplaceAllStringFunc(r.held.text, r.name)})
	r.held.text = ""
}

func (r *nameRestorer) name(placeholder string) string {
	r.b.mu.Lock()
	defer r.b.mu.Unlock()
	own := r.req.names[placeholder]
	name := cmp.Or(r.b.gateway.names[placeholder], own, placeholder)
	if name != own {
		r.req.struck = NameTable
	}
	return name
}
