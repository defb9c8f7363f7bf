package credential

import (
	"context"
	"errors"
	"sync"
	"time"
)

const (
	// renewTimeout bounds one renewal. It ends before a look-up does, which can then
	// go on in another tenant's name.
	renewTimeout = 10 * time.Second
	// retryPause spares a token server that is failing a request for each probe.
	retryPause = time.Second
	// unstatedLife is how long a token is kept that does not say when it expires.
	unstatedLife = 5 * time.Minute
)

// lease keeps one value that expires, and renews it when it is asked for late in its life.
type lease[T any] struct {
	// fetch returns a new value and its expiry, which is zero if it is not known.
	fetch   func(ctx context.Context) (T, time.Time, error)
	timeout time.Duration
	now     func() time.Time
	// turn is held while the value is looked at or renewed, so that many probes cause one renewal.
	turn chan struct{}

	mu                     sync.Mutex
	value                  T
	gotAt, renewAt, usable time.Time
	failure                error
	retryAt                time.Time
}

func newLease[T any](timeout time.Duration, fetch func(context.Context) (T, time.Time, error)) *lease[T] {
	return &lease[T]{fetch: fetch, timeout: timeout, now: time.Now, turn: make(chan struct{}, 1)}
}

// get returns a value that has not expired. While renewals fail, that is the old one.
func (l *lease[T]) get(ctx context.Context) (value T, err error) {
	select {
	case l.turn <- struct{}{}:
		defer func() { <-l.turn }()
	case <-ctx.Done():
		return value, &Error{Code: CodeTimeout}
	}
	l.mu.Lock()
	due := !l.now().Before(l.renewAt) && !l.now().Before(l.retryAt)
	l.mu.Unlock()
	if due {
		if value, err = l.renew(ctx); err == nil || ctx.Err() != nil {
			return value, err
		}
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.failure == nil || l.now().Before(l.usable) {
		return l.value, nil
	}
	return value, l.failure
}

func (l *lease[T]) renew(asker context.Context) (T, error) {
	// The asker's context has values too, which time its own request.
	ctx, cancel := context.WithTimeout(context.Background(), l.timeout)
	defer cancel()
	defer context.AfterFunc(asker, cancel)()

	began := l.now()
	value, expiry, err := l.fetch(ctx)
	if _, worded := errors.AsType[*Error](err); err != nil && ctx.Err() != nil {
		err = &Error{Code: CodeTimeout}
	} else if err != nil && !worded {
		err = &Error{Code: codeUnusable} // A library's error may quote the reply.
	}

	l.mu.Lock()
	defer l.mu.Unlock()
	switch now := l.now(); {
	case err == nil:
		life := unstatedLife
		if !expiry.IsZero() {
			life = expiry.Sub(now)
		}
		// Its life may have begun as soon as it was asked for.
		l.renewAt = began.Add(life - min(life/2, 5*time.Minute))
		l.usable = began.Add(life - min(life/4, 10*time.Second))
		l.value, l.gotAt, l.failure = value, now, nil
	case asker.Err() == nil:
		l.failure, l.retryAt = err, now.Add(retryPause)
	}
	return value, err
}

// drop forgets the value that a request which left at sentAt had, but not a newer one.
func (l *lease[T]) drop(sentAt time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.gotAt.After(sentAt) {
		l.renewAt, l.usable = time.Time{}, time.Time{}
	}
}
