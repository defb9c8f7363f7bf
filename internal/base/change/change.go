// Package change says what differs between two configs, and how the new one arrived.
package change

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Via is how a change arrived.
type Via string

// The ways. A server records each change once, as the first replica saw it.
const (
	Start     Via = "start"
	Signal    Via = "sighup"
	FileWatch Via = "file_watch"
	Discovery Via = "discovery"
)

var viaWords = map[Via]string{
	Start: " at a start", Signal: " on SIGHUP", FileWatch: " after an edit to a watched file", Discovery: " by discovery",
}

// Sentence says that something happened in this way, and then gives the particulars.
func (v Via) Sentence(happened, particulars string) string {
	if particulars != "" {
		particulars = ": " + strings.TrimSuffix(particulars, ".")
	}
	return happened + viaWords[v] + particulars + "."
}

// Field is one setting that changed. An empty value means unset, and a secret's is
// always "[hidden]".
type Field struct {
	Path string `json:"field"`
	Old  string `json:"old,omitempty"`
	New  string `json:"new,omitempty"`
}

// Fields is what changed, by path.
type Fields []Field

// Between compares two snapshots of configs of one type.
func Between(old, now any) Fields {
	was, is := fieldsOf(old).values, fieldsOf(now).values
	paths := slices.AppendSeq(slices.Collect(maps.Keys(was)), maps.Keys(is))
	slices.Sort(paths)
	var changed Fields
	for _, path := range slices.Compact(paths) {
		if was[path] != is[path] {
			changed = append(changed, Field{path, was[path], is[path]})
		}
	}
	return changed
}

func (f Field) String() string {
	item, named := strings.CutSuffix(f.Path, "].name")
	switch {
	case named && f.Old == "":
		return item + "] added"
	case named && f.New == "":
		return item + "] removed"
	case f.Old == f.New:
		return f.Path + " replaced"
	case f.Old == "":
		return fmt.Sprintf("%s set to %s", f.Path, shown(f.New))
	case f.New == "":
		return fmt.Sprintf("%s unset, was %s", f.Path, shown(f.Old))
	default:
		return fmt.Sprintf("%s from %s to %s", f.Path, shown(f.Old), shown(f.New))
	}
}

// A sentence has room for this much. JSON has it all.
const (
	mostFields = 40
	mostRunes  = 200
)

// shown quotes a value that could be taken for a part of the sentence.
func shown(value string) string {
	if runes := []rune(value); len(runes) > mostRunes {
		value = string(runes[:mostRunes]) + "…"
	}
	if quoted := fmt.Sprintf("%q", value); strings.ContainsAny(value, " ;,") || quoted != `"`+value+`"` {
		return quoted
	}
	return value
}

// String lists the changes for a sentence.
func (fs Fields) String() string {
	var parts []string
	for _, f := range fs[:min(len(fs), mostFields)] {
		parts = append(parts, f.String())
	}
	if len(fs) > mostFields {
		parts = append(parts, fmt.Sprintf("and %d more", len(fs)-mostFields))
	}
	return strings.Join(parts, "; ")
}

// Detail returns what programs read of a change: via, and changes as a JSON list.
func Detail(via Via, fs Fields) map[string]string {
	detail := map[string]string{}
	if via != "" {
		detail["via"] = string(via)
	}
	if len(fs) > 0 {
		text, _ := json.Marshal(fs) // Strings always marshal.
		detail["changes"] = string(text)
	}
	return detail
}
