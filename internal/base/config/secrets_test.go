package config

import (
	"crypto/x509"
	"encoding/binary"
	"encoding/pem"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"crosstalk/canary"
)

func TestKeyFileIsReadHoweverItWasSaved(t *testing.T) {
	setEnvironment(t)
	dir := t.TempDir()
	path := write(t, dir+"/crosstalk.yaml", fixture("minimal.yaml"))
	for _, saved := range []string{"k-1", "k-1\n", "k-1\r\n\r\n", "\ufeff k-1 ", inUTF16("\ufeffk-1\r\n", binary.LittleEndian)} {
		write(t, dir+"/bravo.key", saved)
		equal(t, "key", string(must(Load(path)).Targets[0].Tenants[1].Key), "k-1")
	}
}

func TestVariablesAreExpandedOnceAndNeverParsed(t *testing.T) {
	t.Setenv("TRICKY", `${OTHER}", x: [`)
	t.Setenv("UNSET_KEY", "")
	c := parse(t, oneTarget(`labels: {a: "${TRICKY}", b: "${UNSET_KEY:-fallback}", c: "$${TRICKY}", d: "$5 or a$b"}`))
	equal(t, "labels", c.Targets[0].Labels, map[string]string{"a": `${OTHER}", x: [`, "b": "fallback", "c": "${TRICKY}", "d": "$5 or a$b"})
}

func TestSecretKeyComesFromTheEnvironmentUnlessTheFileDisagrees(t *testing.T) {
	t.Setenv(secretKeyVariable, "s3cr3t-of-sixteen\n")
	equal(t, "key", string(parse(t, oneTarget()).SecretKey), "s3cr3t-of-sixteen")
	equal(t, "key", string(parse(t, oneTarget()+"secret_key: ${CROSSTALK_SECRET_KEY}").SecretKey), "s3cr3t-of-sixteen")

	_, err := Parse("c.yaml", []byte(oneTarget()+"secret_key: s3cr3t-of-another-kind"))
	wantError(t, err, "c.yaml:7: secret_key: differs from CROSSTALK_SECRET_KEY")

	t.Setenv(secretKeyVariable, "s3cr3t")
	_, err = Parse("c.yaml", []byte(oneTarget()))
	wantError(t, err, "CROSSTALK_SECRET_KEY: is shorter than 16 characters")
}

func TestOfflineDoesWithoutSecretsThatOnlyServingNeeds(t *testing.T) {
	setEnvironment(t)
	t.Setenv("ALPHA_KEY", "")
	t.Setenv("SLACK_WEBHOOK_URL", "")
	path := write(t, t.TempDir()+"/crosstalk.yaml", strings.Replace(fixture("full.yaml"), ":${ALPHA_KEY}@", "@", 1))
	_, err := Load(path)
	wantError(t, err, "ALPHA_KEY is unset")

	c := must(LoadOffline(path))
	equal(t, "tenants", c.Targets[1].Tenants, []canary.Tenant{{Name: "alpha", Account: "shared"}, {Name: "bravo", Account: "shared"}})
	equal(t, "tokens, none of them empty", c.Auth.Tokens, []Token{{"security", "s3cr3t-investigator", Investigator}})
}

func TestOfflineStillNeedsTheDatabaseAndAValidFile(t *testing.T) {
	setEnvironment(t)
	for _, field := range []string{"database: ${UNSET_KEY}", "secret_key_file: absent.key", "lisen: 127.0.0.1:1"} {
		_, err := LoadOffline(write(t, t.TempDir()+"/c.yaml", oneTarget()+field))
		name, _, _ := strings.Cut(field, ":")
		wantError(t, err, "c.yaml:7: "+name)
	}
}

