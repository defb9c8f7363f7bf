package alert

import (
	"context"
	"sync"
	"time"

	"crosstalk/internal/base/wait"
	"crosstalk/store"
)

// runDirect keeps one goroutine for each receiver that has unsent direct pages.
func (d *Dispatcher) runDirect(ctx context.Context) {
	sending, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	var wg sync.WaitGroup
	var busy sync.Map
	start := func() {
		for _, receiver := range d.direct.waiting() {
			if _, taken := busy.LoadOrStore(receiver, true); !taken {
				wg.Go(func() {
					d.drainDirect(sending, ctx, receiver)
					busy.Delete(receiver)
					signal(d.direct.wake) // A page may have come in meanwhile.
				})
			}
		}
	}
	for running := true; running; {
		select {
		case <-d.direct.wake:
		case <-ctx.Done():
			running = false
		}
		start()
	}
	defer time.AfterFunc(lastChance, cancel).Stop()
	wg.Wait()
}

// drainDirect sends a receiver's direct pages in order. It waits between attempts
// only while running lasts.
func (d *Dispatcher) drainDirect(sending, running context.Context, receiver string) {
	for attempts := 1; ; attempts++ {
		m, ok := d.direct.first(receiver)
		if !ok {
			return
		}
		s := d.settings.Load()
		if r, known := s.receivers[receiver]; known {
			m.Attempt = attempts
			a := d.attempt(sending, r, m, s.baseURL)
			if !a.RetryAt.IsZero() && a.RetryAt.Sub(m.DueAt) < directLife && running.Err() == nil {
				wait.Sleep(running, a.RetryAt.Sub(d.now()))
				continue
			}
			if a.Error != "" {
				d.log.Error("direct page given up", "receiver", receiver, "kind", m.Subjects[0].Kind, "target", m.Subjects[0].Target)
			}
		}
		d.direct.removeFirst(receiver)
		attempts = 0
	}
}

func (q *directQueue) waiting() (receivers []string) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for receiver, messages := range q.unsent {
		if len(messages) > 0 {
			receivers = append(receivers, receiver)
		}
	}
	return receivers
}

func (q *directQueue) first(receiver string) (store.Message, bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.unsent[receiver]) == 0 {
		return store.Message{}, false
	}
	return q.unsent[receiver][0], true
}

func (q *directQueue) removeFirst(receiver string) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.unsent[receiver] = q.unsent[receiver][1:]
}
