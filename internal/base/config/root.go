package config

import (
	"os"
	"slices"
	"strings"
)

// secretKeyVariable holds the secret key when the file does not.
const secretKeyVariable = "CROSSTALK_SECRET_KEY"

// configDraft is a Config and the settings that are folded into it once read.
type configDraft struct {
	Config
	pools map[string]pool
	limit limit
}

var defaultConfig = configDraft{Config: Config{
	Listen:    "127.0.0.1:8080",
	Alerting:  defaultAlerting,
	Retention: defaultRetention,
}}

var (
	configForm     = section(defaultConfig, configFields, finishConfig)
	targetlessForm = section(defaultConfig, func(c *configDraft) []field {
		return slices.DeleteFunc(configFields(c), func(f field) bool { return f.name == "targets" })
	}, finishConfig)
)

var secretKeyForm = checked(lineSecretForm, checkUnguessable)

const targetsRemedy = "list at least one, with a name, url, model and two tenants"

func configFields(c *configDraft) []field {
	return []field{
		bind("listen", &c.Listen, listenForm, "Where the UI, API and metrics are served. Beyond loopback it needs auth. Default: 127.0.0.1:8080."),
		bind("external_url", &c.ExternalURL, baseURLForm, "Where people reach the UI. Alerts link to it, and its path is the sub-path served under."),
		bind("data_dir", &c.DataDir, folderForm, "Holds the embedded database and the generated secret key. Default: ./crosstalk-data, beside this file."),
		bind("database", &c.Database, databaseForm, "A Postgres URL. Default: the embedded database.").storageSecret(),
		bind("secret_key", &c.SecretKey, secretKeyForm, "Wraps the stored keys. At least 16 characters. Default: "+secretKeyVariable+", or else one generated in data_dir.").storageSecret(),
		defaultsField,
		bind("pools", &c.pools, poolsForm, "Caps and budgets that several targets share, by name."),
		bind("budget", &c.limit, limitForm, "The most that all targets spend together per UTC day, as in 500M or $100."),
		bind("targets", &c.Targets, targetsForm, "The models to probe.").required(targetsRemedy),
		bind("alerts", &c.Alerts, receiversForm, "Where alerts go."),
		bind("alerting", &c.Alerting, alertingForm, "What applies to all receivers."),
		bind("auth", &c.Auth, authForm, "Who may use the UI and the API."),
		bind("evidence", &c.Evidence, evidenceForm, "Scheduled checkpoints and packs."),
		bind("retention", &c.Retention, retentionsForm, "How long records are kept."),
	}
}

// isAside reports whether a top-level key is the operator's own: a home for
// anchors, or the pointer to the schema that editors look for in JSON.
func isAside(n *node) bool { return strings.HasPrefix(n.key, "x-") || n.key == "$schema" }

func finishConfig(root *node, c *configDraft) {
	if targets := root.get("targets"); targets != nil && len(c.Targets) == 0 {
		targets.fail("is empty; %s", targetsRemedy)
	}
	if c.DataDir == "" {
		c.DataDir = root.source.resolve("crosstalk-data")
	}
	finishSecretKey(root, c)
	finishPools(root, c)
	finishSharedBudgets(root, c)
	finishReceivers(root, c)
	finishGrouping(root, c)
	checkExposure(root, c)
	checkReportTargets(root, c)
	finishTemplates(root, c)
}

func finishSecretKey(root *node, c *configDraft) {
	text := os.Getenv(secretKeyVariable)
	if text == "" {
		return
	}
	key := secretKeyForm.read(&node{source: root.source, label: secretKeyVariable, shape: scalar, text: text})
	if given := root.get("secret_key"); given == nil {
		c.SecretKey = key
	} else if given.usable() && c.SecretKey != key {
		given.fail("differs from %s; remove the one that this database was not set up with", secretKeyVariable)
	}
}
