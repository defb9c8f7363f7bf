package round

import (
	"errors"
	"fmt"
	"time"

	"crosstalk/canary"
	"crosstalk/store"
)

var errHeld = errors.New("the length or scenario is held")

// errStayAway ends a round as blind, not as failed: the endpoint is the cause.
type errStayAway struct{ until time.Time }

func (e errStayAway) Error() string {
	return fmt.Sprintf("The endpoint asked for no requests until %s.", e.until.UTC().Format("2006-01-02 15:04:05 UTC"))
}

const (
	heldReason   = "Held after a confirmed fault, until a person retests."
	budgetReason = "The day's budget is spent; raise it, or wait for the next UTC day."
)

// refused notes why a probe did not leave, where that makes its cell blind.
func (s *session) refused(key canary.CellKey, err error) {
	var away errStayAway
	if errors.Is(err, errHeld) {
		s.trouble(key, heldReason)
	} else if errors.As(err, &away) {
		s.trouble(key, away.Error())
	} else if errors.Is(err, store.ErrBudget) {
		s.result.BrokeUntil = s.now().UTC().Truncate(24 * time.Hour).Add(24 * time.Hour)
		s.trouble(key, budgetReason)
	}
}
