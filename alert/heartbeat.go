package alert

import (
	"bytes"
	"context"
	"time"

	"crosstalk/canary"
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
		url := d.settings.Load().heartbeat
		if url == "" {
			continue
		}
		if err := d.ping(ctx, url); err != nil && ctx.Err() == nil {
			d.log.Warn("heartbeat not sent", "error", explain(err).text)
		}
		if !sleep(ctx, pingGap) {
			return
		}
	}
}

// ping tries three times: the next round may be a long way off.
func (d *Dispatcher) ping(ctx context.Context, url canary.Secret) error {
	for attempt := 1; ; attempt++ {
		bounded, cancel := context.WithTimeout(ctx, sendTimeout)
		body, err := d.post(bounded, url, nil, []byte("{}"))
		cancel()
		if bytes.HasPrefix(body, []byte("OK (not found)")) {
			return &failure{text: "the service does not know this check; check heartbeat_url"}
		}
		if err == nil || attempt == 3 || !sleep(ctx, backoff(attempt)) {
			return err
		}
	}
}
