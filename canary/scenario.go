package canary

// Scenario names a pattern of probes built to expose some classes of fault.
type Scenario string

// The scenarios. Package scenario holds what each one sends.
const (
	Ladder    Scenario = "ladder"
	Control   Scenario = "control"
	Overflow  Scenario = "overflow"
	Cancel    Scenario = "cancel"
	Burst     Scenario = "burst"
	Return    Scenario = "return"
	Lookalike Scenario = "lookalike"
	Prefix    Scenario = "prefix"
	Ownership Scenario = "ownership"
	Pressure  Scenario = "pressure"
	Capacity  Scenario = "capacity" // Reads the engine; sends no probe.
)

// Scenarios lists the scenarios.
func Scenarios() []Scenario {
	return []Scenario{Ladder, Control, Overflow, Cancel, Burst, Return, Lookalike, Prefix, Ownership, Pressure, Capacity}
}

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
	switch {
	case t.Scenarios[s].Off:
		return false
	case s == Pressure:
		return t.Intrusive
	case s == Ownership:
		return t.API == OpenAIResponses
	case s == Capacity:
		return t.Engine != EngineOff
	default:
		return true
	}
}
