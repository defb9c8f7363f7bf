package canary

import (
	"cmp"
	"strings"
	"time"
)

// Cause is a code for why probes could not have seen a leak. Decisions go by the
// code. Its words are for people, and may change.
type Cause string

// The causes.
const (
	CausePaused       Cause = "paused"
	CauseHeld         Cause = "held"
	CauseNoRound      Cause = "no_round"
	CauseNoPlan       Cause = "no_plan"
	CauseNotProbed    Cause = "not_probed"
	CauseOwed         Cause = "owed"
	CauseRollout      Cause = "rollout"
	CauseDeferred     Cause = "deferred"
	CauseStale        Cause = "stale"
	CauseOutOfReach   Cause = "out_of_reach"
	CauseBudget       Cause = "budget"
	CauseRetryAfter   Cause = "retry_after"
	CauseEndpoint     Cause = "endpoint"
	CauseShield       Cause = "shield"
	CauseFilter       Cause = "filter"
	CauseStockReply   Cause = "stock_reply"
	CauseReasoning    Cause = "reasoning"
	CauseWrong        Cause = "wrong_answer"
	CauseUnexplained  Cause = "unexplained"
	CauseControl      Cause = "control"
	CauseRemembered   Cause = "remembered"
	CauseNotRetrieved Cause = "not_retrieved"
	CauseNotTried     Cause = "not_tried"
	CauseFewTenants   Cause = "few_tenants"
	CauseOther        Cause = "other"
)

// causeWords has each cause's sentence. A %s stands for the gap's detail.
var causeWords = map[Cause]string{
	CausePaused:       "Probing is paused.",
	CauseHeld:         "Held after a confirmed fault, until a retest passes.",
	CauseNoRound:      "No round has completed yet.",
	CauseNoPlan:       "%s",
	CauseNotProbed:    "Not probed yet.",
	CauseOwed:         "No clean probe since its last finding.",
	CauseRollout:      "Not probed since the last rollout.",
	CauseDeferred:     "Put off, so that a reply that went astray could be followed up first.",
	CauseStale:        "The last clean probe is stale: it ended %s.",
	CauseOutOfReach:   "%s",
	CauseBudget:       "The day's budget does not cover it; raise it, wait for the next UTC day, or leave this out with exclude_above or scenarios.",
	CauseRetryAfter:   "%s",
	CauseEndpoint:     "%s",
	CauseShield:       "%s",
	CauseFilter:       "The model or a content filter refused to answer, and said so; relax the filter for the test accounts.",
	CauseStockReply:   "A guardrail seems to answer for the model: different prompts are refused with one stock sentence. Exempt the test accounts from it, or reveal a reply to see what it says.",
	CauseReasoning:    "The model spent its whole allowance on reasoning; raise reply_tokens.",
	CauseWrong:        "The model answered, but without repeating its own marker.",
	CauseUnexplained:  "A wrong answer is not yet known to be chance: %s.",
	CauseControl:      "The control's marker was not caught, so a leak might not be either.",
	CauseRemembered:   "The model answered with the marker of one of the tenant's earlier prompts, and not this one's; clear the test accounts' memory, or start each probe in a new conversation.",
	CauseNotRetrieved: "Even its owner could not get the %s's marker back, so another tenant's failure to would show nothing; check setup, fetch and request.",
	CauseNotTried:     "Not tried, as no short prompt was answered correctly.",
	CauseFewTenants:   "Fewer than two tenants have answered correctly of late.",
	CauseOther:        "%s",
}

// Gap is one reason why probes could not have seen a leak.
type Gap struct {
	Cause Cause
	// Detail is what the cause's sentence needs, such as how a request ended. It
	// holds no reply text.
	Detail string
}

// String words g for a person. It is empty for the zero Gap.
func (g Gap) String() string { return strings.Replace(causeWords[g.Cause], "%s", g.Detail, 1) }

// gap is a Gap of the whole target, worded.
type gap struct {
	cause  Cause
	reason string
	// patience says whether anybody needs telling.
	patience patience
}

type patience int

const (
	none patience = iota
	// limited is for what ought to pass by itself, such as coverage that is being built.
	limited
	// endless is for what a person has done or been paged for.
	endless
)

func worded(g Gap, p patience) gap { return gap{g.Cause, g.String(), p} }

func because(cause Cause, p patience) gap { return worded(Gap{Cause: cause}, p) }

// until returns g with its patience spent, once that time has passed.
func (g gap) until(deadline, now time.Time) gap {
	if now.After(deadline) {
		g.patience = none
	}
	return g
}

// stored returns a trouble that the state holds. Release 1 kept no cause with it.
func stored(cause Cause, trouble string) gap { return gap{cmp.Or(cause, CauseOther), trouble, none} }

func (g gap) of(subject string) gap {
	g.reason = subject + ": " + g.reason
	return g
}
