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

// refused notes why a probe did not leave, where that makes its cell blind.
func (s *session) refused(key canary.CellKey, err error) {
	var away errStayAway
	switch {
	case errors.Is(err, errHeld):
		s.noteGap(key, canary.Gap{Cause: canary.CauseHeld})
	case errors.As(err, &away):
		s.noteGap(key, canary.Gap{Cause: canary.CauseRetryAfter, Detail: away.Error()})
	case errors.Is(err, store.ErrBudget):
		s.mu.Lock()
		s.result.BrokeUntil = s.now().UTC().Truncate(24 * time.Hour).Add(24 * time.Hour)
		s.mu.Unlock()
		s.noteGap(key, canary.Gap{Cause: canary.CauseBudget})
	}
}
