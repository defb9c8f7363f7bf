package config

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"crosstalk/canary"
)

const withCredentials = `targets:
  - name: prod
    url: https://bedrock-runtime.eu-west-1.amazonaws.com/openai/v1
    model: m
    tenants:
      - name: alpha
        credentials: {type: OAuth2, token_url: "https://login.example.com/o/token/", client_id: 007, client_secret_file: alpha.secret, scopes: [a, b]}
      - {name: bravo, credentials: {type: command, command: "vault  read ${ALPHA_KEY}", lifetime: 1h}}
      - {name: charlie, credentials: {type: aws, profile: shared, role_arn: "arn:aws:iam::1:role/charlie"}}
      - {name: delta, credentials: {type: aws, profile: shared, role_arn: "arn:aws:iam::1:role/delta"}}
`

func TestCredentialsAreReadHiddenAndWatched(t *testing.T) {
	setEnvironment(t)
	dir := t.TempDir()
	path, secret := write(t, filepath.Join(dir, "c.yaml"), withCredentials), write(t, filepath.Join(dir, "alpha.secret"), "s3cr3t one\r\n")
	c := must(Load(path))
	tenants := c.Targets[0].Tenants
	equal(t, "alpha", *tenants[0].Credentials, canary.Credentials{
		Type: "oauth2", Dir: dir, Secrets: map[string]canary.Secret{"client_secret": "s3cr3t one"},
		Settings: map[string]string{"token_url": "https://login.example.com/o/token/", "client_id": "007", "scopes": "a b"},
	})
	equal(t, "bravo's command", tenants[1].Credentials.Command, []canary.Secret{"vault", "read", "s3cr3t-alpha"})
	if shown := string(must(json.Marshal(c))) + fmt.Sprintf("%+v %#[1]v", *tenants[0].Credentials); strings.Contains(shown, secretWord) {
		t.Errorf("a secret shows in %s", shown)
	}
	if err := validateAgainstSchema(t, strings.ReplaceAll(withCredentials, "OAuth2", "oauth2")); err != nil {
		t.Error(err)
	}

	// A reload goes by these two.
	equal(t, "unchanged targets", must(Load(path)).Targets, c.Targets)
	write(t, secret, "s3cr3t two")
	if !slices.Contains(c.Files, secret) || reflect.DeepEqual(must(Load(path)).Targets, c.Targets) {
		t.Error("a changed secret would go unnoticed")
	}

	write(t, secret, "")
	t.Setenv("ALPHA_KEY", "")
	if _, err := LoadOffline(path); err != nil {
		t.Errorf("without the secrets: %v", err)
	}
}
