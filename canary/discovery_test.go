package canary

import (
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestListingFollowsItsEndpoint(t *testing.T) {
	d := Discovery{Include: []string{"glm-*", "*/chat"}, Exclude: []string{"*EMBED*"}, Every: time.Minute, Limit: 3}
	var l Listing
	for i, step := range []struct {
		why, listed, models, problem string
		blind                        bool
	}{
		{"a first failure leaves nothing to probe", "FAIL", "", "cannot be read", true},
		{"nor do patterns that match nothing", "other", "", "no listed model matches", true},
		{"patterns choose", "glm-a glm-embed org/sub/chat other", "glm-a org/sub/chat", "", false},
		{"a failure removes nothing", "FAIL", "glm-a org/sub/chat", "cannot be read", false},
		{"nor does an empty list", "", "glm-a org/sub/chat", "is empty", false},
		{"a problem that lasts is blindness", "", "glm-a org/sub/chat", "is empty", true},
		{"a new model joins at once", "glm-a glm-b", "glm-a glm-b org/sub/chat", "", false},
		{"one that comes back starts afresh", "glm-a org/sub/chat", "glm-a glm-b org/sub/chat", "", false},
		{"twice missing is not gone", "glm-a", "glm-a glm-b org/sub/chat", "", false},
		{"three times is", "glm-a", "glm-a org/sub/chat", "", false},
		{"past the limit none is added", "glm-a glm-c glm-d glm-e", "glm-a", "the limit is 3", false},
		{"unfit names stay out", "glm-a glm-\x1b[2J ../chat", "glm-a", "(2 of them)", false},
	} {
		var failure error
		if step.listed == "FAIL" {
			failure = errors.New("HTTP 500")
		}
		l = l.After(d, strings.Fields(step.listed), failure, time.Unix(0, 0).Add(time.Duration(i+1)*d.Every))
		models := strings.Join(slices.Sorted(maps.Keys(l.Models)), " ")
		if models != step.models || l.Blind != step.blind || !strings.Contains(l.Problem, step.problem) || step.problem == "" && l.Problem != "" {
			t.Errorf("%s: models %q, blind %v, problem %q", step.why, models, l.Blind, l.Problem)
		}
	}
}

func TestEachModelGetsAValidNameOfItsOwn(t *testing.T) {
	template := Target{Name: strings.Repeat("t", LongestTemplateName)}
	valid, seen := regexp.MustCompile(`^[a-z0-9._-]{1,63}$`), map[string]string{}
	long := strings.Repeat("x", 90)
	for _, model := range []string{"glm-5.3", "GLM-5.3", "zai/glm-5.3", "zai-glm-5.3", "zai:glm-5.3", "模型", "模", long + "a", long + "b"} {
		name := template.ForModel(model).Name
		if other, taken := seen[name]; taken || !valid.MatchString(name) {
			t.Errorf("%q is named %q, as is %q", model, name, other)
		}
		seen[name] = model
	}
	if seen[template.Name+".glm-5.3"] != "glm-5.3" {
		t.Errorf("a plain model does not keep its name: %v", seen)
	}
}
