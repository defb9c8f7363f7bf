package guides

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"

	"crosstalk/internal/sim"
	"crosstalk/internal/testkit/testpg"
)

const (
	chart         = "../../deploy/helm/crosstalk"
	clusterConfig = "../../deploy/kubernetes/crosstalk.yaml"
)

// helm runs with the values that docs/deploy.md gives, and then more.
func helm(t *testing.T, command string, more ...string) (string, error) {
	t.Helper()
	if _, err := exec.LookPath("helm"); err != nil {
		t.Skip(err)
	}
	args := append(strings.Fields(command), "--set-file", "config="+clusterConfig, "--set", "image.repository=registry.example.com/crosstalk,image.tag=v1")
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), "helm", append(args, more...)...)
	cmd.Env, cmd.Stderr = []string{"HOME=" + t.TempDir()}, &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("helm %s: %w\n%s%s", command, err, out, &stderr)
	}
	return string(out), nil
}

// render returns the chart's objects by their kind.
func render(t *testing.T, values ...string) map[string]any {
	t.Helper()
	out, err := helm(t, "template crosstalk "+chart, values...)
	must(t, err)
	objects := map[string]any{}
	for decoder := yaml.NewDecoder(strings.NewReader(out)); ; {
		var object any
		err := decoder.Decode(&object)
		if errors.Is(err, io.EOF) {
			return objects
		}
		must(t, err)
		objects[fmt.Sprint(at(object, "kind"))] = object
	}
}

// at follows keys and indexes into a YAML value. It gives nil where there is none.
func at(v any, path ...any) any {
	for _, step := range path {
		if list, ok := v.([]any); ok {
			v = list[step.(int)]
		} else {
			mapping, _ := v.(map[string]any)
			v = mapping[fmt.Sprint(step)]
		}
	}
	return v
}

func TestChartPassesLint(t *testing.T) {
	t.Parallel()
	out, err := helm(t, "lint --strict "+chart)
	must(t, err)
	must(t, holds(out, "0 chart(s) failed"))
}

func TestChartFollowsItsValuesAndTheShippedRules(t *testing.T) {
	t.Parallel()
	objects := render(t, "--set-json", `prometheusRule={"groups":["crosstalk-health","crosstalk-incidents"],"labels":{"release":"monitoring"}}`,
		"--set-json", `secrets=[{"name":"keys"},{"name":"db","items":[{"key":"uri","path":"database-url"}]}]`,
		"--set-json", `env=[{"name":"REGION","value":"eu"}]`, "--set", "nodeSelector.pool=tools,podMonitor.enabled=false")
	var shipped any
	must(t, yaml.Unmarshal([]byte(read(t, "../../deploy/prometheus/rules.yml")), &shipped))
	pod := at(objects, "Deployment", "spec", "template", "spec")
	for what, pair := range map[string][2]any{
		"rules":         {at(objects, "PrometheusRule", "spec"), shipped},
		"rules' label":  {at(objects, "PrometheusRule", "metadata", "labels", "release"), "monitoring"},
		"second Secret": {at(pod, "volumes", 1, "projected", "sources", 1, "secret", "items", 0, "path"), "database-url"},
		"variable":      {at(pod, "containers", 0, "env", 1, "value"), "eu"},
		"node selector": {at(pod, "nodeSelector", "pool"), "tools"},
		"PodMonitor":    {objects["PodMonitor"], nil},
		"own Secret":    {objects["Secret"], nil},
	} {
		if !reflect.DeepEqual(pair[0], pair[1]) {
			t.Errorf("%s = %v, want %v", what, pair[0], pair[1])
		}
	}
}

