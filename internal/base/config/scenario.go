package config

import (
	"crosstalk/canary"
)

var scenariosForm = keyed(canary.Scenarios(), checked(scenarioForm, checkScenario), "true, false, or a mapping with a schedule of its own.")

// offForm reads a switch that is written as "enabled" and kept as "off".
var offForm = form[bool]{switchForm.schema, func(n *node) bool { return !switchForm.read(n) }}

var scenarioForm = either(
	form[canary.ScenarioSetting]{offForm.schema, func(n *node) canary.ScenarioSetting {
		return canary.ScenarioSetting{Off: offForm.read(n)}
	}},
	section(canary.ScenarioSetting{}, func(s *canary.ScenarioSetting) []field {
		return []field{
			bind("enabled", &s.Off, offForm, "Whether the scenario runs. Default: true."),
			bind("schedule", &s.Schedule, scheduleForm, "Runs the scenario in rounds of its own."),
		}
	}, nil),
)

func checkScenario(n *node, setting canary.ScenarioSetting) {
	switch s := canary.Scenario(n.key); {
	case s == canary.Ladder && setting.Off:
		n.fail("cannot be switched off, since every verdict rests on it; remove this, and limit it with exclude_above or budget")
	case setting.Schedule != "" && s.Info().InShortRounds:
		n.at("schedule").fail("%s follows the target's schedules; set schedule and deep_schedule instead", s)
	}
}

// finishScenarios refuses a scenario that was asked for and would never run.
func finishScenarios(n *node, t *targetDraft) {
	pressure := n.get("scenarios").get(string(canary.Pressure))
	if pressure != nil && pressure.usable() && n.get("intrusive").usable() && !t.Scenarios[canary.Pressure].Off && !t.Intrusive {
		pressure.fail("squeezes a pool that customers may share; allow it with intrusive: true on the target, or remove it")
	}
}
