package config

import (
	"encoding/binary"
	"encoding/json"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"go.yaml.in/yaml/v4"

	"crosstalk/canary"
)

func inUTF16(text string, order binary.ByteOrder) string {
	return string(must(binary.Append(nil, order, utf16.Encode([]rune(text)))))
}

func asJSON(t *testing.T, text string) []byte {
	t.Helper()
	var document any
	if err := yaml.Load([]byte(text), &document); err != nil {
		t.Fatal(err)
	}
	return must(json.MarshalIndent(document, "", "\t"))
}

func TestOneConfigHoweverItIsSaved(t *testing.T) {
	setEnvironment(t)
	text := fixture("full.yaml")
	want := parse(t, text)
	crlf := strings.ReplaceAll(text, "\n", "\r\n")
	for name, variant := range map[string]string{
		"BOM":               "\ufeff" + text,
		"CRLF":              crlf,
		"CR":                strings.ReplaceAll(text, "\n", "\r"),
		"UTF-16 LE":         inUTF16("\ufeff"+crlf, binary.LittleEndian),
		"UTF-16 BE":         inUTF16("\ufeff"+text, binary.BigEndian),
		"UTF-16 unmarked":   inUTF16(text, binary.LittleEndian),
		"document markers":  "---\n" + text + "---\n",
		"JSON":              string(asJSON(t, text)),
		"JSON with escapes": strings.ReplaceAll(string(asJSON(t, text)), "/", `\/`),
	} {
		t.Run(name, func(t *testing.T) { equal(t, "config", parse(t, variant), want) })
	}
}

func TestJSONEscapesAndExponents(t *testing.T) {
	target := parse(t, `{"targets": [{"name": "a", "url": "http://h/v1", "model": "\ud83d\ude00 \\ud83d", "price": 6E-1,
		"tenants": [{"name": "a"}, {"name": "b", "key": "b"}]}]}`).Targets[0]
	equal(t, "model", target.Model, `😀 \ud83d`)
	equal(t, "price", target.Budget.InputPrice, 0.6)
}

func TestMergedAnchorYieldsToOwnFields(t *testing.T) {
	c := parse(t, `
x-tenant: &tenant {key: inherited, account: one}
targets:
  - &prod
    name: prod
    url: http://127.0.0.1:8000/v1/
    model: m
    tenants: [{<<: *tenant, name: alpha}, {<<: *tenant, name: bravo, key_file: bravo.key}]
  - {name: copy, <<: *prod, model: other}
`)
	copied := c.Targets[1]
	equal(t, "target", []string{copied.Name, copied.URL, copied.Model}, []string{"copy", "http://127.0.0.1:8000/v1", "other"})
	equal(t, "tenants", copied.Tenants, []canary.Tenant{
		{Name: "alpha", Key: "inherited", Account: "one"}, {Name: "bravo", Key: "s3cr3t-bravo", Account: "one"},
	})
}

func TestTextIsNotReadAsANumber(t *testing.T) {
	target := parse(t, `targets: [{name: 007, url: "http://h/v1", model: 4.10, tenants: [{name: no, key: 0x10}, {name: b, key: 1e3}]}]`).Targets[0]
	equal(t, "name and model", []string{target.Name, target.Model}, []string{"007", "4.10"})
	equal(t, "tenants", target.Tenants, []canary.Tenant{{Name: "no", Key: "0x10"}, {Name: "b", Key: "1e3"}})
}

// spellings checks a parser's results. A zero result stands for a refusal.
func spellings[T comparable](t *testing.T, parse func(string) (T, error), cases map[string]T) {
	t.Helper()
	var refused T
	for text, want := range cases {
		if got, err := parse(text); (err != nil) != (want == refused) || err == nil && got != want {
			t.Errorf("%q = %v, %v; want %v", text, got, err, want)
		}
	}
}

func TestCounts(t *testing.T) {
	spellings(t, parseCount, map[string]int64{
		"4096": 4096, "4096.0": 4096, "1e6": 1e6, "1.048576E+06": 1048576,
		"1,048,576": 1048576, "1_048_576": 1048576, "1 048 576": 1048576, "1\u202f048\u202f576": 1048576,
		"1'048'576": 1048576, "1.048.576": 1048576,
		"128k": 128000, "128K": 128000, "128 k": 128000, "128Ki": 131072, "1Mi": 1048576, "1.5M": 1500000, "5M tokens": 5e6,
		"131.072": 0, "1,5M": 0, "10,48,576": 0, "0100": 0, "0x1000": 0, "-1": 0, "1.5": 0, "128kB": 0, "1e99": 0, "": 0,
	})
}

func TestDurations(t *testing.T) {
	spellings(t, ParseDuration, map[string]time.Duration{
		"250ms": 250 * time.Millisecond, "1h30m": 90 * time.Minute, "1h 30min": 90 * time.Minute, "1.5h": 90 * time.Minute,
		"7d": 7 * day, "30 days": 30 * day, "2w": 14 * day, "13mo": 397 * day, "13 months": 397 * day, "1y": 365 * day,
		"30": 0, "0s": 0, "-5m": 0, "5M": 0, "1:30": 0, "5 fortnights": 0, "999y": 0, "": 0,
	})
}

func TestSchedules(t *testing.T) {
	spellings(t, parseSchedule, map[string]string{
		"@every 5m": "@every 5m", "5m": "@every 5m", "@every 1d": "@every 24h0m0s", "0  3 * * *": "0 3 * * *",
		"@every 5M": "", "@every 0s": "", "0 0 30 2 *": "", "TZ=UTC": "", "": "",
	})
}

func TestBudgets(t *testing.T) {
	budget := func(text string) (canary.Budget, error) {
		c, err := Parse("test.yaml", []byte(oneTarget("budget: "+text, "price: 1/2")))
		if err != nil {
			return canary.Budget{}, err
		}
		return c.Targets[0].Budget, nil
	}
	priced := func(tokens int64, money float64, currency string) canary.Budget {
		return canary.Budget{Tokens: tokens, Money: money, Currency: currency, InputPrice: 1, OutputPrice: 2}
	}
	spellings(t, budget, map[string]canary.Budget{
		"5M": priced(5e6, 0, "$"), "5,000,000": priced(5e6, 0, "$"), "{tokens: 5M}": priced(5e6, 0, "$"),
		"$5": priced(0, 5, "$"), "$5/day": priced(0, 5, "$"), "$1,200": priced(0, 1200, "$"), "{money: 2.50}": priced(0, 2.5, "$"),
		"2.50 €": priced(0, 2.5, "€"), "JPY 1200": priced(0, 1200, "JPY"), "5 EUR": priced(0, 5, "EUR"),
		"5": {}, "$-5": {}, "€2,50": {}, "€1,200": {}, "$1.200": {}, "$5/month": {}, "{}": {},
	})
}
