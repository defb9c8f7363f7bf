package deploy

import (
	"encoding/json"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"crosstalk/internal/base/config"
)

// output runs an outside program. Where it is missing the test is skipped, or fails in CI.
func output(t *testing.T, command []string, args ...string) []byte {
	t.Helper()
	if _, err := exec.LookPath(command[0]); err != nil {
		if os.Getenv("CI") == "true" {
			t.Fatal(err)
		}
		t.Skip(err)
	}
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), command[0], append(command[1:], args...)...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", cmd, err, out, &stderr)
	}
	return out
}

type composeProject struct {
	Services map[string]struct {
		Environment map[string]string
		Ports       []struct {
			HostIP string `json:"host_ip"`
		}
		Volumes []composeVolume
	}
	Configs map[string]struct{ Content string }
}

type composeVolume struct{ Type, Source, Target string }

func TestComposeFileFitsItsConfig(t *testing.T) {
	compose := []string{"docker-compose"}
	if exec.CommandContext(t.Context(), "docker", "compose", "version").Run() == nil {
		compose = []string{"docker", "compose"}
	}
	var project composeProject
	resolved := output(t, compose, "--file", "../docker-compose.yml", "--env-file", os.DevNull, "config", "--format", "json")
	if err := json.Unmarshal(resolved, &project); err != nil {
		t.Fatal(err)
	}
	for name, service := range project.Services {
		for _, port := range service.Ports {
			if port.HostIP != "127.0.0.1" {
				t.Errorf("%s publishes a port on %q, want loopback", name, port.HostIP)
			}
		}
	}

	crosstalk := project.Services["crosstalk"]
	for name, value := range crosstalk.Environment {
		t.Setenv(name, value)
	}
	c, err := config.Load("compose/crosstalk.yaml")
	if err != nil {
		t.Fatal(err)
	}
	if !slices.Contains(crosstalk.Volumes, composeVolume{"volume", "crosstalk-data", c.DataDir}) {
		t.Errorf("no volume at %s, so the secret key would go with the container", c.DataDir)
	}
	if !slices.ContainsFunc(crosstalk.Volumes, func(v composeVolume) bool {
		return strings.HasSuffix(v.Source, "deploy/compose") && v.Target+"/crosstalk.yaml" == crosstalk.Environment["CROSSTALK_CONFIG"]
	}) {
		t.Error("CROSSTALK_CONFIG does not name the mounted config, so the runbook's commands would not find it")
	}
	if len(project.Services["sim"].Ports) == 0 {
		t.Error("the simulator has no port, so nobody could switch a fault on")
	}
	scraper := project.Configs["metrics-token"].Content
	if !slices.ContainsFunc(c.Auth.Tokens, func(t config.Token) bool { return string(t.Token) == scraper && t.Role == config.Viewer }) {
		t.Error("Prometheus is not given a viewer's token")
	}
	if !c.Targets[0].Simulated {
		t.Error("the simulator's target is not marked simulated")
	}
}

func TestPrometheusConfigIsValid(t *testing.T) {
	// The token's file exists only in the container.
	out := output(t, []string{"promtool"}, "check", "config", "--syntax-only", "prometheus/prometheus.yml")
	if !strings.Contains(string(out), "SUCCESS") {
		t.Errorf("promtool said:\n%s", out)
	}
}
