// Package faults tests `crosstalk serve` as real processes on real databases:
// replicas, kills, outages, reloads, full disks and restores.
//
// Plain `go test` runs a short form. `make test-faults` sets the build tag faults,
// which makes the ordeal of the replicas 50 kills and a minute's outage.
package faults
