package alert

import "crosstalk/canary"

// Two kinds of alert have no finding behind them. The runbook covers them too.
const (
	databaseDown canary.Kind = "database_down"
	drill        canary.Kind = "drill"
)

// advice is what every alert of a kind says. The runbook says the rest.
type advice struct{ name, certainty, firstStep string }

func adviceFor(kind canary.Kind) advice {
	if a, ok := ownAdvice[kind]; ok {
		return a
	}
	info := kind.Info()
	return advice{info.Name, info.Certainty, info.FirstStep}
}

var ownAdvice = map[canary.Kind]advice{
	databaseDown: {
		"Crosstalk's database is down", "This is no sign of a leak. No probes leave until it is back, so one would go unseen.",
		"Bring the database back. Crosstalk resumes by itself.",
	},
	drill: {
		"DRILL: a test page from Crosstalk", "This is only a test. Nothing is wrong.",
		"Tell whoever ran the drill that it reached you.",
	},
}
