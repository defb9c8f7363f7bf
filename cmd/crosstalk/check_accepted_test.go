package main

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"crosstalk/canary"
	"crosstalk/internal/sim"
	"crosstalk/internal/testkit/teststore"
)

func TestCheckHonoursDeclaredAcceptances(t *testing.T) {
	t.Parallel()
	engine, url := simulator(t, sim.Config{Mode: sim.Copy, Faults: []sim.Fault{"shared-prefix"}})
	check := func(days int, format string, want int) (stdout, stderr string) {
		t.Helper()
		path := writeConfig(t, embedded(t), url, fmt.Sprintf(`
defaults:
  acceptances: [{kind: shared_cache, owner: platform, reason: By design., until: %s}]
`, time.Now().AddDate(0, 0, days).Format(time.DateOnly)))
		code, stdout, stderr := execute(t, "check", "--config", path, "--format", format)
		if code != want {
			t.Fatalf("exit %d, want %d\n%s%s", code, want, stdout, stderr)
		}
		return stdout, stderr
	}
	stdout, _ := check(30, "text", 0)
	wantAll(t, stdout, "shared_cache (", "Accepted by platform until", "By design.", "PASS")
	stdout, _ = check(30, "junit", 0)
	wantAll(t, stdout, `name="shared_cache (accepted)"`, `failures="0"`, "Accepted by platform")
	stdout, _ = check(30, "json", 0)
	var result jsonResult
	teststore.Must(t, json.Unmarshal([]byte(stdout), &result))
	if result.Verdict != canary.Pass || len(result.Findings) == 0 || result.Findings[0].Accepted == nil || result.Findings[0].Accepted.Owner != "platform" {
		t.Errorf("want pass, with the finding marked as accepted:\n%s", stdout)
	}

	stdout, stderr := check(-2, "text", 3)
	wantAll(t, stderr, "no longer applies")
	wantNone(t, stdout, "Accepted by")

	engine.SetFaults("shared-prefix", sim.Cloudflare)
	check(30, "text", 1)
}
