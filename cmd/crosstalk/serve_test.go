package main

import (
	"io"
	"net/http"
	"regexp"
	"testing"

	"crosstalk/internal/sim"
	"crosstalk/internal/testkit/teststore"
	"crosstalk/store"
)

var loopbackURL = regexp.MustCompile(`http://127\.0\.0\.1:\d+`)

// page returns a function that fetches url.
func page(url string) func() string {
	return func() string {
		reply, err := http.Get(url)
		if err != nil {
			return err.Error()
		}
		defer reply.Body.Close()
		body, _ := io.ReadAll(reply.Body)
		return string(body)
	}
}

func TestServeTurnsALeakIntoASlackMessage(t *testing.T) {
	t.Parallel()
	teststore.EachConfig(t, func(t *testing.T, where store.Config) {
		const hookPath = "/services/T0/B0/secret-part-of-the-hook"
		var posted output
		slack := serveHandler(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(&posted, r.Body)
			_, _ = io.WriteString(w, "ok")
		}))
		engine, url := simulator(t, sim.Config{Mode: sim.Copy})
		log := start(t, "serve", "--config", writeConfig(t, where, url, `    schedule: "@every 2s"
    deep_schedule: "@every 5s"
    scenarios: {cancel: false, burst: false, return: false}
alerts:
  - {type: slack, webhook_url: "`+slack+hookPath+`"}
`))
		ui := loopbackURL.FindString(await(t, "url=", log.String))
		await(t, `crosstalk_target_verdict{target="prod",verdict="pass"} 1`, page(ui+"/metrics"))

		engine.SetFaults(sim.Cloudflare)
		message := await(t, "runbook#cross_", posted.String) // Either kind of leak may come first.
		wantAll(t, message, "prod", "req_", ui+"/incidents/")
		if !regexp.MustCompile(`Donor tenant: (alpha|bravo)\\nReceiver tenant: (alpha|bravo)\\n`).MatchString(message) {
			t.Errorf("the tenants are missing from:\n%s", message)
		}
		metrics := await(t, `crosstalk_target_verdict{target="prod",verdict="leak"} 1`, page(ui+"/metrics"))
		await(t, "from between 10", page(ui+"/api/v1/incidents"))
		wantNone(t, log.String()+posted.String()+metrics+page(ui)(), alphaKey, bravoKey, hookPath, sim.AdminKey, "spelling list")
	})
}

func TestDemoGoesFromHealthyToAnIncidentOnScreen(t *testing.T) {
	t.Parallel()
	out := start(t, "demo", "--listen", "127.0.0.1:0", "--fault-after", "0s")
	ui := loopbackURL.FindString(await(t, "Open ", out.String))
	wantAll(t, await(t, "LEAK", out.String), "Healthy", "Fault switched on", ui+"/incidents/")
	await(t, "SUSPECT: capacity_mismatch. ", out.String)
	wantAll(t, page(ui)(), "/incidents/")
}
