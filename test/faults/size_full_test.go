//go:build faults

package faults

import "time"

const (
	kills       = 50
	killEvery   = 4 * time.Second
	leastOutage = time.Minute
)
