package config

import (
	"bytes"
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"crosstalk/canary/endpoint"
	"crosstalk/internal/base/receiver"
)

const schemaPath = "../../../docs/config.schema.json"

// wholeSchema is the published schema, as the reader's own forms give it.
func wholeSchema() schema {
	return configForm.schema.
		with("$schema", "http://json-schema.org/draft-07/schema#").
		with("title", "Crosstalk configuration").
		with("patternProperties", schema{`^(x-|\$schema$)`: true}).
		with("definitions", schema{"target": targetForm.schema})
}

func TestPublishedSchemaIsTheReaders(t *testing.T) {
	golden(t, schemaPath, string(must(json.MarshalIndent(wholeSchema(), "", "  ")))+"\n")
}

func validateAgainstSchema(t *testing.T, text string) error {
	t.Helper()
	return must(jsonschema.NewCompiler().Compile(schemaPath)).Validate(must(jsonschema.UnmarshalJSON(bytes.NewReader(asJSON(t, text)))))
}

func TestSchemaAcceptsValidFiles(t *testing.T) {
	for _, name := range []string{"minimal.yaml", "full.yaml"} {
		if err := validateAgainstSchema(t, fixture(name)); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestSchemaAndReaderRefuseTheSameSlips(t *testing.T) {
	for _, text := range []string{
		"listen: 127.0.0.1:8080",
		oneTarget("modle: m"),
		oneTarget("api: openai"),
		oneTarget("context_tokens: 511"),
		oneTarget("timeout: 30"),
		oneTarget("scenarios: {cancle: false}"),
		oneTarget() + "defaults: {modle: m}",
		oneTarget() + "alerts: [{type: pagerduty, routing_key: k, channel: oncall}]",
	} {
		if _, err := Parse("test.yaml", []byte(text)); err == nil {
			t.Errorf("the reader accepts:\n%s", text)
		}
		if validateAgainstSchema(t, text) == nil {
			t.Errorf("the schema accepts:\n%s", text)
		}
	}
}

func TestReferenceNamesEveryField(t *testing.T) {
	reference := string(must(os.ReadFile("../../../docs/configuration.md"))) + string(must(os.ReadFile("../../../docs/credentials.md")))
	for _, name := range credentialTypes() {
		if !strings.Contains(reference, "\n## `"+name+"`") {
			t.Errorf("credentials.md has no section on %s", name)
		}
	}
	for _, api := range endpoint.APIs() {
		if !strings.Contains(reference, "`"+string(api)+"`") {
			t.Errorf("configuration.md does not name the api %s", api)
		}
	}
	alerting := string(must(os.ReadFile("../../../docs/alerting.md")))
	for _, r := range receiver.Types() {
		_, row, _ := strings.Cut(reference, "\n| `"+string(r.Name)+"` |")
		row, _, _ = strings.Cut(row, "\n")
		for _, f := range r.Fields {
			if !strings.Contains(row, "`"+f.Name+"`") || !strings.Contains(row, f.Default) {
				t.Errorf("configuration.md lacks %s, or its default, in the row of %s", f.Name, r.Name)
			}
		}
		if !strings.Contains(strings.ToLower(alerting), "\n### "+string(r.Name)+"\n") {
			t.Errorf("alerting.md has no section on %s", r.Name)
		}
	}
	// In the schema's text, a field is an object with a description of its own.
	var walk func(any)
	walk = func(value any) {
		switch value := value.(type) {
		case []any:
			for _, item := range value {
				walk(item)
			}
		case map[string]any:
			for name, child := range value {
				field, _ := child.(map[string]any)
				if field["description"] != nil && !strings.HasSuffix(name, fileSuffix) && !strings.Contains(reference, name+"`") {
					t.Errorf("configuration.md does not name %s", name)
				}
				walk(child)
			}
		}
	}
	walk(must(jsonschema.UnmarshalJSON(bytes.NewReader(must(json.Marshal(wholeSchema()))))))
}
