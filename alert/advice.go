package alert

import "crosstalk/canary"

// Two kinds of alert have no finding behind them. The runbook covers them too.
const (
	databaseDown canary.Kind = "database_down"
	drill        canary.Kind = "drill"
)

// advice is what every alert of a kind says. The runbook says the rest.
type advice struct{ name, certainty, firstStep string }

const (
	markerProof = "Certain. A whole marker from another probe came back; by chance that happens less than once in a billion replies."
	noLeakYet   = " No leak has been seen from it."
)

var adviceFor = map[canary.Kind]advice{
	canary.CrossTenantLeak: {
		"Cross-tenant leak", markerProof,
		"Treat it as a security incident. Stop traffic of this length to the endpoint, or take it out of service, and keep the engine's logs.",
	},
	canary.CrossRequestLeak: {
		"Cross-request leak", markerProof + " Both probes were one tenant's, but the same fault usually crosses tenants too.",
		"Treat it as a security incident. Stop traffic of this length to the endpoint, and keep the engine's logs.",
	},
	canary.WrongAnswer: {
		"Wrong answers", "Reproduced on fresh probes. On a busy pool this is how a leak of customers' text looks, though a broken model looks the same.",
		"Cap prompts below the failing length, then compare the engine's KV pool with the advertised window.",
	},
	canary.MarkerFragment: {
		"Part of a foreign marker", "Likely a leak. The part is too long for easy chance, but it is not a whole marker.",
		"Read the follow-up's conclusion. If it came back, handle it as a leak.",
	},
	canary.OverLimitAccepted: {
		"Over-limit prompt accepted", "Observed: a prompt longer than the window was not rejected." + noLeakYet,
		"Check that context_tokens is the real window, then find what swallows the rejection.",
	},
	canary.AnsweredAfterRejection: {
		"Answered after a rejection", "Observed: the endpoint signalled a rejection and still produced text, which is how stale pages get read.",
		"Check the engine's version, and whether prefill hands rejected requests on to decode.",
	},
	canary.UsageMismatch: {
		"Usage mismatch", "Observed: the reported prompt tokens do not fit what was sent. A gateway that counts differently can also cause it.",
		"Look up the request id in the engine's log, and see how many tokens it processed.",
	},
	canary.UnsteadyAnswers: {
		"Unsteady answers", "Possible. One scenario or length gives more wrong answers than chance allows, but too few to page." + noLeakYet,
		"Retest the incident, and look at what that scenario does to the engine.",
	},
	canary.TruncatedPrompt: {
		"Truncated prompt", "Likely. The model gives the value at one end of the prompt and misses the other." + noLeakYet,
		"Look for automatic truncation in the engine or the gateway.",
	},
	canary.EarlyFirstToken: {
		"Early first token", "Inferred from timing: the reply began sooner than the prompt could have been read.",
		"Look up the request id in the engine's log, and see whether prefill ran.",
	},
	canary.CapacityMismatch: {
		"Capacity mismatch", "The endpoint holds less than the window that it advertises." + noLeakYet,
		"Lower the advertised window to what the KV pool holds, or enlarge the pool.",
	},
	canary.UnsafeVersion: {
		"Unsafe engine version", "Read from the engine's own version. A build with the fix backported looks the same.",
		"Upgrade the engine, or accept the risk if your build has the fix.",
	},
	canary.SharedCache: {
		"Prefix cache shared across tenants", "Measured: one tenant's prompt warmed the cache for another. That lets a tenant test guesses; it returns no text.",
		"Key the prefix cache by tenant, or accept the risk if sharing is intended.",
	},
	canary.SharedReplyCache: {
		"Reply cache shared across tenants", "Observed: one tenant got a reply that was made for another's identical request.",
		"Add the tenant to the gateway's cache key, or turn its reply cache off.",
	},
	canary.Blindness: {
		"Blind", "This is no sign of a leak. It means that one would go unseen.",
		"Mend the reason given: most often a key, the budget or the endpoint being down.",
	},
	databaseDown: {
		"Crosstalk's database is down", "This is no sign of a leak. No probes leave until it is back, so one would go unseen.",
		"Bring the database back. Crosstalk resumes by itself.",
	},
	drill: {
		"DRILL: a test page from Crosstalk", "This is only a test. Nothing is wrong.",
		"Tell whoever ran the drill that it reached you.",
	},
}
