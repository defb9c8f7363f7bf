package endpoint

import (
	"errors"
	"io"
	"net/http"
	"regexp"
	"strconv"
	"strings"

	"crosstalk/canary"
)

// applicationFormat asks any HTTP application, in the words that its operator gave.
var applicationFormat = format{
	api: canary.HTTP, dialect: newApplication, exactURL: true, modelOptional: true, vendorOnly: true,
	quirks: noSystem | noTools | noSchema | noTurns | noLogprobs | noTemperature,
}

// codeNoAnswer is the code of an application's success that has no answer where the config says.
const codeNoAnswer = "no_answer"

type application struct{ *canary.Application }

func newApplication(t canary.Target) (dialect, error) {
	if t.Application == nil {
		return nil, errors.New("api http needs a request that says how to ask")
	}
	return application{t.Application}, nil
}

func (a application) ask(q question) (call, error) { return wordStep(a.Request, q) }

var (
	streamType = regexp.MustCompile(`(?i)event-stream|ndjson|jsonl|json-?lines|stream\+json`)
	webPage    = regexp.MustCompile(`(?i)^\s*<(!doctype|html|head|body)`)
)

// frame takes what is not JSON for the answer, unless the config names a place for it.
// Only a stream has a first token.
func (a application) frame(resp *http.Response, body io.Reader, r *reading, progress func()) error {
	r.failed = resp.StatusCode/100 != 2
	isText := a.Answer == "" && !r.failed
	r.content.encoded, r.streamed = true, streamType.MatchString(resp.Header.Get("Content-Type"))
	err := frameLoosely(body, r, func() {
		r.generated = r.generated || isText && r.opening != ""
		if r.streamed {
			progress()
		}
	})
	if text := r.text.byName["unparsed"]; isText && text != nil && !webPage.MatchString(r.opening) {
		r.content.text, r.known, r.broken = text.text, true, err != nil
	}
	return err
}

// frameLoosely frames a reply that may be prose, and has no end marker to go by.
func frameLoosely(body io.Reader, r *reading, progress func()) error {
	f := framer{to: r, prose: true}
	err := f.read(body, progress)
	r.broken = r.broken || err != nil && !r.ended
	return err
}

func (a application) read(event *node, r *reading) {
	for _, piece := range pick(event, a.Answer) {
		if !r.inError { // An error's message may stand where an answer would. The sweep keeps it.
			r.known = r.known || piece.is(stringKind)
			r.say(piece)
		}
	}
	r.countTokens(pickFirst(event, a.PromptTokens).count(), pickFirst(event, a.ReplyTokens).count(), 0, nil)
}

func (application) finished(*reading) bool { return true }

// pick returns the values at a path of keys and positions, with dots between. A negative
// position counts from the end, and * takes all. The items of a reply that is an array
// come as events, so a position at the path's start is passed over.
func pick(event *node, path string) []*node {
	if path == "" {
		return nil
	}
	found := []*node{event}
	for i, key := range strings.Split(path, ".") {
		position, err := strconv.Atoi(key)
		if i == 0 && (key == "*" || err == nil) && event.get(key) == nil {
			continue
		}
		var next []*node
		for _, n := range found {
			var items []*node
			for _, item := range n.items() {
				items = append(items, item)
			}
			switch {
			case key == "*":
				next = append(next, items...)
			case n.is(arrayKind) && err == nil && -len(items) <= position && position < len(items):
				next = append(next, items[(position+len(items))%len(items)])
			case n.get(key) != nil:
				next = append(next, n.get(key))
			}
		}
		found = next
	}
	return found
}

func pickFirst(event *node, path string) *node {
	if found := pick(event, path); len(found) > 0 {
		return found[0]
	}
	return nil
}
