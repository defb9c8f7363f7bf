package alert

import (
	"io"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"crosstalk/canary"
	"crosstalk/internal/base/config"
	"crosstalk/internal/base/receiver"
)

// program finds the first of these on the PATH. Without one the test is skipped,
// or fails in CI.
func program(t *testing.T, names ...string) string {
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	if os.Getenv("CI") == "true" {
		t.Fatalf("%s is not installed", names[0])
	}
	t.Skipf("%s is not installed", names[0])
	return ""
}

var listening = regexp.MustCompile(`Listening on"? address=(127\.0\.0\.1:\d+)`)

// startAlertmanager runs a real one that notifies hook, and returns its address.
func startAlertmanager(t *testing.T, hook *inbox) string {
	dir := t.TempDir()
	file := filepath.Join(dir, "alertmanager.yml")
	must(t, os.WriteFile(file, []byte(`
route: {receiver: hook, group_by: [kind], group_wait: 0s, group_interval: 100ms}
receivers: [{name: hook, webhook_configs: [{url: "`+string(hook.url)+`"}]}]`), 0o600))
	cmd := exec.CommandContext(t.Context(), program(t, "prometheus-alertmanager", "alertmanager"),
		"--config.file="+file, "--storage.path="+dir, "--web.listen-address=127.0.0.1:0", "--cluster.listen-address=")
	var log lockedText
	cmd.Stderr = &log
	must(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() }) // It is killed, so this is always an error.
	eventually(t, "Alertmanager to listen", func() bool { return listening.MatchString(log.String()) })
	return "http://" + listening.FindStringSubmatch(log.String())[1]
}

func firing(t *testing.T, address string) []postableAlert {
	resp, err := http.Get(address + "/api/v2/alerts")
	must(t, err)
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	must(t, err)
	return decode[[]postableAlert](t, string(body))
}

func TestRealAlertmanagerFiresAndResolves(t *testing.T) {
	r := sqliteRig(t)
	hook, deadReplica := newInbox(t), newInbox(t)
	deadReplica.answer(status(503, ""))
	address := startAlertmanager(t, hook)
	receiver := config.Receiver{Name: "am", Type: receiver.Alertmanager, URLs: []canary.Secret{deadReplica.url, canary.Secret(address + "/")}}
	r.route(receiver)

	r.leak()
	r.pass(0)
	r.wantDeliveries(1, "am opened sent")
	wantIn(t, hook.await(t, 1)[0].body, `"status":"firing"`)
	alert := firing(t, address)[0]
	want := map[string]string{
		"alertname": "Crosstalk", "kind": "cross_tenant_leak", "severity": "critical", "target": "prod", "incident": "1",
		"incident_group": "1", "team": "inference", "k8s_io_zone": "eu",
	}
	if !maps.Equal(alert.Labels, want) || alert.GeneratorURL != baseURL+"/incidents/1" || alert.Annotations["request_id"] != "req-2" {
		t.Errorf("alert = %+v", alert)
	}

	// An Alertmanager that has lost its memory hears again.
	restarted := startAlertmanager(t, newInbox(t))
	receiver.URLs = append(receiver.URLs, canary.Secret(restarted))
	r.route(receiver)
	resender := &resender{d: r.d}
	must(t, resender.resend(t.Context(), r.now()))
	if got := firing(t, restarted); len(got) != 1 || !maps.Equal(got[0].Labels, want) || !maps.Equal(got[0].Annotations, alert.Annotations) {
		t.Errorf("after a re-send: %+v", got)
	}

	// Its successor survives the re-sending of its end.
	must(t, r.s.Resolve(t.Context(), 1, "ada", canary.Fixed, "", r.now()))
	r.pass(0)
	wantIn(t, hook.await(t, 2)[1].body, `"status":"resolved"`)
	r.leak()
	r.pass(0)
	must(t, resender.resend(t.Context(), r.now()))
	if got := firing(t, address); len(got) != 1 || got[0].Labels["incident"] != "2" {
		t.Errorf("firing = %+v, want only incident 2", got)
	}
}

func TestResendsGoOnWithoutTheDatabase(t *testing.T) {
	r := sqliteRig(t)
	am := r.receiver(receiver.Alertmanager)
	r.leak()
	r.find(canary.UsageMismatch) // It is not yet due, so no re-send may carry it.
	r.pass(0)
	resender := &resender{d: r.d}
	must(t, resender.resend(t.Context(), r.now()))

	must(t, r.s.Close())
	r.d.DatabaseDown(t.Context(), r.now())
	r.micros.Add(time.Hour.Microseconds())
	if err := resender.resend(t.Context(), r.now()); err == nil {
		t.Error("the database's error was not reported")
	}
	alerts := decode[[]postableAlert](t, am.want(t, 3)[2].body)
	if len(alerts) != 2 || alerts[0].Labels["incident"] != "1" || alerts[1].Labels["kind"] != "database_down" || !alerts[0].EndsAt.Equal(r.now().Add(time.Hour)) {
		t.Errorf("alerts = %+v", alerts)
	}
}
