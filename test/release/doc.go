// Package release holds this build to release 1. It has only tests.
//
// The archives in testdata hold what release 1's binary stored on each database.
// They are made by `scripts/release1.sh archives`. Their keys protect nothing
// but the simulator's replies.
package release
