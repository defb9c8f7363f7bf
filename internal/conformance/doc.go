// Package conformance holds Crosstalk's requests, and the simulator's replies, to
// the vendors' own Go SDKs. It has only tests, and is a module of its own so that
// the SDKs stay out of Crosstalk's dependencies. Run it with
//
//	go -C internal/conformance test ./...
package conformance
