package config

import (
	"strings"
	"testing"
)

func TestFlagsGiveWhatTheSameFileGives(t *testing.T) {
	setEnvironment(t)
	got := must(FromFlags(Flags{
		URL: "http://127.0.0.1:8000/v1/", Model: "@cf/zai-org/glm-5.3", API: "openai-responses", Keys: []string{"a", "${b}", ""},
		ContextTokens: "4,096", Listen: "localhost:0", DataDir: "data", Database: "postgres://db/crosstalk",
		SlackWebhookURL: "https://hooks.example.com/x", Schedule: "1m", DeepSchedule: "@hourly", Budget: "$5", Price: "0.60/2.20",
	}))
	want := must(Parse("crosstalk.yaml", []byte(`
listen: localhost:0
data_dir: data
database: postgres://db/crosstalk
targets:
  - name: cf-zai-org-glm-5.3
    url: http://127.0.0.1:8000/v1
    model: "@cf/zai-org/glm-5.3"
    api: openai-responses
    context_tokens: 4096
    schedule: "@every 1m"
    deep_schedule: "@hourly"
    budget: $5
    price: {input: 0.60, output: 2.20}
    tenants: [{name: alpha, key: a}, {name: bravo, key: "$${b}"}, {name: charlie}]
alerts: [{type: slack, webhook_url: "https://hooks.example.com/x"}]
`)))
	equal(t, "config", got, want)
}

func TestFlagErrorsNameTheFlagAndItsVariable(t *testing.T) {
	setEnvironment(t)
	var messages []string
	for _, flags := range []Flags{
		{},
		{URL: "https://u:s3cr3t@h/v1", Model: "m", API: "openai", Keys: []string{"s3cr3t", "s3cr3t"}, ContextTokens: "100"},
		{URL: "http://h/v1", Model: "m", Keys: []string{"a", "s3cr3t b"}, Budget: "$5", Schedule: "often"},
		{URL: "http://h/v1", Model: "m", Keys: []string{"a", "b"}, Listen: ":8080", Database: "s3cr3t", SlackWebhookURL: "s3cr3t"},
	} {
		_, err := FromFlags(flags)
		if err == nil || strings.Contains(err.Error(), secretWord) {
			t.Fatalf("error = %v, want one without a secret", err)
		}
		messages = append(messages, err.Error()+"\n")
	}
	golden(t, "testdata/flags.txt", strings.Join(messages, "\n"))
}

func TestOfflineFlagsNeedNoTarget(t *testing.T) {
	setEnvironment(t)
	t.Setenv(secretKeyVariable, "a-s3cr3t-key-of-some-length")
	flags := Flags{
		URL: "http://h/v1", Model: "m", Keys: []string{"a", "b"},
		DataDir: "data", Database: "postgres://db/crosstalk", SlackWebhookURL: "https://hooks.example.com/x",
	}
	want := must(FromFlags(flags))
	want.Targets, flags.URL, flags.Model, flags.Keys = nil, "", "", nil
	equal(t, "config", must(FromFlagsOffline(flags)), want)

	_, err := FromFlagsOffline(Flags{Database: "db"})
	wantError(t, err, "--database (CROSSTALK_DATABASE): is not a Postgres URL")
}

func TestFileWarnsOfTheFlagsVariablesThatItIgnores(t *testing.T) {
	setEnvironment(t)
	t.Setenv("CROSSTALK_DATABASE", "postgres://u:s3cr3t@db/crosstalk")
	t.Setenv("CROSSTALK_BUDGET", "5M")
	equal(t, "warnings", parse(t, oneTarget("budget: ${CROSSTALK_BUDGET}")).Warnings, []Problem{{
		File:    "testdata/test.yaml",
		Message: "ignores CROSSTALK_DATABASE; beside a file, a variable counts only where the file names it, as in ${CROSSTALK_DATABASE}",
	}})
}
