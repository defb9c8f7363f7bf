package summary

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"crosstalk/canary"
	"crosstalk/evidence/ledger"
)

// Config is a config snapshot that was in force.
type Config struct {
	Hash string `json:"sha256"`
	// From is when it was first in force, which may be before the period.
	From ledger.Time `json:"from"`
	// Rounds counts the period's rounds under it.
	Rounds int `json:"rounds"`
	// Text is the snapshot itself, which the pack keeps in a file of its own.
	Text []byte `json:"-"`

	settings settings
}

// settings is what the summary reads of a target's config.
type settings struct {
	Template            string    `json:"template"`
	Schedule            string    `json:"schedule"`
	DeepSchedule        string    `json:"deep_schedule"`
	Simulated           bool      `json:"simulated"`
	ContextTokens       int       `json:"context_tokens"`
	ExcludeAbove        int       `json:"exclude_above"`
	SharedCacheAccepted bool      `json:"shared_cache_accepted"`
	PrefixTiming        bool      `json:"prefix_timing"`
	Tenants             []account `json:"tenants"`
	Objectives          struct {
		Coverage    float64       `json:"coverage"`
		Notify      time.Duration `json:"notify"`
		Acknowledge time.Duration `json:"acknowledge"`
		Resolve     time.Duration `json:"resolve"`
	} `json:"objectives"`
}

// account is a tenant, and the provider's account that it belongs to, if that is declared.
type account struct {
	Tenant  string `json:"name"`
	Account string `json:"account"`
}

func (s settings) has(tenant string) bool {
	return slices.ContainsFunc(s.Tenants, func(a account) bool { return a.Tenant == tenant })
}

// apart reports whether the provider ought to treat two tenants as strangers.
func (s settings) apart(a, b string) bool {
	tenant := func(name string) canary.Tenant {
		t := canary.Tenant{Name: name}
		if i := slices.IndexFunc(s.Tenants, func(a account) bool { return a.Tenant == name }); i >= 0 {
			t.Account = s.Tenants[i].Account
		}
		return t
	}
	return tenant(a).Apart(tenant(b))
}

// config returns the config that a record of that time names.
func (l *Log) config(named ledger.Config, at ledger.Time) (*Config, error) {
	c := l.configs[named.ConfigHash]
	if c == nil {
		text, err := l.builder.config(named)
		if err != nil {
			return nil, err
		}
		c = &Config{Hash: named.ConfigHash, From: at, Text: text}
		if l.target.Name != ledger.Administration && json.Unmarshal(text, &c.settings) != nil {
			return nil, fmt.Errorf("config snapshot %q is not a target's", named.SnapshotID)
		}
		l.configs[c.Hash] = c
	}
	c.From = min(c.From, at)
	return c, nil
}

// span is a stretch of the period in which a target was served under one config.
type span struct {
	from, to ledger.Time
	settings settings
}

// servedSpans notes the configs that the relevant events name, and returns when each was served.
func (l *Log) servedSpans(events []*ledger.Event) ([]span, error) {
	var spans []span
	for _, e := range events {
		kind := canary.EventType(e.Type)
		if kind != canary.ConfigChanged && kind != canary.TargetRemoved {
			continue
		}
		start := min(max(e.At, l.scope.From), l.scope.Through())
		if n := len(spans); n > 0 {
			spans[n-1].to = min(spans[n-1].to, start)
		}
		if kind == canary.ConfigChanged && e.SnapshotID != "" {
			c, err := l.config(e.Config, e.At)
			if err != nil {
				return nil, err
			}
			spans = append(spans, span{from: start, to: l.scope.Through(), settings: c.settings})
		}
	}
	return spans, nil
}
