// Package canary holds Crosstalk's vocabulary and its judging. It takes values
// and returns values: there is no SQL here, and no HTTP.
package canary
