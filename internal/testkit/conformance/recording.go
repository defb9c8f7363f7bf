package conformance

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"crosstalk/canary"
	"crosstalk/canary/endpoint"
)

// Recording is what an SDK sent for a case, a reply of the simulator's in which it
// found no fault, and what it read there.
type Recording struct {
	Exchange
	Read Reading
}

// Reading is what a client made of a reply.
type Reading struct {
	Answer        string `json:",omitempty"`
	Prompt, Reply int64  `json:",omitempty"`
	// Alternatives counts the tokens that were given a log-probability in the first place.
	Alternatives int `json:",omitempty"`
	// Refusal is the HTTP status in an error of the client's own type.
	Refusal int `json:",omitempty"`
}

// Check fails the test unless Crosstalk sends the request that the SDK sent, and
// reads in the recorded reply what the SDK read.
func (c Case) Check(t *testing.T, theirs Recording) {
	ours, reply := c.send(t, theirs.Response)
	if c.api == canary.OllamaNative { // Its SDK sends no key.
		delete(ours.Request.Header, "Authorization")
	}
	if ours.Request.Body == nil || !reflect.DeepEqual(ours.Request, theirs.Request) {
		a, _ := json.Marshal(ours.Request)
		b, _ := json.Marshal(theirs.Request)
		t.Errorf("requests differ; if the change is meant, run make test-sdks\nCrosstalk %s\nthe SDK   %s", a, b)
	}
	if read := c.reading(t, reply); letters(read) != letters(theirs.Read) {
		t.Errorf("Crosstalk read %+v, the SDK %+v", read, theirs.Read)
	}
}

// reading stops the test unless the reply is the right answer, or the refusal that c is due.
func (c Case) reading(t *testing.T, r canary.Reply) Reading {
	t.Helper()
	switch {
	case c.tooLong && r.Status == canary.OverLimit:
		return Reading{Refusal: r.HTTPStatus}
	case c.tooLong, r.Status != canary.Answered, !strings.Contains(r.Text.Answer, marker), r.Usage.Prompt == 0,
		r.Code == canary.SentPlain && c.api != canary.OpenAICompletions, c.Logprobs && len(r.Alternatives) == 0:
		t.Fatalf("Crosstalk read %q, with usage %+v. %s", r.Text.Answer, r.Usage, endpoint.Explain(r.Receipt))
	}
	return Reading{Answer: r.Text.Answer, Prompt: int64(r.Usage.Prompt), Reply: int64(r.Usage.Reply), Alternatives: len(r.Alternatives)}
}

// letters leaves out the spacing and escapes by which two spellings of the same
// tool arguments may differ.
func letters(r Reading) Reading {
	r.Answer = strings.NewReplacer(" ", "", "\n", "", `\n`, "").Replace(r.Answer)
	return r
}
