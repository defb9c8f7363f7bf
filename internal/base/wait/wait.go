// Package wait has the ways of waiting that end with a context.
package wait

import (
	"context"
	"iter"
	"time"
)

// Sleep reports whether d passed before ctx ended.
func Sleep(ctx context.Context, d time.Duration) bool {
	if d > 0 {
		timer := time.NewTimer(d)
		defer timer.Stop()
		select {
		case <-timer.C:
		case <-ctx.Done():
		}
	}
	return ctx.Err() == nil
}

// Ticks yields at once and then at each interval, until ctx ends. Ticks that the loop
// is too slow for are dropped.
func Ticks(ctx context.Context, interval time.Duration) iter.Seq[bool] {
	return TicksOr[struct{}](ctx, interval, nil)
}

// TicksOr is Ticks that also yields, with true, whenever wake delivers.
func TicksOr[T any](ctx context.Context, interval time.Duration, wake <-chan T) iter.Seq[bool] {
	return func(yield func(bool) bool) {
		ticker := time.NewTicker(interval)
		defer ticker.Stop()
		for woken := false; ctx.Err() == nil && yield(woken); {
			select {
			case <-ctx.Done():
			case <-ticker.C:
				woken = false
			case <-wake:
				woken = true
			}
		}
	}
}
