package sdk

import (
	"encoding/json"
	"net/http/httptest"
	"os"
	"testing"

	"crosstalk/canary"
	"crosstalk/internal/testkit/conformance"
)

const key, model = conformance.Key, conformance.Model

// call is one request for an SDK to repeat.
type call struct {
	*testing.T
	address string
	body    []byte
	canary.Delivery
}

// decode reads Crosstalk's request into an SDK's types. A field that they lack is
// lost, and the SDK's request then differs from Crosstalk's.
func decode[T any](c call) T {
	var params T
	if err := json.Unmarshal(c.body, &params); err != nil {
		c.Fatalf("the SDK cannot read the request: %v", err)
	}
	return params
}

// result is what an SDK made of a reply.
type result struct {
	answer        string
	prompt, reply int64
	// alternatives is how many the first token came with.
	alternatives int
}

// vendor is one API and its SDK.
type vendor struct {
	api canary.API
	// repeat makes the call with the SDK.
	repeat func(c call) (result, error)
	// refusal returns the HTTP status in an error of the SDK's own type.
	refusal func(err error) int
}

// check has the SDK repeat every case. If it agrees with Crosstalk on all, that is recorded.
func (v vendor) check(t *testing.T) {
	recordings, cases := map[string]conformance.Recording{}, conformance.Cases(v.api)
	for _, c := range cases {
		t.Run(c.Name(), func(t *testing.T) {
			recordings[c.Name()] = v.record(t, c)
			c.Check(t, recordings[c.Name()])
		})
	}
	if t.Failed() || len(recordings) < len(cases) {
		return
	}
	data, err := json.MarshalIndent(recordings, "", " ")
	if err == nil {
		err = os.WriteFile("../testdata/"+string(v.api)+".json", append(data, '\n'), 0o644)
	}
	if err != nil {
		t.Fatal(err)
	}
}

// record gives the SDK Crosstalk's request to repeat, and the simulator's reply to it.
func (v vendor) record(t *testing.T, c conformance.Case) conformance.Recording {
	ours, _ := c.Simulate(t)
	tap := &conformance.Tap{Next: ours.Response}
	server := httptest.NewServer(tap)
	defer server.Close()

	r, err := v.repeat(call{t, server.URL, ours.Sent, c.Delivery})
	read := conformance.Reading{Answer: r.answer, Prompt: r.prompt, Reply: r.reply, Alternatives: r.alternatives}
	if err != nil {
		if v.refusal == nil || v.refusal(err) == 0 {
			t.Fatalf("the SDK: %v", err)
		}
		read = conformance.Reading{Refusal: v.refusal(err)}
	}
	return conformance.Recording{Exchange: tap.Only(t), Read: read}
}