func TestClientCertificateMustMatchItsKey(t *testing.T) {
	server := httptest.NewTLSServer(nil) // Only for its certificate.
	server.Close()
	pair := server.TLS.Certificates[0]
	cert := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: pair.Certificate[0]}))
	key := string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(pair.PrivateKey))}))
	t.Chdir(t.TempDir())
	write(t, "cert.pem", cert)
	write(t, "key.pem", key)
	write(t, "c.yaml", "defaults: {tls: {ca_file: cert.pem}}\n"+oneTarget("tls: {cert_file: cert.pem, key_file: key.pem}"))
	equal(t, "transport", must(Load("c.yaml")).Targets[0].Transport,
		canary.Transport{CA: canary.Secret(cert), ClientCert: canary.Secret(cert), ClientKey: canary.Secret(key)})

	write(t, "key.pem", cert)
	_, err := Load("c.yaml")
	wantError(t, err, "targets[prod].tls: cert and key are not a pair")
}

func TestServerLosesOnlyTheTargetsWhoseFileIsWrong(t *testing.T) {
	setEnvironment(t)
	t.Chdir(t.TempDir())
	write(t, "good.key", "s3cr3t-good")
	write(t, "empty.key", "\n")
	write(t, "two.key", "s3cr3t\ns3cr3t")
	write(t, "bad.pem", "-----BEGIN s3cr3t")
	const others = `budget: 5M
defaults: {url: "http://127.0.0.1:1/v1", model: m, tenants: [{name: a, key: a}, {name: b, key_file: absent.key}]}
x-own: &own {tenants: [{name: a, key: a}, {name: b, key_file: good.key}]}
targets:
  - {name: heir-1}
  - {name: heir-2}
  - {name: sound, <<: *own}
`
	for settings, want := range map[string]string{
		"tenants: [{name: a, key: a}, {name: b, key_file: empty.key}]":              "empty.key is empty",
		"tenants: [{name: a, key: a}, {name: b, key_file: two.key}]":                "holds a space, a line break",
		"tenants: [{name: a, key_file: good.key}, {name: b, key: s3cr3t-good}]":     "would send the same key",
		"headers_file: {X-Team: team.txt}":                                          "cannot read team.txt",
		"tls: {ca_file: bad.pem}":                                                   "no readable certificate",
		"tls: {cert_file: bad.pem, key_file: bad.pem}":                              "not a pair",
		"proxy_file: proxy.txt":                                                     "cannot read proxy.txt",
		`api: http, request: {body: {q: "{{prompt}}"}, headers_file: {X-A: a.txt}}`: "cannot read a.txt",
	} {
		path := write(t, "c.conf", others+"  - {name: own, <<: *own, "+settings+"}\n")
		_, err := Load(path)
		wantError(t, err, want)
		c, err := LoadToServe(path)
		if err != nil {
			t.Fatalf("%s: %v", settings, err)
		}
		for i, part := range []string{"cannot read absent.key", "cannot read absent.key", "", want} {
			got := c.Targets[i]
			if !strings.Contains(got.Trouble, part) || part == "" && got.Trouble != "" || strings.Contains(got.Trouble, secretWord) || !got.Budget.Shared() {
				t.Errorf("%s: %s has the trouble %q and the budget %+v", settings, got.Name, got.Trouble, got.Budget)
			}
		}
		if c.Path != must(filepath.Abs(path)) || !slices.Contains(c.Files, must(filepath.Abs("absent.key"))) {
			t.Errorf("the path is %s, and the files watched are %v", c.Path, c.Files)
		}
	}
	for more, want := range map[string]string{
		"  - {name: own, modle: m}":                             "did you mean model",
		`  - {name: own, proxy: "${UNSET_KEY}"}`:                "UNSET_KEY is unset",
		"alerts: [{type: slack, webhook_url_file: absent.txt}]": "cannot read absent.txt",
		"auth: {tokens: [{name: ci, token_file: absent.txt}]}":  "cannot read absent.txt",
	} {
		_, err := LoadToServe(write(t, "c.conf", others+more))
		wantError(t, err, want)
	}
}
