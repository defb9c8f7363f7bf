// Package receiver speaks to the services that alerts go to. Each has a file and a
// line in types, from which the config and its schema follow.
//
// No error of this package holds a receiver's address or token.
package receiver

import (
	"context"
	"slices"
)

var types = []Type{
	slackType,
	pagerDutyType,
	alertmanagerType,
	webhookType,
}

// Types lists the types of receiver.
func Types() []Type { return slices.Clone(types) }

// TypeName is a receiver's type in the config.
type TypeName string

// Type returns the type of that name, or the zero Type.
func (n TypeName) Type() Type {
	if i := slices.IndexFunc(types, func(t Type) bool { return t.Name == n }); i >= 0 {
		return types[i]
	}
	return Type{}
}

// Type is all that Crosstalk knows of one type of receiver.
type Type struct {
	Name TypeName
	// Fields are its own in the config. Check, if set, has the rules across them.
	Fields []Field
	Check  func(Entry)
	// Grouped types get one page for a group, and the rest as updates to it. The others
	// are programs, and get a page for each incident.
	Grouped bool
	// Sparing types show people every update, and so get few.
	Sparing bool
	// Forgets marks a type that drops an alert unless it keeps hearing of it.
	Forgets bool

	// send returns the receiver's name for the message, if it gives one.
	send func(context.Context, *Receiver, Page) (thread string, err error)
	// explain, if set, may replace the usual words for an HTTP refusal. It must not quote the body.
	explain func(status int, body string) string
}

// Field is one key of a receiver's entry in the config.
type Field struct {
	Name, Doc string
	Sets      Setting
	// Missing makes the field required, and is the remedy when it is left out.
	Missing string
	// Default is the address when no field gives one.
	Default string
	// Check, if set, refuses a malformed token. Its error is shown as it is.
	Check func(string) error
}

// Setting is the part of a Config that a field fills.
type Setting int

// The settings. All but the channel are secret.
const (
	SetsURL Setting = iota
	SetsURLs
	SetsToken
	SetsChannel
)

// Entry is a receiver's entry in the config, as it was written.
type Entry interface {
	Has(field string) bool
	// Require reports the field if it is left out, and Refuse if it is given.
	Require(field, remedy string)
	Refuse(field, problem string)
}
