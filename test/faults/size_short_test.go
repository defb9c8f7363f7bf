//go:build !faults

package faults

import "time"

const (
	kills     = 4
	killEvery = 1500 * time.Millisecond
	// An outage also lasts until it has been alerted.
	leastOutage = 0 * time.Second
)
