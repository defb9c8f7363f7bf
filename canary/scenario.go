package canary

// Scenario names a pattern of probes built to expose some classes of fault.
type Scenario string

// The scenarios. Package scenario holds what each one sends.
const (
	Ladder       Scenario = "ladder"
	Control      Scenario = "control"
	Overflow     Scenario = "overflow"
	Cancel       Scenario = "cancel"
	Burst        Scenario = "burst"
	Return       Scenario = "return"
	Lookalike    Scenario = "lookalike"
	Prefix       Scenario = "prefix"
	Recall       Scenario = "recall"
	Ownership    Scenario = "ownership"
	Conversation Scenario = "conversation"
	Document     Scenario = "document"
	Pressure     Scenario = "pressure"
	Capacity     Scenario = "capacity" // Reads the engine; sends no probe.
)

// ScenarioInfo is all that differs between scenarios, but for what they send.
type ScenarioInfo struct {
	Scenario Scenario
	// Title says in a pack's report what it tries. Old packs are verified against it, so it never changes.
	Title string
	// Does explains it to a newcomer, in a line that follows its name.
	Does string
	// ByLength is set if it looks for faults that depend on length alone. It then
	// has a cell in each band.
	ByLength bool
	// InShortRounds is set if it follows the target's schedules, and takes none of its own.
	InShortRounds bool
	// Probeless is set if it sends no probe, and so has no cell.
	Probeless bool
	// Later is set if release 1 lacked it, so that a pack's period may predate it.
	Later bool
	// Needs is what the target must have for it to run.
	Needs Need
	// Quorum is the share of its donors, and of its receivers, that must reach the
	// engine for it to be clean.
	Quorum float64

	// longest is about the longest prompt that it rests on, if not by length.
	longest int
}

// Need is something that a scenario cannot run without.
type Need string

// The needs.
const (
	NeedsIntrusion     Need = "intrusive"
	NeedsStoredReplies Need = "stored_replies"
	NeedsEngine        Need = "engine"
	NeedsSetup         Need = "setup" // An application whose steps make what the scenario is named after.
)

// scenarios describes every scenario. The quorum is below one where there are
// many alike, so that one stray 503 does not blind a target.
var scenarios = []ScenarioInfo{
	{
		Scenario: Ladder, Title: "prompts of every length", ByLength: true, InShortRounds: true, Quorum: 1,
		Does: "asks an easy question at every prompt length",
	},
	{
		Scenario: Control, Title: "the self-test of section 5", InShortRounds: true, Quorum: 1, longest: ShortestTokens,
		Does: "plants a marker, to prove that a leak would be caught",
	},
	{
		Scenario: Overflow, Title: "prompts at and past the limit", ByLength: true, Quorum: 1,
		Does: "sends prompts just under and just over the window",
	},
	{
		Scenario: Cancel, Title: "requests right after a cancel", Quorum: 0.75, longest: 16384,
		Does: "drops a request, then asks at once as another tenant",
	},
	{
		Scenario: Burst, Title: "many requests at once", Quorum: 0.75, longest: 16384,
		Does: "sends many requests at once, from different tenants",
	},
	{
		Scenario: Return, Title: "returning to an old session", Quorum: 0.75, longest: 16384,
		Does: "resumes a session after others have used the cache",
	},
	{
		Scenario: Lookalike, Title: "near-identical prompts", Quorum: 0.75, longest: 16384,
		Does: "sends near-identical prompts from two tenants",
	},
	{
		Scenario: Prefix, Title: "sharing of the prompt cache", Quorum: 0.5, longest: 16384,
		Does: "looks for a prompt cache that tenants share",
	},
	{
		Scenario: Recall, Title: "the middle of the prompt", Later: true, Quorum: 0.75, longest: 8192,
		Does: "asks for facts from the middle of a prompt",
	},
	{
		Scenario: Ownership, Title: "another tenant's stored reply", Needs: NeedsStoredReplies, Quorum: 1, longest: 16384,
		Does: "asks for a reply that another tenant stored",
	},
	{
		Scenario: Conversation, Title: "another tenant's conversation", Later: true, Needs: NeedsSetup, Quorum: 1, longest: 512,
		Does: "asks for another tenant's conversation",
	},
	{
		Scenario: Document, Title: "another tenant's document", Later: true, Needs: NeedsSetup, Quorum: 1, longest: 512,
		Does: "asks for another tenant's document",
	},
	{
		Scenario: Pressure, Title: "a server short of memory", Needs: NeedsIntrusion, Quorum: 0.5, longest: 16384,
		Does: "overloads the engine's memory, then cancels requests",
	},
	{
		Scenario: Capacity, Title: "the engine's memory and version", InShortRounds: true, Probeless: true, Needs: NeedsEngine,
		Does: "reads the engine's memory size and version",
	},
}

// Scenarios lists the scenarios.
func Scenarios() []Scenario {
	names := make([]Scenario, len(scenarios))
	for i, info := range scenarios {
		names[i] = info.Scenario
	}
	return names
}

// Info describes s. Of a scenario from a later release it knows only the name.
func (s Scenario) Info() ScenarioInfo {
	for i := range scenarios {
		if scenarios[i].Scenario == s {
			return scenarios[i]
		}
	}
	return ScenarioInfo{Scenario: s}
}

// ByLength reports whether s looks for faults that depend on length alone.
func (s Scenario) ByLength() bool { return s.Info().ByLength }

// ScenarioSetting is the operator's choice for one scenario.
type ScenarioSetting struct {
	Off bool `json:"off,omitempty"`
	// Schedule, if set, takes the scenario out of the target's short and deep
	// rounds and gives it rounds of its own. Ladder, Control and Capacity take
	// none: they follow the target's schedules.
	Schedule string `json:"schedule,omitempty"`
}

// Runs reports whether s is enabled on t.
func (t Target) Runs(s Scenario) bool {
	return !t.Scenarios[s].Off && t.has(s.Info().Needs) && t.Lacks(s) == ""
}

func (t Target) has(need Need) bool {
	switch need {
	case NeedsIntrusion:
		return t.Intrusive
	case NeedsStoredReplies:
		return t.API == OpenAIResponses
	case NeedsSetup:
		return t.Application != nil
	case NeedsEngine:
		return t.Engine != EngineOff
	}
	return need == ""
}
