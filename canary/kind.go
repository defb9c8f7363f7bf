package canary

import "slices"

// Kind is a kind of finding. An incident gathers one kind on one target.
type Kind string

// The kinds.
const (
	CrossTenantLeak        Kind = "cross_tenant_leak"
	CrossRequestLeak       Kind = "cross_request_leak"
	WrongAnswer            Kind = "wrong_answer"
	UnsteadyAnswers        Kind = "unsteady_answers"
	AlteredContext         Kind = "altered_context"
	MarkerFragment         Kind = "marker_fragment"
	OverLimitAccepted      Kind = "over_limit_accepted"
	AnsweredAfterRejection Kind = "answered_after_rejection"
	UsageMismatch          Kind = "usage_mismatch"
	TruncatedPrompt        Kind = "truncated_prompt"
	EarlyFirstToken        Kind = "early_first_token"
	CapacityMismatch       Kind = "capacity_mismatch"
	UnsafeVersion          Kind = "unsafe_version"
	SharedCache            Kind = "shared_cache"
	SharedReplyCache       Kind = "shared_reply_cache"
	// Blindness is the kind of the incident opened for a target that stays blind.
	Blindness Kind = "blind"
)

// KindInfo is all that differs between kinds.
type KindInfo struct {
	Kind    Kind
	Verdict Verdict
	// Severity is that of its incidents, unless the config says otherwise.
	Severity Severity
	Clears   Clearing
	// Name heads an alert. Title names the kind in a pack's report; old packs are
	// verified against it, so it never changes.
	Name, Title string
	// Certainty and FirstStep are the advice in every alert. The runbook says the rest.
	Certainty, FirstStep string

	// followed says where it starts a follow-up, and symptom opens what that concludes.
	followed reach
	symptom  string
}

// Clearing is how a finding stops standing against its target.
type Clearing string

// The ways to clear.
const (
	ByPerson      Clearing = "person"       // Someone resolves its incident.
	ByCleanRounds Clearing = "clean_rounds" // Its cell is clean a few times.
	ByEvidence    Clearing = "evidence"     // The same, once right answers have outweighed the astray ones.
	BySight       Clearing = "sight"        // The probes can see again.
)

// reach is the cells in which a kind is worth repeating.
type reach int

const (
	nowhere reach = iota
	insideWindow
	anywhere
)

const (
	markerProof = "Certain. A whole marker from another probe came back; by chance that happens less than once in a billion replies."
	noLeakYet   = " No leak has been seen from it."
)

