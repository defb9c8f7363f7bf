package alert

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"crosstalk/store"
)

// A receiver that forgets is sent each alert again on a timer, and a resolved one
// for a while in case one of its replicas missed it.
const (
	resendEvery       = time.Minute
	resendResolvedFor = 5 * time.Minute
)

// resender keeps such receivers' alerts alive. It remembers them, so that they
// outlast an outage of the database.
type resender struct {
	d    *Dispatcher
	last map[string][]store.Subject
}

func (r *resender) resend(ctx context.Context, now time.Time) error {
	s, announced := r.d.settings.Load(), map[string][]store.Subject{}
	var errs []error
	reading, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	for name, receiver := range s.receivers {
		if !receiver.Type.Type().Forgets {
			continue
		}
		subjects, err := r.d.store.Announced(reading, name, now.Add(-resendResolvedFor))
		if errs = append(errs, err); err != nil {
			subjects = r.last[name]
		}
		announced[name] = subjects
	}
	r.last = announced

	var wg sync.WaitGroup
	failures := make(chan error, len(announced))
	for name, subjects := range announced {
		if subjects = slices.Concat(subjects, r.d.direct.standing(name)); len(subjects) == 0 {
			continue
		}
		wg.Go(func() {
			p := compose(store.Message{Notice: store.NoticeOpened, Subjects: subjects}, s.baseURL, now)
			if _, failure := s.receivers[name].Send(ctx, p); failure != nil {
				failures <- fmt.Errorf("re-send alerts to %s: %w", name, failure)
			}
		})
	}
	wg.Wait()
	close(failures)
	for err := range failures {
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}
