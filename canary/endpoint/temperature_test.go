package endpoint

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"crosstalk/canary"
	"crosstalk/canary/prompt"
)

func TestTemperatureIsZeroOnlyForAModelThatDoesNotReason(t *testing.T) {
	t.Parallel()
	const zero = `"temperature":0`
	always := func(body string) func(string) http.HandlerFunc {
		return func(string) http.HandlerFunc { return canned(200, body) }
	}
	for _, tc := range []struct {
		name, model string
		form        prompt.Form
		server      func(string) http.HandlerFunc
		want        []bool // For each request that three probes make.
	}{
		{"plain model", "m", prompt.Dense, answering, []bool{false, true, true}},
		{"random words", "m", prompt.Random, answering, []bool{false, false, false}},
		{"reasoner by name", "gpt-5", prompt.Dense, answering, []bool{false, false, false}},
		{"think tags", "m", prompt.Dense, always(completion("<think>hm</think>x")), []bool{false, false, false}},
		{"hidden reasoning", "m", prompt.Dense, always(`{"usage":{"reasoning_tokens":9},` + completion("x")[1:]), []bool{false, false, false}},
		{"reasoning cut off before its closing tag", "m", prompt.Dense, always(strings.Replace(completion("Okay, the user wants"), "stop", "length", 1)), []bool{false, false, false}},
		{"rejected", "m", prompt.Dense, func(body string) http.HandlerFunc {
			if strings.Contains(body, zero) {
				return canned(400, `{"error":{"message":"temperature must be strictly positive"}}`)
			}
			return answering(body)
		}, []bool{false, true, false, false}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			address, requests := record(t, tc.server)
			c := clientFor(t, canary.OpenAIChat, address, func(target *canary.Target) { target.Model = tc.model })
			req := probe(500, canary.Delivery{})
			req.Prompt.Form = tc.form
			for range 3 {
				wantEnding(t, c.Send(t.Context(), req), canary.Answered, "")
			}
			var got []bool
			for len(requests) > 0 {
				got = append(got, strings.Contains((<-requests).body, zero))
			}
			if !slices.Equal(got, tc.want) {
				t.Errorf("requests at temperature 0 = %v, want %v", got, tc.want)
			}
		})
	}
}

func TestATenantsTemperatureWins(t *testing.T) {
	t.Parallel()
	address, requests := record(t, answering)
	c := clientFor(t, canary.OpenAIChat, address)
	req := probe(500, canary.Delivery{})
	req.Tenant.Body = map[string]canary.Secret{"temperature": "0.7"}
	for range 2 {
		c.Send(t.Context(), req)
		wantIn(t, (<-requests).body, `"temperature":0.7`)
	}
}
