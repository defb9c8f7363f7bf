package config

import (
	"errors"
	"slices"
	"strings"

	"crosstalk/canary"
)

var tiesForm = listOf(single(typed("string"), parseTie))

// groupByForm keeps an empty list apart from none, which means the default.
var groupByForm = form[[]string]{tiesForm.schema, func(n *node) []string { return append([]string{}, tiesForm.read(n)...) }}

func parseTie(text string) (string, error) {
	if name, ok := strings.CutPrefix(text, canary.ByLabel); ok {
		name, err := parseLabelName(strings.TrimSpace(name))
		return canary.ByLabel + name, err
	}
	if text != canary.ByEndpoint && text != canary.ByPool {
		return "", errors.New("is not endpoint, pool or a label; write a label as in label:cluster")
	}
	return text, nil
}

// finishGrouping points out labels that can group nothing.
func finishGrouping(root *node, c *configDraft) {
	for _, tie := range c.Alerting.GroupBy {
		name, isLabel := strings.CutPrefix(tie, canary.ByLabel)
		if isLabel && !slices.ContainsFunc(c.Targets, func(t canary.Target) bool { return t.Labels[name] != "" }) {
			root.get("alerting").at("group_by").warn("names the label %s, which no target has; check it against the targets' labels", name)
		}
	}
}
