package alert

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"crosstalk/canary"
	"crosstalk/internal/base/config"
	"crosstalk/internal/base/receiver"
)

// limiter allows so many requests in a span of the rig's time.
type limiter struct {
	most     int
	span     time.Duration
	taken    []time.Time
	refusals int
}

func (l *limiter) refuses(w http.ResponseWriter, now time.Time) bool {
	l.taken = slices.DeleteFunc(l.taken, func(at time.Time) bool { return now.Sub(at) >= l.span })
	if len(l.taken) < l.most {
		l.taken = append(l.taken, now)
		return false
	}
	l.refusals++
	w.Header().Set("Retry-After", fmt.Sprint(l.span.Seconds()))
	w.WriteHeader(http.StatusTooManyRequests)
	return true
}

// pagerDutyService keeps alerts as the Events API v2 is documented to. A trigger joins
// the open alert of its key, which rings no more once acknowledged, and otherwise opens
// a new one. Other events for a key with no open alert are dropped. It knows the
// routing keys that start with "routing-key", and keeps their alerts apart.
type pagerDutyService struct {
	r      *rig
	mu     sync.Mutex
	limit  limiter
	alerts []*pagerDutyAlert
	// loseAnswer has the next event take effect, and its sender see a timeout.
	loseAnswer bool
}

type pagerDutyAlert struct {
	opening pagerDutyEvent
	state   string
}

func (r *rig) pagerDuty() *pagerDutyService {
	s := &pagerDutyService{r: r, limit: limiter{most: 120, span: time.Minute}}
	r.route(append(r.cfg.Alerts, config.Receiver{Name: "pagerduty", Type: receiver.PagerDuty, URLs: r.listen(s), Token: "routing-key"})...)
	return s
}

func (r *rig) listen(h http.Handler) []canary.Secret {
	server := httptest.NewServer(h)
	r.Cleanup(server.Close)
	return []canary.Secret{canary.Secret(server.URL)}
}

func (s *pagerDutyService) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var e pagerDutyEvent
	err := json.NewDecoder(http.MaxBytesReader(w, req.Body, 512<<10)).Decode(&e)
	if p := e.Payload; err != nil || e.DedupKey == "" || len(e.DedupKey) > 255 ||
		e.Action == "trigger" && (p == nil || p.Summary == "" || len(p.Summary) > 1024 || p.Source == "" || p.Severity == "") {
		s.r.Errorf("PagerDuty refuses %+v (%v)", e, err)
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	if !strings.HasPrefix(e.RoutingKey, "routing-key") {
		http.Error(w, "Invalid routing key", http.StatusBadRequest)
		return
	}
	if s.limit.refuses(w, s.r.now()) {
		return
	}
	i := slices.IndexFunc(s.alerts, func(a *pagerDutyAlert) bool {
		return a.opening.RoutingKey == e.RoutingKey && a.opening.DedupKey == e.DedupKey && a.state != "resolved"
	})
	switch {
	case i < 0 && e.Action == "trigger":
		s.alerts = append(s.alerts, &pagerDutyAlert{e, "ringing"})
	case i >= 0 && e.Action == "acknowledge":
		s.alerts[i].state = "acknowledged"
	case i >= 0 && e.Action == "resolve":
		s.alerts[i].state = "resolved"
	}
	if s.loseAnswer {
		s.loseAnswer = false
		w.WriteHeader(http.StatusGatewayTimeout)
		return
	}
	w.WriteHeader(http.StatusAccepted)
}

// want compares every alert there has been, as "severity state".
func (s *pagerDutyService) want(want ...string) {
	s.r.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	var got []string
	for _, a := range s.alerts {
		got = append(got, a.opening.Payload.Severity+" "+a.state)
	}
	if !slices.Equal(got, want) {
		s.r.Fatalf("PagerDuty has %q, want %q", got, want)
	}
}

// slackChannel keeps messages as chat.postMessage is documented to: one a second, within
// the limits on text and blocks, and a reply under a message that is not itself a reply.
type slackChannel struct {
	r     *rig
	mu    sync.Mutex
	limit limiter
	posts []slackPost
}

type slackPost struct {
	channel, ts, thread, text string
	// inChannel reports that people who never opened the thread see it.
	inChannel bool
}

func (r *rig) slackChannel() *slackChannel {
	c := &slackChannel{r: r, limit: limiter{most: 1, span: time.Second}}
	r.route(append(r.cfg.Alerts, config.Receiver{Name: "slack", Type: receiver.Slack, URLs: r.listen(c), Token: "xoxb-secret", Channel: "#oncall"})...)
	return c
}

func (c *slackChannel) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.limit.refuses(w, c.r.now()) {
		return
	}
	p := slackPost{ts: fmt.Sprintf("1700000000.%06d", len(c.posts)), thread: req.FormValue("thread_ts"), text: req.FormValue("text")}
	p.channel = req.FormValue("channel")
	p.inChannel = p.thread == "" || req.FormValue("reply_broadcast") == "true"
	if p.thread != "" && !slices.ContainsFunc(c.posts, func(parent slackPost) bool {
		return parent.channel == p.channel && parent.ts == p.thread && parent.thread == ""
	}) {
		c.r.Errorf("thread_ts %s is no message of the channel", p.thread)
	}
	var m slackMessage
	fits := json.Unmarshal([]byte(req.FormValue("blocks")), &m.Blocks) == nil && len(m.Blocks) <= 50 && utf8.RuneCountInString(p.text) <= 4000
	for _, b := range m.Blocks {
		fits = fits && (b.Text == nil || utf8.RuneCountInString(b.Text.Text) <= map[string]int{"header": 150, "section": 3000}[b.Type])
	}
	if !fits {
		c.r.Errorf("Slack refuses or cuts %s", p.text)
	}
	c.posts = append(c.posts, p)
	fmt.Fprintf(w, `{"ok":true,"channel":"C1","ts":%q}`, p.ts)
}

// want returns the latest post, which must be the nth.
func (c *slackChannel) want(n int) slackPost {
	c.r.Helper()
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.posts) != n {
		c.r.Fatalf("Slack has %d messages, want %d: %+v", len(c.posts), n, c.posts)
	}
	return c.posts[n-1]
}
