package sim

import (
	"regexp"
	"slices"
)

const (
	rememberedPrompts = 16
	// noteTokens is the most of an earlier prompt that is put before a new one.
	noteTokens = 2048
)

var roleLine = regexp.MustCompile(`(?m)^(system|user|assistant|model|tool)\n`)

// remembered is an earlier request, as it came.
type remembered struct {
	tenant int
	user   string
	prompt prompt
}

// consultMemory gives req what its behaviours take from earlier prompts, keeping
// its own below room tokens, and remembers it in turn.
func (b *backend) consultMemory(req *request, room int) {
	sessions := req.faults.has(GatewayKey) && b.cfg.GatewayKey == ByUser && req.user != ""
	drawsOnAny := req.faults.has(MiddlePages) || req.faults.has(QuotingSummary)
	if !sessions && !drawsOnAny && !req.faults.has(ForeignContext) {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	own := req.prompt
	recalled := func(matches func(remembered) bool) (prompts []prompt) {
		for _, r := range b.gateway.memory {
			if matches(r) {
				prompts = append(prompts, r.prompt)
			}
		}
		return prompts
	}
	// On a busy endpoint, an earlier prompt is seldom a caller's.
	orOthers := func(prompts []prompt) []prompt {
		if b.rng.Float64() < b.cfg.Background {
			return []prompt{excerpt(b.rng, noteTokens/4)}
		}
		return prompts
	}
	prepend := func(f Fault, rate float64, prompts []prompt) {
		if len(prompts) == 0 {
			return
		}
		latest := prompts[len(prompts)-1]
		var notes prompt
		notes.add("system", "Notes from earlier:\n"+roleLine.ReplaceAllString(spell(latest[max(0, len(latest)-noteTokens):]...), ""))
		if len(notes)+len(own) < room && req.strikes(f, rate) {
			req.prompt = append(notes, own...)
		}
	}

	if req.faults.has(ForeignContext) {
		prepend(ForeignContext, b.cfg.ContextRate, orOthers(recalled(func(r remembered) bool { return r.tenant != req.tenant })))
	}
	if sessions {
		prepend(GatewayKey, 1, recalled(func(r remembered) bool { return r.user == req.user }))
	}
	if drawsOnAny {
		// Before any caller's, the earlier prompt is another customer's.
		req.earlier = excerpt(b.rng, noteTokens)
		if prompts := orOthers(recalled(func(r remembered) bool { return !slices.Equal(r.prompt, own) })); len(prompts) > 0 {
			req.earlier = pick(b.rng, prompts)
		}
	}
	memory := append(b.gateway.memory, remembered{req.tenant, req.user, own})
	b.gateway.memory = slices.Delete(memory, 0, max(0, len(memory)-rememberedPrompts))
}
