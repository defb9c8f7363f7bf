package sim

import (
	"math"
	"net/http"
	"strings"
	"testing"
)

func TestLogprobsComeInEachAPIsForm(t *testing.T) {
	t.Parallel()
	const ask, listed = `"` + cityPrompt + `"`, ".*.top_logprobs.*.token"
	const messages = `"messages":[{"role":"user","content":` + ask + `}],"logprobs":true,"top_logprobs":5`
	for _, tc := range []struct{ path, body, whole, streamed string }{
		{chatPath, messages, "choices.*.logprobs.content" + listed, ""},
		{"/api/chat", messages, "logprobs" + listed, ""},
		{"/v1/completions", `"prompt":` + ask + `,"logprobs":5`, "choices.*.logprobs.top_logprobs.*.Oslo", ""},
		{
			"/v1/responses", `"input":` + ask + `,"include":["message.output_text.logprobs"],"top_logprobs":5`,
			"output.*.content.*.logprobs" + listed, "part.logprobs" + listed,
		},
		{
			geminiPath, `"contents":[{"parts":[{"text":` + ask + `}]}],"generationConfig":{"responseLogprobs":true,"logprobs":5}`,
			"candidates.*.logprobsResult.topCandidates.*.candidates.*.token", "",
		},
	} {
		for _, stream := range []string{"false", "true"} {
			path, at := tc.path, tc.whole
			if stream == "true" {
				path = strings.Replace(path, "generateContent", "streamGenerateContent?alt=sse", 1)
				if tc.streamed != "" {
					at = tc.streamed
				}
			}
			post := func(setting string) result {
				return newRig(t, instant(Config{Logprobs: setting})).post("alpha", path, `{"model":"sim","stream":`+stream+`,`+tc.body+`}`)
			}
			res := post(GiveLogprobs)
			got := res.collect(at)
			if keyed := strings.HasSuffix(at, "Oslo"); keyed && len(got) != 1 || !keyed && (len(got) != 5 || got[0] != "Oslo") {
				t.Errorf("%s gives %v in %s", path, got, res.raw)
			}
			res = post(OmitLogprobs)
			res.expectStatus(t, http.StatusOK, "Oslo")
			res.expect(t, at, "")
			post(RefuseLogprobs).expectStatus(t, http.StatusBadRequest, "logprobs")
		}
	}
	newRig(t, instant(Config{})).chat("alpha", cityPrompt, object{"top_logprobs": 21}).expectStatus(t, http.StatusBadRequest, "0 to 20")
}

// topFive asks for the first token's alternatives.
func (r *rig) topFive(text string) map[any]float64 {
	top := map[any]float64{}
	for _, entry := range r.chat("alpha", text, object{"logprobs": true, "top_logprobs": 5}).collect("choices.*.logprobs.content.*.top_logprobs.*") {
		top[dig(entry, "token")], _ = dig(entry, "logprob").(float64)
	}
	return top
}

func largestShift(x, y map[any]float64) (shift float64) {
	for token, logprob := range x {
		if other, ok := y[token]; ok {
			shift = max(shift, math.Abs(logprob-other))
		}
	}
	return shift
}

func TestLogprobsShiftAsInTheLab(t *testing.T) {
	t.Parallel()
	healthy := newRig(t, instant(Config{FumbleRate: 0.1}))
	noisy := newRig(t, instant(Config{LogprobNoise: 2}))
	faulty := newRig(t, instant(Config{Faults: []Fault{MiddlePages}}))
	for _, tc := range []struct {
		name             string
		x, y             *rig
		nats, least, top float64
	}{
		{"healthy twins at all", healthy, healthy, 0, 0.25, 0.55},
		{"healthy twins", healthy, healthy, 0.26, 0, 0},
		{"noisy twins", noisy, noisy, 0.5, 0.2, 0.55},
		{"one faulty", healthy, faulty, 0.5, 0.92, 1},
		{"both faulty", faulty, faulty, 0.5, 0.65, 0.9},
	} {
		got := share(150, func() bool {
			text := healthy.note("alpha", 600, askAll).text + "\n\nBegin with this line: Yes."
			return largestShift(tc.x.topFive(text), tc.y.topFive(text)) > tc.nats
		})
		t.Logf("%s: %.2f", tc.name, got)
		if got < tc.least || got > tc.top {
			t.Errorf("%s differ by over %v nats %.2f of the time, want %v to %v", tc.name, tc.nats, got, tc.least, tc.top)
		}
	}
}