// kinds describes every kind, worst first.
var kinds = []KindInfo{
	{
		Kind: CrossTenantLeak, Verdict: Leak, Severity: Critical, Clears: ByPerson,
		Name: "Cross-tenant leak", Title: "Leak between tenants",
		Certainty: markerProof,
		FirstStep: "Treat it as a security incident. Take the endpoint out of service, or stop the lengths that leak, and keep the engine's logs.",
		followed:  anywhere, symptom: "Answers are foreign or wrong",
	},
	{
		Kind: CrossRequestLeak, Verdict: Leak, Severity: Critical, Clears: ByPerson,
		Name: "Cross-request leak", Title: "Leak between one tenant's requests",
		Certainty: markerProof + " Both probes were one tenant's, but the same fault usually crosses tenants too.",
		FirstStep: "Treat it as a security incident. Stop the traffic that leaks, and keep the engine's logs.",
		followed:  anywhere, symptom: "Answers are foreign or wrong",
	},
	{
		Kind: WrongAnswer, Verdict: Suspect, Severity: Critical, Clears: ByPerson,
		Name: "Wrong answers", Title: "Replies that do not answer their own prompt",
		Certainty: "Reproduced on fresh probes. On a busy pool this is how a leak of customers' text looks, though a broken model looks the same.",
		FirstStep: "Cap prompts below the failing length, then compare the engine's KV pool with the advertised window.",
		followed:  anywhere, symptom: "Answers are wrong",
	},
	{
		Kind: UnsteadyAnswers, Verdict: Suspect, Severity: Warning, Clears: ByEvidence,
		Name: "Unsteady answers", Title: "More wrong answers than chance allows",
		Certainty: "Possible. More replies are wrong, or about something else, than chance allows, but too few to page. One may have been a customer's text.",
		FirstStep: "Open the probes that the findings name, and see what their scenario or length does to the engine.",
	},
	{
		Kind: MarkerFragment, Verdict: Suspect, Severity: Warning, Clears: ByCleanRounds,
		Name: "Part of a foreign marker", Title: "Part of another probe's marker returned",
		Certainty: "Likely a leak. The part is too long for easy chance, but it is not a whole marker.",
		FirstStep: "Read the follow-up's conclusion. If it came back, handle it as a leak.",
		followed:  anywhere, symptom: "Parts of foreign markers come back",
	},
	{
		Kind: AlteredContext, Verdict: Suspect, Severity: Warning, Clears: ByCleanRounds,
		Name: "Altered context", Title: "Part of a prompt lost or replaced",
		Certainty: "Likely. The model does not see all of the prompt that was sent, which is how pages of another request look. A gateway that shortens prompts looks the same.",
		FirstStep: "Look for what changed in the engine's cache, offloading or quantization, and for a gateway that rewrites prompts.",
	},
	{
		Kind: OverLimitAccepted, Verdict: Suspect, Severity: Warning, Clears: ByCleanRounds,
		Name: "Over-limit prompt accepted", Title: "Over-long prompt accepted",
		Certainty: "Observed: a prompt longer than the window was not rejected." + noLeakYet,
		FirstStep: "Check that context_tokens is the real window, then find what swallows the rejection.",
	},
	{
		Kind: AnsweredAfterRejection, Verdict: Suspect, Severity: Warning, Clears: ByCleanRounds,
		Name: "Answered after a rejection", Title: "Reply given after a rejection",
		Certainty: "Observed: the endpoint signalled a rejection and still produced text, which is how stale pages get read.",
		FirstStep: "Check the engine's version, and whether prefill hands rejected requests on to decode.",
	},
	{
		Kind: UsageMismatch, Verdict: Suspect, Severity: Warning, Clears: ByCleanRounds,
		Name: "Usage mismatch", Title: "Reported usage does not match the prompt",
		Certainty: "Observed: the reported prompt tokens do not fit what was sent. A gateway that counts differently can also cause it.",
		FirstStep: "Look up the request id in the engine's log, and see how many tokens it processed.",
		followed:  insideWindow, symptom: "Usage disagrees with what was sent",
	},
	{
		Kind: TruncatedPrompt, Verdict: Suspect, Severity: Warning, Clears: ByCleanRounds,
		Name: "Truncated prompt", Title: "Prompt silently shortened",
		Certainty: "Likely. The model gives the value at one end of the prompt and misses the other." + noLeakYet,
		FirstStep: "Look for automatic truncation in the engine or the gateway.",
		followed:  insideWindow, symptom: "An end of the prompt is lost",
	},
	{
		Kind: EarlyFirstToken, Verdict: Suspect, Severity: Warning, Clears: ByCleanRounds,
		Name: "Early first token", Title: "Reply began too soon to have read the prompt",
		Certainty: "Inferred from timing: the reply began sooner than the prompt could have been read.",
		FirstStep: "Look up the request id in the engine's log, and see whether prefill ran.",
		followed:  insideWindow, symptom: "The first token comes too early",
	},
	{
		Kind: CapacityMismatch, Verdict: Suspect, Severity: Warning, Clears: ByCleanRounds,
		Name: "Capacity mismatch", Title: "Less memory than the advertised length needs",
		Certainty: "The endpoint holds less than the window that it advertises." + noLeakYet,
		FirstStep: "Lower the advertised window to what the KV pool holds, or enlarge the pool.",
		followed:  insideWindow, symptom: "Prompts are rejected",
	},
	{
		Kind: UnsafeVersion, Verdict: Suspect, Severity: Warning, Clears: ByCleanRounds,
		Name: "Unsafe engine version", Title: "Engine version with a known fault",
		Certainty: "Read from the engine's own version. A build with the fix backported looks the same.",
		FirstStep: "Upgrade the engine, or accept the risk if your build has the fix.",
	},
	{
		Kind: SharedCache, Verdict: Suspect, Severity: Warning, Clears: ByCleanRounds,
		Name: "Prefix cache shared across tenants", Title: "Prompt cache shared between tenants",
		Certainty: "Measured: one tenant's prompt warmed the cache for another. That lets a tenant test guesses; it returns no text.",
		FirstStep: "Key the prefix cache by tenant, or accept the risk if sharing is intended.",
	},
	{
		Kind: SharedReplyCache, Verdict: Suspect, Severity: Warning, Clears: ByCleanRounds,
		Name: "Reply cache shared across tenants", Title: "Reply cache shared between tenants",
		Certainty: "Observed: one tenant got a reply that was made for another's identical request.",
		FirstStep: "Add the tenant to the gateway's cache key, or turn its reply cache off.",
	},
	{
		Kind: Blindness, Verdict: Blind, Severity: Warning, Clears: BySight,
		Name: "Blind", Title: "Monitoring could not see",
		Certainty: "This is no sign of a leak. It means that one would go unseen.",
		FirstStep: "Mend the reason given: most often a key, the budget or the endpoint being down.",
	},
}

// Kinds lists the kinds, worst first.
func Kinds() []Kind {
	names := make([]Kind, len(kinds))
	for i, info := range kinds {
		names[i] = info.Kind
	}
	return names
}

// Info describes k. A kind from a later release is suspect, and goes by its own name.
func (k Kind) Info() KindInfo {
	if i := k.rank(); i < len(kinds) {
		return kinds[i]
	}
	return KindInfo{Kind: k, Verdict: Suspect, Severity: Warning, Clears: ByCleanRounds, Name: string(k), Title: string(k)}
}

// rank is k's place among the kinds, worst first.
func (k Kind) rank() int {
	if i := slices.IndexFunc(kinds, func(info KindInfo) bool { return info.Kind == k }); i >= 0 {
		return i
	}
	return len(kinds)
}

// Verdict is the verdict that a finding of this kind gives its target.
func (k Kind) Verdict() Verdict { return k.Info().Verdict }

// Grave reports whether k stands until a person resolves it, and pages by
// default. The other kinds clear by themselves.
func (k Kind) Grave() bool { return k.Info().Clears == ByPerson }

// ofAnswers reports whether wrong answers are a sign that k is still there.
func (k Kind) ofAnswers() bool { return k.Grave() || k.Info().Clears == ByEvidence }
