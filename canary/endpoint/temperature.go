package endpoint

import (
	"crosstalk/canary"
	"crosstalk/canary/prompt"
)

// greedy reports whether q asks for temperature 0, at which a model copies a
// marker whole far more often, be it its own or one from a stale page. Reasoning
// models reject that temperature or loop at it, so it waits until the model has
// answered without reasoning. A prompt for random words needs its randomness.
func (q question) greedy() bool {
	return q.quirks.has(answersAtOnce) && !q.quirks.has(noTemperature) && q.Prompt.Form != prompt.Random
}

func (q question) addTemperature(settings object) {
	if q.greedy() {
		settings["temperature"] = 0
	}
}

// samplingQuirk is what a reply shows about whether its model reasons.
func samplingQuirk(reply canary.Reply, r *reading) quirks {
	switch {
	case reply.Status != canary.Answered:
		return 0
	case r.reasoningBytes > 0 || r.reasoningTokens > 0:
		return noTemperature
	case r.generated && !reply.Exhausted:
		return answersAtOnce
	}
	return 0
}
