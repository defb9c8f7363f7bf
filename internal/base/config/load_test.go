package config

import (
	"encoding/json"
	"fmt"
	"net/netip"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"crosstalk/canary"
	"crosstalk/internal/base/receiver"
)

type secrets = map[string]canary.Secret

func TestMinimalFileGetsEveryDefault(t *testing.T) {
	setEnvironment(t)
	dir := must(filepath.Abs("testdata"))
	equal(t, "config", must(Load("testdata/minimal.yaml")), &Config{
		Listen:   "127.0.0.1:8080",
		DataDir:  filepath.Join(dir, "crosstalk-data"),
		Database: "postgres://user@host/db",
		Targets: []canary.Target{{
			Name: "prod", URL: "http://127.0.0.1:8000/v1", API: canary.OpenAIChat, Model: "glm-5.3", ContextTokens: 1048576,
			Tenants:  []canary.Tenant{{Name: "alpha", Key: "s3cr3t-alpha"}, {Name: "bravo", Key: "s3cr3t-bravo"}},
			Schedule: "@every 5m", DeepSchedule: "@daily", ReturnAfter: []time.Duration{5 * time.Minute, 3 * time.Hour},
			Caps: canary.Caps{Concurrency: 16}, Timeout: 15 * time.Minute, Engine: canary.EngineAuto,
		}},
		Alerts:    []Receiver{{Name: "slack", Type: receiver.Slack, URLs: []canary.Secret{"https://hooks.example.com/s3cr3t-slack"}}},
		Alerting:  Alerting{RemindEvery: 30 * time.Minute},
		Retention: Retention{Replies: 30 * day, Probes: 397 * day, Incidents: 397 * day},
		Path:      filepath.Join(dir, "minimal.yaml"),
		Files:     []string{filepath.Join(dir, "minimal.yaml"), filepath.Join(dir, "bravo.key")},
	})
}

func TestEveryTargetSettingIsRead(t *testing.T) {
	setEnvironment(t)
	const thinking = `{"enable_thinking":false}`
	equal(t, "target", parse(t, fixture("full.yaml")).Targets[0], canary.Target{
		Name: "prod", URL: "https://llm.example.com/v1", API: canary.OpenAIChat, Model: "glm-5.3", ContextTokens: 1048576,
		Query:  secrets{"route": "s3cr3t-route", "signature": "s3cr3t-bravo"},
		Labels: map[string]string{"team": "inference", "tier": "gold"},
		Tenants: []canary.Tenant{
			{Name: "alpha", Headers: secrets{"X-Gateway": "s3cr3t-own", "X-Tenant": "s3cr3t-bravo"}, Body: secrets{"chat_template_kwargs": thinking}},
			{Name: "bravo", Headers: secrets{"X-Gateway": "s3cr3t-gateway"}, Body: secrets{"chat_template_kwargs": thinking, "cache_salt": `"007"`, "priority": "7"}},
		},
		Schedule: "@every 10m", DeepSchedule: "@every 168h0m0s",
		Scenarios: map[canary.Scenario]canary.ScenarioSetting{
			canary.Cancel: {Off: true}, canary.Burst: {Schedule: "CRON_TZ=Europe/Paris 0 3 * * *"}, canary.Pressure: {},
		},
		Intrusive: true, ExcludeAbove: 262144, ReturnAfter: []time.Duration{90 * time.Second, day},
		SharedCacheAccepted: true, PrefixTiming: true, Vision: true,
		Caps:    canary.Caps{Concurrency: 4, RequestsPerMinute: 600},
		Budget:  canary.Budget{Money: 5, Currency: "$", InputPrice: 0.6, OutputPrice: 2.2},
		Timeout: 20 * time.Minute, ReplyTokens: 2000, AlertAfter: 90 * time.Minute,
		BackendHeader: "X-Served-By",
		Backends:      []canary.Backend{{Name: "worker-1", URL: "http://10.0.0.1:8000/v1"}, {Name: "worker-2", Headers: secrets{"X-Pin": "two"}}},
		Engine:        canary.SGLang, EngineURLs: []string{"http://10.0.0.1:30000"},
		Transport:  canary.Transport{Proxy: "http://user:s3cr3t@proxy.example.com:3128"},
		Simulated:  true,
		Objectives: canary.Objectives{Coverage: 0.995, Notify: time.Minute, Acknowledge: 15 * time.Minute, Resolve: 3 * day},
	})
}

func TestTargetTakesDefaultsAndItsPoolsCaps(t *testing.T) {
	setEnvironment(t)
	staging := parse(t, fixture("full.yaml")).Targets[1]
	equal(t, "tenants", staging.Tenants, []canary.Tenant{
		{Name: "alpha", Key: "s3cr3t-alpha", Account: "shared"}, {Name: "bravo", Key: "s3cr3t-bravo", Account: "shared"},
	})
	equal(t, "labels", staging.Labels, map[string]string{"team": "inference", "tier": "standard"})
	equal(t, "caps", staging.Caps, canary.Caps{Pool: "gpu-a", Concurrency: 8, TokensPerMinute: 2_000_000})
	equal(t, "budget, with the default price set to null", staging.Budget, canary.Budget{Tokens: 5_000_000})
	equal(t, "engine", staging.Engine, canary.EngineOff)
}

