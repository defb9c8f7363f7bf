// Package config reads and validates Crosstalk's configuration.
package config

import (
	"net/netip"
	"time"

	"crosstalk/canary"
	"crosstalk/internal/base/receiver"
)

// Config is a valid configuration, with defaults filled in and secrets read.
// Its JSON form holds no secret.
type Config struct {
	Listen string `json:"listen"`
	// ExternalURL is where people reach the UI, without a trailing slash. Alerts
	// link to it, and its path is the sub-path that everything is served under.
	// Empty means the listening address.
	ExternalURL string `json:"external_url,omitempty"`
	DataDir     string `json:"data_dir"`
	// Database is a Postgres URL. Empty means the embedded database.
	Database canary.Secret `json:"database,omitempty"`
	// SecretKey wraps the stored keys. Empty means the one generated in DataDir.
	SecretKey canary.Secret `json:"secret_key,omitempty"`

	Targets []canary.Target `json:"targets,omitempty"`
	// Templates are the targets that have Discover in place of a model; see discovery.Expand.
	Templates []canary.Target `json:"templates,omitempty"`

	Alerts    []Receiver `json:"alerts,omitempty"`
	Alerting  Alerting   `json:"alerting"`
	Auth      Auth       `json:"auth"`
	Evidence  Evidence   `json:"evidence"`
	Retention Retention  `json:"retention"`

	// Path is the config file's, made absolute. It is empty for flags and for a pipe.
	Path string `json:"-"`
	// Files lists the config file and every file it names, for reloading.
	Files []string `json:"-"`
	// Warnings are what is valid but may not be meant, for the operator to see.
	Warnings []Problem `json:"-"`
}

// Receiver is one place that alerts go.
type Receiver = receiver.Config

// Alerting holds what applies to all receivers.
type Alerting struct {
	// Severity overrides the default severity of a kind.
	Severity map[canary.Kind]canary.Severity `json:"severity,omitempty"`
	// RemindEvery repeats a critical alert until it is acknowledged.
	RemindEvery time.Duration `json:"remind_every"`
	// GroupBy and GroupWithin are the fields of a canary.Grouping.
	GroupBy     []string      `json:"group_by,omitzero"`
	GroupWithin time.Duration `json:"group_within,omitempty"`
	// HeartbeatURL is a dead-man's switch, pinged after completed rounds.
	HeartbeatURL       canary.Secret    `json:"heartbeat_url,omitempty"`
	HeartbeatTransport canary.Transport `json:"heartbeat_transport,omitzero"`
}

// Auth says who may use the UI and the API. With neither tokens nor a proxy,
// Crosstalk listens on loopback only.
type Auth struct {
	Tokens []Token `json:"tokens,omitempty"`
	Proxy  *Proxy  `json:"proxy,omitempty"`
}

// Role is what a person may do. Each role includes those before it.
type Role string

// The roles.
const (
	Viewer       Role = "viewer"
	Operator     Role = "operator"
	Investigator Role = "investigator"
)

// Token is a bearer token. Its name is the actor in the audit trail.
type Token struct {
	Name  string        `json:"name"`
	Token canary.Secret `json:"token"`
	Role  Role          `json:"role"`
}

// Proxy is single sign-on through headers set by a trusted proxy.
type Proxy struct {
	Trusted      []netip.Prefix  `json:"trusted"`
	UserHeader   string          `json:"user_header"`
	GroupsHeader string          `json:"groups_header,omitempty"`
	Users        map[string]Role `json:"users,omitempty"`
	Groups       map[string]Role `json:"groups,omitempty"`
	// DefaultRole is for everyone else whom the proxy signed in. Empty refuses them.
	DefaultRole Role `json:"default_role,omitempty"`
}

// Evidence schedules checkpoints and packs.
type Evidence struct {
	Checkpoints *Checkpoints `json:"checkpoints,omitempty"`
	Reports     []Report     `json:"reports,omitempty"`
}

// Checkpoints sends signed checkpoints to a URL, a folder or both.
type Checkpoints struct {
	Schedule string        `json:"schedule"`
	URL      canary.Secret `json:"url,omitempty"`
	Dir      string        `json:"dir,omitempty"`
}

// Report writes a pack into a new folder under Dir at each slot, for the whole
// UTC days since the slot before.
type Report struct {
	Name     string   `json:"name"`
	Schedule string   `json:"schedule"`
	Targets  []string `json:"targets,omitempty"` // Empty means all.
	Dir      string   `json:"dir"`
}

// Retention says how long each kind of record is kept.
type Retention struct {
	Replies   time.Duration `json:"replies"`
	Probes    time.Duration `json:"probes"`
	Incidents time.Duration `json:"incidents"`
}