func TestChartRefusesWhatCouldNotWorkInAPod(t *testing.T) {
	t.Parallel()
	without := func(field string) []string {
		path := filepath.Join(t.TempDir(), "crosstalk.yaml")
		must(t, os.WriteFile(path, []byte(strings.Replace(read(t, clusterConfig), "\n"+field, "\nx"+field, 1)), 0o600))
		return []string{"--set-file", "config=" + path}
	}
	for want, values := range map[string][]string{
		"set listen":          without("listen"),
		"add auth.tokens":     without("auth"),
		"set data_dir":        without("data_dir"),
		"set database_file":   without("database_file"),
		"set secret_key_file": without("secret_key_file"),
		"crosstalk-health":    {"--set", "prometheusRule.groups={health}"},
		"replicaCount":        {"--set", "replicaCount=3"},
	} {
		_, err := helm(t, "template crosstalk "+chart, values...)
		must(t, holds(fmt.Sprint(err), want))
	}
}

// The pod's folders, its port and the outside addresses become local ones.
func TestRenderedConfigIsServedAndScraped(t *testing.T) {
	t.Parallel()
	objects := render(t)
	container := at(objects, "Deployment", "spec", "template", "spec", "containers", 0)
	scrape := at(objects, "PodMonitor", "spec", "podMetricsEndpoints", 0)
	if pods := at(objects, "Deployment", "spec", "template", "metadata", "labels"); !reflect.DeepEqual(pods, at(objects, "PodMonitor", "spec", "selector", "matchLabels")) ||
		at(scrape, "port") != at(container, "ports", 0, "name") {
		t.Fatalf("the PodMonitor misses the pods: %v", objects["PodMonitor"])
	}

	engine, err := sim.New(sim.Config{Model: "glm-5.3", Window: 4096, PrefillRate: sim.Instant, DecodeRate: sim.Instant})
	must(t, err)
	endpoint := httptest.NewServer(engine)
	t.Cleanup(endpoint.Close)
	term, address := newTerminal(t), freeAddress(t)
	local := []string{fmt.Sprint("0.0.0.0:", at(container, "ports", 0, "containerPort")), address, "https://llm.example.com", endpoint.URL}
	for _, mount := range at(container, "volumeMounts").([]any) {
		path := at(mount, "mountPath").(string)
		must(t, os.MkdirAll(term.dir+path, 0o700))
		local = append(local, path, term.dir+path)
	}
	localise := strings.NewReplacer(local...).Replace
	config := localise(at(objects, "ConfigMap", "data", "crosstalk.yaml").(string))
	must(t, errors.Join(holds(config, address), holds(config, endpoint.URL)))
	secret := map[string]string{"database-url": testpg.URL(t), "slack-webhook-url": endpoint.URL + "/slack"}
	for _, entry := range []string{"alpha-key", "bravo-key", "metrics-token", "oncall-token", "secret-key"} {
		secret[entry] = fmt.Sprintf("%064x", entry)
	}
	for entry, value := range secret {
		must(t, os.WriteFile(localise("/secrets/"+entry), []byte(value), 0o440))
	}
	must(t, os.WriteFile(localise("/etc/crosstalk/crosstalk.yaml"), []byte(config), 0o440))
	term.env = append(term.env, fmt.Sprint(at(container, "env", 0, "name"), "=", localise(at(container, "env", 0, "value").(string))))
	log := term.start(fmt.Sprint("crosstalk ", at(container, "args", 0)))

	get := func(path any, token, want string) {
		t.Helper()
		eventually(t, func() error {
			req, err := http.NewRequestWithContext(t.Context(), http.MethodGet, fmt.Sprint("http://", address, path), nil)
			must(t, err)
			if req.Host = "10.1.2.3:8080"; token != "" { // A pod is asked by its own address.
				req.Header.Set("Authorization", "Bearer "+token)
			}
			resp, err := http.DefaultClient.Do(req)
			if err != nil {
				return fmt.Errorf("%w\n%s", err, log)
			}
			defer resp.Body.Close()
			body, _ := io.ReadAll(resp.Body)
			return holds(resp.Status+string(body), want)
		})
	}
	for _, probe := range []string{"startupProbe", "livenessProbe", "readinessProbe"} {
		get(at(container, probe, "httpGet", "path"), "", "200 OK")
	}
	token := secret[at(scrape, "authorization", "credentials", "key").(string)]
	get(at(scrape, "path"), token, `crosstalk_target_verdict{target="prod",verdict="pass"} 1`)
}
