package endpoint

import (
	"regexp"
	"slices"
	"strings"
)

// sample is one line of Prometheus's text format.
type sample struct {
	labels map[string]string
	value  string
}

var labelPattern = regexp.MustCompile(`(\w+)="((?:[^"\\]|\\.)*)"`)

// samples returns the lines of the metric that has one of the names. It skips what
// it does not understand, as a full parser would not: gateways merge their workers'
// pages into ones that repeat metadata.
func samples(page string, names ...string) []sample {
	var found []sample
	for line := range strings.Lines(page) {
		end := strings.IndexAny(line, "{ ")
		if end < 0 || !slices.Contains(names, line[:end]) || len(found) == maxSamples {
			continue
		}
		s := sample{labels: map[string]string{}}
		closer := max(strings.LastIndexByte(line, '}')+1, end)
		for _, label := range labelPattern.FindAllStringSubmatch(line[end:closer], maxLabels) {
			s.labels[label[1]] = label[2]
		}
		s.value, _, _ = strings.Cut(strings.TrimSpace(line[closer:]), " ")
		found = append(found, s)
	}
	return found
}

const (
	maxSamples = 16 * maxWorkers
	maxLabels  = 128
)
