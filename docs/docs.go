// Package docs embeds the pages of the manual that the service itself shows.
package docs

import _ "embed" // For go:embed.

// Runbook is the runbook, in Markdown. Each kind of alert has a second-level
// heading that is exactly the kind's name, which alerts link to.
//
//go:embed runbook.md
var Runbook string
