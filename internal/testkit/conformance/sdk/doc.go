// Package sdk runs the vendors' Go SDKs, and writes the recordings that package
// conformance reads. It has only tests, and is a module of its own so that the SDKs
// stay out of Crosstalk's dependencies.
package sdk
