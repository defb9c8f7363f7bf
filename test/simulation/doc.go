// Package simulation plays seeded stories against the whole service on a moving
// clock, and holds it to the invariants in docs/invariants.md. It has only tests.
package simulation
