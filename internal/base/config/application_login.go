package config

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"crosstalk/canary"
)

var credentialHeader = regexp.MustCompile(`(?i)auth|key|token|secret|cookie|password|user`)

// settleLogin decides which of the values that a step keeps are credentials. Where that
// is in doubt the operator must say: a stranger who tries a credential gets in, which
// would page, and one who does not try an id misses a leak.
func settleLogin(n *node, step *canary.AppStep, app *canary.Application) {
	if slices.ContainsFunc(step.Login, func(name string) bool { return step.Keep[name] == "" }) {
		n.at("login").fail("names a value that this step does not keep; list only names from its keep")
		return
	}
	signsIn := step.Takes(canary.KeyValue) && len(headersWith([]canary.AppStep{*step}, canary.KeyValue)) == 0
	var doubtful []string
	for _, name := range slices.Sorted(maps.Keys(step.Keep)) {
		switch headers := headersWith(app.Steps(), name); {
		case slices.Contains(step.Login, name), name == canary.ConversationValue, app.ForDocument(*step):
		case n.get("login") == nil && slices.ContainsFunc(headers, credentialHeader.MatchString),
			slices.Contains(headers, "Authorization"):
			step.Login = append(step.Login, name)
		case signsIn || len(headers) > 0:
			doubtful = append(doubtful, name)
		}
	}
	if len(doubtful) > 0 && n.get("login") == nil {
		n.fail("keeps %s, which may be the tenant's credentials or ids for another tenant to try; list the credentials, as in login: [%s], or write login: []",
			strings.Join(doubtful, " and "), slices.Concat(step.Login, doubtful)[0])
	}
}

// headersWith lists the headers in which steps send a value.
func headersWith(steps []canary.AppStep, name string) (headers []string) {
	for _, step := range steps {
		for header, text := range step.Headers {
			if slices.Contains(canary.Placeholders(string(text)), name) {
				headers = append(headers, header)
			}
		}
	}
	return headers
}
