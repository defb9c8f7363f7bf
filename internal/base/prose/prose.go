// Package prose writes numbers for people.
package prose

import (
	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
)

// Number writes "1,200".
func Number[N int | int64](n N) string { return humanize.Comma(int64(n)) }

// Count writes "1 probe" or "1,200 probes".
func Count[N int | int64](n N, noun string) string { return english.Plural(int(n), noun, "") }
