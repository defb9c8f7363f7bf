package web

import (
	"html"
	"testing"
	"time"

	"crosstalk/canary"
)

func TestPagesExplainVerdictsAndScenarios(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.pass(s.target, time.Now())
	s.leak()
	for _, v := range canary.Verdicts() {
		mustHold(t, s.get("/"), "<small>"+capitalise(v.Meaning()))
	}
	mustHold(t, s.get("/targets/"+s.target.Name), "<small>"+capitalise(canary.Ladder.Info().Does))
	probes := html.UnescapeString(s.get("/probes"))
	for _, scenario := range canary.Scenarios() {
		does := scenario.Info().Does
		if mustHold(t, probes, capitalise(does)); does == "" || len(does) > 56 {
			t.Errorf("%s is explained as %q, want a line that fits beside check's table", scenario, does)
		}
	}
}
