package canary

import (
	"encoding/json"
	"errors"
	"fmt"
)

// StateVersion is the version of the state document that this build writes. Raise
// it when a release changes State so that the one before would misread or drop a
// part. A document without a version is version 1.
const StateVersion = 2

// ErrNewerState means that a state document is of a version above StateVersion.
var ErrNewerState = errors.New("the target's state was written by a newer Crosstalk")

// stateFields is State without its methods.
type stateFields State

// MarshalJSON writes the state document. It starts with the version, which is
// where the database's triggers look for one.
func (s State) MarshalJSON() ([]byte, error) {
	return json.Marshal(struct {
		Version int `json:"version"`
		stateFields
	}{StateVersion, stateFields(s)})
}

// UnmarshalJSON reads a state document, and brings an older one up to date. It
// refuses a newer one with ErrNewerState.
func (s *State) UnmarshalJSON(data []byte) error {
	document := struct {
		Version int `json:"version"`
		stateFields
	}{Version: 1}
	// A newer document's fields may not fit. Decoding goes on past them, and the
	// version is then the error to report.
	err := json.Unmarshal(data, &document)
	if document.Version > StateVersion {
		return fmt.Errorf("%w (version %d; this build knows %d); upgrade this one", ErrNewerState, document.Version, StateVersion)
	} else if err != nil {
		return err
	}
	*s = State(document.stateFields)
	if document.Version < StateVersion {
		s.upgrade(document.Version)
	}
	return nil
}