func TestEveryServiceSettingIsRead(t *testing.T) {
	setEnvironment(t)
	c := parse(t, fixture("full.yaml"))
	c.Targets, c.Path, c.Files = nil, "", nil
	equal(t, "config", c, &Config{
		Listen: "0.0.0.0:9000", ExternalURL: "https://ops.example.com/crosstalk", DataDir: "/var/lib/crosstalk",
		Database: "postgres://crosstalk:s3cr3t-alpha@db-1:5432,db-2:5432/crosstalk", SecretKey: "s3cr3t-of-sixteen-characters",
		Alerts: []Receiver{
			{Name: "slack", Type: receiver.Slack, URLs: []canary.Secret{"https://hooks.example.com/s3cr3t-slack"}},
			{Name: "slack-2", Type: receiver.Slack, URLs: []canary.Secret{"https://slack.com/api/"}, Token: "xoxb-s3cr3t", Channel: "#oncall",
				Severities: []canary.Severity{canary.Warning}},
			{Name: "pager", Type: receiver.PagerDuty, URLs: []canary.Secret{"https://events.pagerduty.com/v2/enqueue"}, Token: "s3cr3t-bravo",
				Severities: []canary.Severity{canary.Critical}, Labels: map[string]string{"tier": "gold"}},
			{Name: "alertmanager", Type: receiver.Alertmanager, URLs: []canary.Secret{"http://am-1:9093", "http://am-2:9093"}, Token: "s3cr3t-am"},
			{Name: "webhook", Type: receiver.Webhook, URLs: []canary.Secret{"https://hooks.example.com/s3cr3t"}, Token: "whsec_s3cr3tAAAAAAAAAAAAAAAAAAAAAAAAAA"},
		},
		Alerting: Alerting{
			Severity:    map[canary.Kind]canary.Severity{canary.SharedCache: canary.Critical},
			RemindEvery: time.Hour, HeartbeatURL: "https://ping.example.com/s3cr3t",
		},
		Auth: Auth{
			Tokens: []Token{{"prometheus", "s3cr3t-alpha-metrics", Viewer}, {"security", "s3cr3t-investigator", Investigator}},
			Proxy: &Proxy{
				Trusted:    []netip.Prefix{netip.MustParsePrefix("10.0.0.5/32"), netip.MustParsePrefix("10.1.0.0/16")},
				UserHeader: "X-Forwarded-Email", GroupsHeader: "X-Forwarded-Groups", DefaultRole: Viewer,
				Users: map[string]Role{"ciso@example.com": Investigator}, Groups: map[string]Role{"sre": Operator},
			},
		},
		Evidence: Evidence{
			Checkpoints: &Checkpoints{Schedule: "@hourly", URL: "https://witness.example.com/s3cr3t", Dir: "/mnt/checkpoints"},
			Reports:     []Report{{Name: "monthly", Schedule: "0 6 1 * *", Targets: []string{"prod"}, Dir: "/mnt/packs"}},
		},
		Retention: Retention{Replies: 7 * day, Probes: 397 * day, Incidents: 2555 * day},
	})
}

func TestPrintedConfigHoldsNoSecret(t *testing.T) {
	setEnvironment(t)
	c := parse(t, fixture("full.yaml"))
	if printed := fmt.Sprintf("%s %+v %#v", must(json.Marshal(c)), c, c); strings.Contains(printed, secretWord) {
		t.Errorf("a secret shows in %s", printed)
	}
}

func TestThousandTargetsShareDefaults(t *testing.T) {
	var text strings.Builder
	text.WriteString("defaults: {url: 'http://127.0.0.1:8000/v1', tenants: [{name: a, key: a}, {name: b, key: b}]}\ntargets:\n")
	for i := range 1000 {
		fmt.Fprintf(&text, "  - {name: t%d, model: m%d}\n", i, i)
	}
	last := parse(t, text.String()).Targets[999]
	equal(t, "last target", []string{last.Name, last.Model, last.Tenants[1].Name}, []string{"t999", "m999", "b"})
}

func TestDoubtfulSettingsAreWarnedOf(t *testing.T) {
	c := parse(t, oneTarget("context_tokens: 128k")+"alerts: [{type: alertmanager, url: 'http://am:9093', labels: {tier: gold}}]")
	equal(t, "warnings", (&Error{c.Warnings}).Error(), strings.Join([]string{
		"testdata/test.yaml:6: targets[prod].context_tokens: is read as 128,000; if the window is 131,072, write that, or probes between the two will count as accepted past the limit",
		"testdata/test.yaml:7: alerts[0].labels: match no target, so this receiver gets no incident; check them against the targets' labels",
	}, "\n"))
	for _, plain := range []string{"200k", "128Ki", "128000"} {
		equal(t, "warnings for "+plain, parse(t, oneTarget("context_tokens: "+plain)).Warnings, nil)
	}
}
