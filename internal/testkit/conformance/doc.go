// Package conformance holds Crosstalk's requests, and the simulator's replies, to
// the vendors' own Go SDKs. The SDKs are slow to build, so its tests read what they
// were recorded to do. The module in the sdk folder runs them, and records again:
//
//	make test-sdks
package conformance
