package config

import (
	"errors"
	"slices"
	"strings"
	"time"

	"crosstalk/canary"
	"crosstalk/canary/endpoint"
)

const (
	mostDiscovered = 1000
	mostPatterns   = 200
)

var defaultDiscovery = canary.Discovery{Every: time.Minute, Limit: 100}

var discoverForm = either(single(switchForm.schema, parseDiscover), pointer(section(defaultDiscovery, discoverFields, nil)))

func parseDiscover(text string) (*canary.Discovery, error) {
	on, err := parseSwitch(text)
	if err != nil {
		return nil, errors.New(`is neither a switch nor a mapping; write true for every model, or patterns as in {include: ["glm-*"]}`)
	} else if !on {
		return nil, nil
	}
	return new(defaultDiscovery), nil
}

var patternsForm = checked(listOf(single(textForm.schema, parsePattern)), func(n *node, patterns []string) {
	if len(patterns) > mostPatterns {
		n.fail("has over %d patterns; use * to cover several models with one", mostPatterns)
	}
})

func parsePattern(text string) (string, error) {
	if _, err := parseText(text); err != nil {
		return "", err
	}
	if _, err := canary.MatchModel(text, ""); err != nil {
		return "", errors.New(`has a [ or a \ that is not closed; write \[ for the bracket itself`)
	}
	if strings.ContainsAny(text, "|,;") || strings.HasPrefix(text, "^") || strings.HasPrefix(text, ".*") || strings.HasSuffix(text, "$") {
		return "", errors.New(`is not one pattern; * stands for any text and ? for one character, and several make a list, as in ["glm-*", "*-chat"]`)
	}
	return text, nil
}

func discoverFields(d *canary.Discovery) []field {
	every := checked(durationForm, func(n *node, every time.Duration) {
		if every < time.Second {
			n.fail("is under a second; write one such as 1m")
		}
	})
	return []field{
		bind("include", &d.Include, patternsForm, "Patterns of the models to probe, with * for any text. Default: all."),
		bind("exclude", &d.Exclude, patternsForm, "Patterns of the models to leave out, even if included."),
		bind("every", &d.Every, every, "How often the endpoint's model list is read. Default: 1m."),
		bind("limit", &d.Limit, count(1, mostDiscovered), "The most models. If more match, none is added. Default: 100."),
	}
}

// finishDiscover settles whether a target has a model or is a template. Of the two
// fields, its own wins over one from defaults.
func finishDiscover(n *node, t *targetDraft) {
	inherited := func(key string) bool { return n.get(key).parent.key == "defaults" }
	switch {
	case t.Discover == nil:
		return
	case n.get("model") == nil:
	case inherited("model") == inherited("discover"):
		n.at("discover").fail("cannot go with model; keep model for one model, or discover for all that the endpoint lists")
	case inherited("discover"):
		t.Discover = nil
		return
	}
	t.Model = ""
	if !endpoint.ListsModels(t.API) && n.get("api").usable() {
		n.at("discover").fail("needs a list of models, which the %s API does not give; write a target for each model", t.API)
	}
	if len(t.Name) > canary.LongestTemplateName {
		n.at("name").fail("is over %d characters, which leaves no room for the models' names after it; shorten it", canary.LongestTemplateName)
	}
}

// finishTemplates moves the templates out of the targets. Checks that go by a
// target's place in the file must come before it.
func finishTemplates(root *node, c *configDraft) {
	for i, t := range c.Targets {
		if t.Discover == nil {
			continue
		}
		// A target may keep the name, and so the history, that the template gave its model.
		clashes := func(other canary.Target) bool {
			its := t.ForModel(other.Model)
			return under(other.Name, t) && (its.Name != other.Name || !its.SameEndpoint(other))
		}
		if slices.ContainsFunc(c.Targets, clashes) {
			root.get("targets").items()[i].at("name").fail("could give a model the name of another target; let no other name start with this one and a dot")
		}
		c.Templates = append(c.Templates, t)
	}
	c.Targets = slices.DeleteFunc(c.Targets, func(t canary.Target) bool { return t.Discover != nil })
}

// under reports whether name is one that a template may give to a target.
func under(name string, template canary.Target) bool {
	return template.Discover != nil && strings.HasPrefix(strings.ToLower(name), strings.ToLower(template.Name)+".")
}
