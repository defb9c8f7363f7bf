package summary

import (
	"slices"
	"strings"

	"crosstalk/canary"
	"crosstalk/evidence/ledger"
)

// tally is the probes of one round. They enter the log before the round does.
type tally struct {
	Probes
	// clean holds the first two tenants that had a clean probe.
	clean []string
}

func (t *tally) add(p *ledger.Probe) {
	if t.count(p.Verdict); canary.Verdict(p.Verdict) == canary.Pass {
		t.clean = firstTwo(t.clean, p.Tenant)
	}
}

func firstTwo(tenants []string, next string) []string {
	if len(tenants) == 2 || slices.Contains(tenants, next) {
		return tenants
	}
	return append(tenants, next)
}

// wrongAnswerReasons open the reasons of rounds that wrong answers left blind. They are
// spelt out here because old records keep them, however Crosstalk comes to word them.
var wrongAnswerReasons = []string{"The model answered, but without repeating its own marker.", "A wrong answer is not yet known to be chance"}

// fumbled reports whether r was blind for a few wrong answers alone. Each of its
// probes could have shown a leak, and so could it. Lengths at which no answer was ever
// right are a shortfall of their own.
func (t tally) fumbled(r *ledger.Round) bool {
	return canary.RoundState(r.State) == canary.Completed && !sighted(r.Verdict) &&
		slices.ContainsFunc(wrongAnswerReasons, func(reason string) bool { return strings.HasPrefix(r.Reason, reason) }) &&
		int64(t.Total) == r.Probes && t.Blind == 0 && t.Suspect > 0 && t.mostlyClean() && len(t.clean) == 2
}

// mostlyClean reports whether at least three in four of the judged probes were clean.
func (p Probes) mostlyClean() bool { return p.Pass > 0 && p.Pass >= 3*(p.Suspect+p.Blind) }

// cacheTrial is one round's test of whether tenants share the prompt cache.
type cacheTrial struct {
	// config is nil if the round was due before the period.
	config  *Config
	tenants []string
	// cold and warm count the answers that reported a cache miss and a hit, and
	// timed those whose first token was timed.
	cold, warm, timed int
}

// leastTimed is how many timed answers the timing test needs.
const leastTimed = 40

func (c *cacheTrial) add(p *ledger.Probe) {
	c.tenants = firstTwo(c.tenants, p.Tenant)
	// A hit is half of the shared part, which is three quarters of the prompt.
	if p.CachedTokens != nil && *p.CachedTokens >= p.Tokens*3/8 {
		c.warm++
	} else {
		c.cold++
	}
	if p.FirstToken > 0 {
		c.timed++
	}
}

// obstacle says why the trial could not have found a shared cache under that config, if it could not.
func (c *cacheTrial) obstacle(s settings) Obstacle {
	switch {
	case s.SharedCacheAccepted:
		return SharingAllowed
	case len(c.tenants) < 2 || !s.apart(c.tenants[0], c.tenants[1]):
		return OneAccount
	case c.cold > 0 && c.warm > 0, s.PrefixTiming && c.timed >= leastTimed:
		return ""
	default:
		return NoCacheSeen
	}
}
