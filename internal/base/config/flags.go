package config

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"crosstalk/internal/base/receiver"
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
	root := f.root()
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
	return root.source.read(root)
}

// FromFlagsOffline is FromFlags for commands that send no probe. The result has
// no target, and the target's flags are not read.
func FromFlagsOffline(f Flags) (*Config, error) {
	root := f.root()
	root.source.targetless = true
	return root.source.read(root)
}

// root returns all that the flags say, but for the target.
func (f Flags) root() *node {
	root := &node{source: newSource("", "."), shape: mapping}
	root.flag("listen", "listen", f.Listen)
	root.flag("data_dir", "data-dir", f.DataDir)
	root.flag("database", "database", f.Database)
	if f.SlackWebhookURL != "" {
		slack := root.add("alerts", mapping)
		slack.flag("type", "", string(receiver.Slack))
		slack.flag("webhook_url", "slack-webhook-url", f.SlackWebhookURL)
	}
	return root
}

// flagVariables stand for the flags, where there is no file.
var flagVariables = strings.Fields(`CROSSTALK_URL CROSSTALK_MODEL CROSSTALK_KEYS CROSSTALK_API CROSSTALK_CONTEXT_TOKENS
	CROSSTALK_BUDGET CROSSTALK_PRICE CROSSTALK_DATA_DIR CROSSTALK_DATABASE CROSSTALK_LISTEN CROSSTALK_SCHEDULE
	CROSSTALK_DEEP_SCHEDULE CROSSTALK_SLACK_WEBHOOK_URL`)

// warnOfIdleVariables names the flags' variables that are set and that the file
// does not use, since one may be a budget or a database that is relied on.
func (s *source) warnOfIdleVariables() {
	idle := slices.DeleteFunc(slices.Clone(flagVariables), func(name string) bool {
		return os.Getenv(name) == "" || slices.ContainsFunc(s.lines, func(line string) bool { return strings.Contains(line, "${"+name) })
	})
	if len(idle) > 0 {
		(&node{source: s}).warn("ignores %s; beside a file, a variable counts only where the file names it, as in ${%s}", strings.Join(idle, ", "), idle[0])
	}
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
