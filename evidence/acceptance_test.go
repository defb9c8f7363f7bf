package evidence

import (
	"strings"
	"testing"

	"crosstalk/canary"
	"crosstalk/internal/testkit/teststore"
)

func TestAWithdrawnRiskIsListedUntilItsWithdrawal(t *testing.T) {
	t.Parallel()
	x := embeddedSite(t)
	target := teststore.Target("prod")
	target.Acceptances = []canary.DeclaredAcceptance{{Kind: canary.WrongAnswer, Owner: "ann", Reason: "Known.", Until: march(20)}}
	for day := 1; day <= 5; day++ {
		if day == 4 {
			target.Acceptances = nil
		}
		must(x, x.s.ServeTargets(x.Context(), []canary.Target{target}, march(day)))
		x.check("prod", march(day))
		_, err := Checkpoints(x.Context(), x.s) // Each day gets a page of its own.
		must(x, err)
	}
	for day, listed := range map[int]bool{1: true, 2: true, 4: true, 5: false} {
		pack, _ := x.pack(days(day, day))
		report := string(pack["report.html"].Data)
		_, risks, _ := strings.Cut(report, ">Accepted risks</h")
		if !listed {
			wantIn(t, "the report", risks, "No risk was accepted")
			wantIn(t, "the report", report, "Accepted risks: none.")
			continue
		}
		row, _, _ := strings.Cut(risks, "</table>")
		wantIn(t, "the risks", row, "2025-03-04 12:00")
		wantIn(t, "the risks", row, "Withdrawn early: it was to last until 2025-03-20")
	}
}
