package round

import (
	"context"

	"crosstalk/canary"
	"crosstalk/canary/prompt"
	"crosstalk/canary/scenario"
)

// Load sends n ladder probes of one size, width at a time, down the same path as
// any other: admitted, generated, scanned, judged and stored. Benchmarks use it.
func (r *Runner) Load(ctx context.Context, p *Prober, n, width, bytes int) (*Report, error) {
	return r.oneOff(ctx, p, true, func(ctx context.Context, c *checker) error {
		tokens := c.state.Calibration.Tokens(bytes)
		steps := make([]scenario.Step, n)
		for i := range steps {
			steps[i] = scenario.Step{
				Scenario: canary.Ladder, Purpose: canary.ToAnswer, Tenant: p.target.Tenants[i%len(p.target.Tenants)],
				Tokens: tokens, Band: canary.BandOf(tokens, c.state.Window),
				Prompt:   prompt.Spec{Version: prompt.Latest, Seed: r.seed(), Bytes: bytes},
				Delivery: canary.Delivery{ReplyTokens: c.state.Allowance(p.target)},
			}
		}
		c.Send(ctx, width, steps)
		result := c.take()
		c.Probes, c.Findings, c.Partial = result.Probes, result.Findings, true
		c.Verdict, c.Reason = verdictOf(result, nil)
		return nil
	})
}
