package config

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
)

// Flags describe one target without a file. Empty fields take the defaults.
// Values are literal: ${VAR} is not expanded in them.
type Flags struct {
	URL, Model, API, ContextTokens string
	// Keys holds one key per tenant.
	Keys []string

	Listen, DataDir, Database, SlackWebhookURL string
	Schedule, DeepSchedule                     string
	// Budget is tokens or money per day. Money needs Price: what a million tokens
	// cost, as in "0.60", or "0.60/2.20" for input and output.
	Budget, Price string
}

// FromFlags builds the configuration that a file with the same values would
// give. The target is named after the model, and the tenants alpha, bravo and so
// on. Every error is an *Error, whose problems name a flag and its variable.
func FromFlags(f Flags) (*Config, error) {
	s := newSource("", ".")
	root := &node{source: s, shape: mapping}
	root.flag("listen", "listen", f.Listen)
	root.flag("data_dir", "data-dir", f.DataDir)
	root.flag("database", "database", f.Database)

	target := root.add("targets", mapping)
	target.flag("name", "model", nameAfter(f.Model))
	target.requiredFlag("url", f.URL, "give the API's address, such as http://127.0.0.1:8000/v1, or use --config")
	target.requiredFlag("model", f.Model, "give the model's name, as the endpoint knows it")
	target.flag("api", "api", f.API)
	target.flag("context_tokens", "context-tokens", f.ContextTokens)
	target.flag("schedule", "schedule", f.Schedule)
	target.flag("deep_schedule", "deep-schedule", f.DeepSchedule)
	target.flag("budget", "budget", f.Budget)
	target.flag("price", "price", f.Price)

	tenants := target.add("tenants", list)
	tenants.label = keysLabel
	for i, key := range f.Keys {
		tenant := tenants.add("", mapping)
		tenant.label = keysLabel
		tenant.flag("name", "", tenantName(i))
		given := tenant.add("key", scalar)
		given.text, given.label = key, keysLabel
	}
	if f.SlackWebhookURL != "" {
		slack := root.add("alerts", mapping)
		slack.flag("type", "", string(Slack))
		slack.flag("webhook_url", "slack-webhook-url", f.SlackWebhookURL)
	}
	return s.read(root)
}

const keysLabel = "--key (CROSSTALK_KEYS)"

func (n *node) add(key string, shape shape) *node {
	c := &node{source: n.source, parent: n, key: key, shape: shape}
	n.children = append(n.children, c)
	return c
}

// flag sets a field, unless text is empty.
func (n *node) flag(key, flag, text string) {
	c := n.add(key, null)
	c.label = fmt.Sprintf("--%s (CROSSTALK_%s)", flag, strings.ToUpper(strings.ReplaceAll(flag, "-", "_")))
	if text != "" {
		c.shape, c.text = scalar, text
	}
}

func (n *node) requiredFlag(key, text, remedy string) {
	n.flag(key, key, text)
	if text == "" {
		n.entry(key).fail("is missing; %s", remedy)
	}
}

var unsafeInName = regexp.MustCompile(`[^A-Za-z0-9._]+`)

// nameAfter turns a model such as @cf/zai-org/glm-5.3 into a target's name.
func nameAfter(model string) string {
	name := unsafeInName.ReplaceAllString(model, "-")
	return cmp.Or(strings.Trim(name[max(0, len(name)-63):], "._-"), "target")
}

var tenantNames = strings.Fields(`alpha bravo charlie delta echo foxtrot golf hotel india juliett kilo lima mike
	november oscar papa quebec romeo sierra tango uniform victor whiskey xray yankee zulu`)

func tenantName(i int) string {
	if i < len(tenantNames) {
		return tenantNames[i]
	}
	return fmt.Sprintf("tenant-%d", i+1)
}
