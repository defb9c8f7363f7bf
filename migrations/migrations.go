// Package migrations embeds the database schema, in one folder per dialect.
//
// In both, times are Unix microseconds and zero means never, durations are
// microseconds, and text that is absent is empty, not NULL.
package migrations

import "embed"

// Files holds postgres/*.sql and sqlite/*.sql, in goose's format.
//
//go:embed postgres sqlite
var Files embed.FS
