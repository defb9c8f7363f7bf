package alert

import (
	"context"
	"time"

	"crosstalk/canary"
	"crosstalk/internal/base/receiver"
	"crosstalk/internal/base/wait"
)

// pingGap keeps pings under the five a minute that Healthchecks records.
const pingGap = 15 * time.Second

// RoundCompleted has Run ping the dead-man's switch. It never blocks, and ignores
// a round that did not complete.
func (d *Dispatcher) RoundCompleted(r canary.Round) {
	if r.State == canary.Completed {
		signal(d.completed)
	}
}

func (d *Dispatcher) runHeartbeat(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-d.completed:
		}
		s := d.settings.Load()
		if s.heartbeat == "" {
			continue
		}
		if failure := s.ping(ctx); failure != nil && ctx.Err() == nil {
			d.log.Warn("heartbeat not sent", "error", failure.Text)
		}
		if !wait.Sleep(ctx, pingGap) {
			return
		}
	}
}

// ping tries three times: the next round may be a long way off.
func (s *settings) ping(ctx context.Context) *receiver.Failure {
	for attempt := 1; ; attempt++ {
		failure := s.heartbeatClient.Ping(ctx, s.heartbeat)
		if failure == nil || failure.Permanent || attempt == 3 || !wait.Sleep(ctx, backoff(attempt)) {
			return failure
		}
	}
}
