package web

import (
	"fmt"
	"html/template"
	"reflect"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"crosstalk/canary"
	"crosstalk/internal/base/prose"
	"crosstalk/web/chart"
)

func templateFuncs() template.FuncMap {
	return template.FuncMap{
		"utc":       utc,
		"span":      span,
		"latency":   chart.FormatDuration,
		"words":     words,
		"title":     func(v any) string { return capitalise(words(v)) },
		"count":     func(n any, noun string) string { return prose.Count(reflect.ValueOf(n).Int(), noun) },
		"tokens":    func(n any) string { return canary.FormatTokens(reflect.ValueOf(n).Int()) },
		"number":    func(n any) string { return prose.Number(reflect.ValueOf(n).Int()) },
		"ago":       func(t time.Time) string { return span(time.Since(t)) },
		"verdicts":  canary.Verdicts,
		"kinds":     canary.Kinds,
		"scenarios": canary.Scenarios,
		"does":      func(name string) string { return canary.Scenario(name).Info().Does },
		"statuses":  canary.Statuses,
		"events":    canary.EventTypes,
		"queryOf":   queryOf,
	}
}

// utc is how every time is written, so that people in different places read the same.
func utc(t time.Time) string { return t.UTC().Format("2006-01-02 15:04:05") }

// span writes a length of time in one unit: 40 s, 12 min, 5 h, 9 d.
func span(d time.Duration) string {
	switch d = max(d, 0); {
	case d < 100*time.Second:
		return fmt.Sprintf("%d s", d/time.Second)
	case d < 100*time.Minute:
		return fmt.Sprintf("%d min", d.Round(time.Minute)/time.Minute)
	case d < 48*time.Hour:
		return fmt.Sprintf("%d h", d.Round(time.Hour)/time.Hour)
	default:
		return fmt.Sprintf("%d d", d.Round(24*time.Hour)/(24*time.Hour))
	}
}

// words writes an identifier for a person: cross_tenant_leak is "cross-tenant leak".
func words(identifier any) string {
	return wordSpacer.Replace(fmt.Sprint(identifier))
}

var wordSpacer = strings.NewReplacer("cross_", "cross-", "follow_up", "follow-up", "catch_up", "catch-up", "_", " ")

func capitalise(s string) string {
	first, size := utf8.DecodeRuneInString(s)
	if size == 0 {
		return s
	}
	return string(unicode.ToUpper(first)) + s[size:]
}

func sentence(s string) string { return capitalise(strings.TrimSuffix(s, ".")) + "." }
