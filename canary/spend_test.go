package canary_test

import (
	"testing"

	"crosstalk/canary"
	"crosstalk/canary/prompt"
)

func TestOnlyCountsThatCanBeTrueAreRefunded(t *testing.T) {
	budget := canary.Budget{Money: 5, InputPrice: 1, OutputPrice: 10}
	for _, c := range []struct {
		name                  string
		planned, replyBytes   int
		usage                 canary.Usage
		answer                canary.Answer
		wantPrompt, wantReply int
	}{
		{"true, and lower than planned", 10_000, 90, canary.Usage{Prompt: 7500, Reply: 25}, canary.Right, 7500, 25},
		{"a prompt of one token", 10_000, 90, canary.Usage{Prompt: 1, Reply: 25}, canary.Right, 10_000, 25},
		{"only the last chunk", 10_000, 90, canary.Usage{Prompt: 2048, Reply: 25}, canary.Right, 10_000, 25},
		{"a third, which the plan has learnt", 3300, 90, canary.Usage{Prompt: 3300, Reply: 25}, canary.Right, 9992, 25},
		{"no reply tokens", 10_000, 90, canary.Usage{Prompt: 9000}, canary.Right, 9000, 500},
		{"reasoning left out", 10_000, 1800, canary.Usage{Prompt: 9000, Reply: 25}, canary.Right, 9000, 500},
		{"hidden reasoning left out", 10_000, 0, canary.Usage{Prompt: 9000, Reply: 1}, canary.Exhausted, 9000, 500},
		{"a negative reply", 10_000, 0, canary.Usage{Prompt: 9000, Reply: -9000}, "", 9000, 500},
		{"a reply that is truly empty", 10_000, 0, canary.Usage{Prompt: 9000}, "", 9000, 0},
	} {
		var p canary.Probe
		p.Tokens, p.Delivery.ReplyTokens, p.Prompt = c.planned, 500, prompt.Spec{Version: prompt.Version, Bytes: 45_000}
		p.Outcome.Status, p.Outcome.Usage, p.Outcome.Answer = canary.Answered, c.usage, c.answer
		want := canary.Spend{Tokens: int64(c.wantPrompt + c.wantReply), Money: int64(c.wantPrompt + 10*c.wantReply)}
		if got := budget.SpentOn(p, c.replyBytes); got != want {
			t.Errorf("%s: spent %+v, want %+v", c.name, got, want)
		}
	}
}
