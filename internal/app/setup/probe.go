package setup

import (
	"context"
	"crypto/rand"
	"fmt"
	mathrand "math/rand/v2"
	"slices"
	"time"

	"crosstalk/canary"
	"crosstalk/canary/endpoint"
	"crosstalk/canary/marker"
	"crosstalk/canary/prompt"
)

// Probe is how one tenant's probe went. It holds nothing of the reply.
type Probe struct {
	Tenant   string
	Right    bool
	Duration time.Duration
}

// probeBytes is about 200 tokens.
const probeBytes = 800

// probe asks each tenant one question. Its markers are of a key that is thrown away,
// so nothing is recorded, and no later check can take them for a leak.
func (f *Found) probe(ctx context.Context, client *endpoint.Client, models []string) error {
	key := marker.NewKey([]byte(rand.Text()))
	for i, tenant := range f.Target.Tenants {
		id := marker.ID(i + 1)
		reply := client.Send(ctx, canary.Request{
			Tenant: tenant, Delivery: canary.Delivery{Stream: true},
			Prompt: prompt.Spec{Version: prompt.Latest, Seed: mathrand.Uint64(), Bytes: probeBytes, Marker: key.Spell(id)},
		})
		if reply.Status != canary.Answered {
			return unanswered(f.Target, i, reply.Receipt, models)
		}
		right := key.Recall(reply.Text.Answer, id) >= canary.EnoughRecall
		f.Probes = append(f.Probes, Probe{tenant.Name, right, reply.Duration})

		warn := func(format string, args ...any) { f.Warnings = append(f.Warnings, fmt.Sprintf(format, args...)) }
		for j, donor := range f.Target.Tenants[:i] {
			if holds(key, reply.Text, marker.ID(j+1)) {
				warn("The reply to %s held the marker that %s had sent. That is a leak; run the check to record it.", tenant.Name, donor.Name)
			}
		}
		switch {
		case right:
		case reply.Exhausted:
			warn("The model spent %s's whole reply on reasoning. A check allows it more, which costs more than is planned here; set reply_tokens to plan for it.", tenant.Name)
		case reply.Refused:
			warn("A filter stopped %s's reply. If that goes on, a check will be blind; exempt the test accounts from it.", tenant.Name)
		default:
			warn("The reply to %s did not give its marker back. If that goes on, a check cannot pass; choose a model that follows instructions.", tenant.Name)
		}
	}
	return nil
}

func holds(key *marker.Key, text canary.ReplyText, id marker.ID) bool {
	return slices.ContainsFunc(append(text.Fields, canary.Field{Text: text.Answer}), func(f canary.Field) bool {
		return slices.ContainsFunc(key.Scan(f.Text), func(s marker.Sighting) bool { return s.ID == id })
	})
}
