package alert

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

const (
	rulesFile     = "../deploy/prometheus/rules.yml"
	dashboardFile = "../deploy/grafana/crosstalk.json"
)

func promtool(t *testing.T, args ...string) {
	t.Helper()
	if out, err := exec.CommandContext(t.Context(), program(t, "promtool"), args...).CombinedOutput(); err != nil {
		t.Errorf("promtool: %v\n%s", err, out)
	}
}

func readText(t *testing.T, paths ...string) (text string) {
	for _, path := range paths {
		data, err := os.ReadFile(path)
		must(t, err)
		text += string(data)
	}
	return text
}

func TestPrometheusRulesPassTheirTests(t *testing.T) {
	t.Parallel()
	promtool(t, "test", "rules", "../deploy/prometheus/rules_test.yml")
}

func TestDashboardQueriesParse(t *testing.T) {
	t.Parallel()
	dashboard := decode[struct {
		Panels []struct{ Targets []struct{ Expr string } }
	}](t, readText(t, dashboardFile))
	var rules []map[string]string
	for _, panel := range dashboard.Panels {
		for _, query := range panel.Targets {
			rules = append(rules, map[string]string{"record": "panel", "expr": strings.ReplaceAll(query.Expr, "$window", "15m")})
		}
	}
	if len(rules) == 0 {
		t.Fatal("the dashboard has no queries")
	}
	data, err := json.Marshal(map[string]any{"groups": []any{map[string]any{"name": "dashboard", "rules": rules}}})
	must(t, err)
	file := filepath.Join(t.TempDir(), "rules.yml")
	must(t, os.WriteFile(file, data, 0o600))
	promtool(t, "check", "rules", "--lint=none", file)
}

func TestRulesAndDashboardUseOnlyExportedMetrics(t *testing.T) {
	sources, err := filepath.Glob("../web/metrics*.go")
	must(t, err)
	exported := readText(t, sources...)
	for _, name := range regexp.MustCompile(`crosstalk_\w+`).FindAllString(readText(t, rulesFile, dashboardFile), -1) {
		if !strings.Contains(exported, `"`+strings.TrimSuffix(name, "_bucket")+`"`) {
			t.Errorf("nothing exports %s", name)
		}
	}
}
