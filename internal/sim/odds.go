package sim

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"
)

// The values of Config.Logprobs.
const (
	GiveLogprobs   = "give"
	OmitLogprobs   = "omit"   // The request succeeds without them.
	RefuseLogprobs = "refuse" // HTTP 400.
)

const (
	mostAlternatives = 20
	mostNoise        = 100
	// noisyShare of healthy replies have any noise, so most twins agree exactly.
	noisyShare = 0.25
	// Stray pages shift a prompt's logits by up to some size between these, in
	// nats. placeShare of that depends on where they lie and what they hold.
	leastShift, mostShift = 1.0, 6.0
	placeShare            = 0.3
)

var openers = strings.Fields(`The I Here Sure It This Okay A In Yes Based As You Your To We Note Of My Sorry There`)

// odds are the log-probabilities of a reply's first token, and of the likeliest in its place.
type odds struct {
	said candidate
	top  []candidate
}

type candidate struct {
	token   string
	logprob float64
}

// odds returns nil unless req is to get them. On sound pages they depend on the
// prompt alone, but for noise, whichever token the model goes on to say.
func (m model) odds(req *request, seq *sequence, v *view, plan []step) *odds {
	said, ok := firstContent(plan)
	if !req.logprobs || m.cfg.Logprobs != GiveLogprobs || !ok {
		return nil
	}
	likeliest, ok := firstContent(m.likeliest(seq))
	if !ok {
		likeliest = said
	}
	noise := 0.0
	if m.chance(noisyShare) {
		noise = m.cfg.LogprobNoise
	}
	shift := shifts(seq.context(), v)
	logits := map[string]float64{}
	for i, opener := range openers {
		logits[opener] = -4 - 16*unit(seq.context(), i) + shift(i) + noise*(m.rng.Float64()-0.5)
	}
	logits[likeliest] = 0
	if !v.coherent() && said != likeliest {
		logits[said] = slices.Max(slices.Collect(maps.Values(logits))) + 1
	} else if _, listed := logits[said]; !listed {
		logits[said] = -21 // A rare draw, below every alternative.
	}
	return softmax(logits, said, req.alternatives)
}

// shifts returns how far v's stray pages move the ith logit.
func shifts(context uint64, v *view) func(i int) float64 {
	if v.coherent() {
		return func(int) float64 { return 0 }
	}
	size := leastShift * math.Pow(mostShift/leastShift, unit(context, -1))
	seen := hashTokens(context, v.tokens)
	return func(i int) float64 {
		return size * (math.Copysign(1-placeShare, unit(^context, i)-0.5) + placeShare*(2*unit(seen, i)-1))
	}
}

func softmax(logits map[string]float64, said string, alternatives int) *odds {
	var all []candidate
	total := 0.0
	for _, token := range slices.Sorted(maps.Keys(logits)) {
		all, total = append(all, candidate{token, logits[token]}), total+math.Exp(logits[token])
	}
	for i := range all {
		all[i].logprob -= math.Log(total)
	}
	slices.SortStableFunc(all, func(x, y candidate) int { return cmp.Compare(y.logprob, x.logprob) })
	return &odds{candidate{said, logits[said] - math.Log(total)}, all[:alternatives]}
}

func firstContent(plan []step) (string, bool) {
	for _, s := range plan {
		if s.channel == content {
			return spell(s.token), true
		}
	}
	return "", false
}
