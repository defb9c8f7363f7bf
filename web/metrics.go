package web

import (
	"cmp"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"

	"crosstalk/canary"
)

// Metrics counts what this process does. It is safe for concurrent use. Every
// label is a target's name or one of a fixed list of words.
type Metrics struct {
	registry                                            *prometheus.Registry
	probes, statuses, answers, tokens, rounds, findings *prometheus.CounterVec
	decoys                                              prometheus.Counter
	duration, firstToken                                *prometheus.HistogramVec

	mu sync.Mutex
	// targets holds the names that the last scrape saw.
	targets map[string]bool
}

// NewMetrics returns metrics with nothing counted yet.
func NewMetrics() *Metrics {
	m := &Metrics{registry: prometheus.NewRegistry()}
	m.registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		c := prometheus.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, append([]string{"target"}, labels...))
		m.registry.MustRegister(c)
		return c
	}
	histogram := func(name, help string) *prometheus.HistogramVec {
		buckets := []float64{0.1, 0.3, 1, 3, 10, 30, 100, 300}
		h := prometheus.NewHistogramVec(prometheus.HistogramOpts{Name: name, Help: help, Buckets: buckets}, []string{"target"})
		m.registry.MustRegister(h)
		return h
	}
	m.probes = counter("crosstalk_probes_total", "Probes sent, by verdict; none is a control or a planned cancel.", "scenario", "verdict")
	m.statuses = counter("crosstalk_probe_statuses_total", "Probes sent, by how the request ended.", "status")
	m.answers = counter("crosstalk_answers_total", "Answers to a probe's own question, by mark.", "answer")
	m.tokens = counter("crosstalk_tokens_total", "Tokens that the endpoint reported.", "direction")
	m.rounds = counter("crosstalk_rounds_total", "Rounds that ended.", "kind", "state")
	m.findings = counter("crosstalk_findings_total", "Findings.", "kind")
	m.decoys = prometheus.NewCounter(prometheus.CounterOpts{
		Name: "crosstalk_decoy_hits_total", Help: "Replies that matched part of a marker never sent: the chance rate of marker_fragment.",
	})
	m.registry.MustRegister(m.decoys)
	m.duration = histogram("crosstalk_probe_duration_seconds", "Time from an answered probe's first byte to its reply's last.")
	m.firstToken = histogram("crosstalk_first_token_seconds", "Time from the end of a streamed probe's upload to its first token.")
	return m
}

// WatchLag reports what lag returns at each scrape.
func (m *Metrics) WatchLag(lag func() (delay time.Duration, behind bool)) {
	m.registry.MustRegister(
		prometheus.NewGaugeFunc(prometheus.GaugeOpts{
			Name: "crosstalk_round_delay_seconds", Help: "How long a short round has lately waited for this replica and its database.",
		}, func() float64 { delay, _ := lag(); return delay.Seconds() }),
		prometheus.NewGaugeFunc(prometheus.GaugeOpts{
			Name: "crosstalk_replica_behind", Help: "1 while that delay makes most short rounds late.",
		}, func() float64 {
			if _, behind := lag(); behind {
				return 1
			}
			return 0
		}))
}

// ObserveProbe counts a probe that has ended. One that was never sent is left out.
func (m *Metrics) ObserveProbe(p canary.Probe) {
	o := p.Outcome
	if o.Status == canary.Unsent {
		return
	}
	m.probes.WithLabelValues(p.Target, string(p.Scenario), cmp.Or(string(o.Verdict), "none")).Inc()
	m.statuses.WithLabelValues(p.Target, string(o.Status)).Inc()
	if o.Answer != "" {
		m.answers.WithLabelValues(p.Target, string(o.Answer)).Inc()
	}
	// The counts are the endpoint's word, and a counter panics on a negative one.
	m.tokens.WithLabelValues(p.Target, "prompt").Add(float64(max(o.Usage.Prompt, 0)))
	m.tokens.WithLabelValues(p.Target, "reply").Add(float64(max(o.Usage.Reply, 0)))
	if o.Status != canary.Answered {
		return
	}
	m.duration.WithLabelValues(p.Target).Observe(o.Duration.Seconds())
	if o.FirstToken > 0 {
		m.firstToken.WithLabelValues(p.Target).Observe(o.Wait().Seconds())
	}
}

// ObserveFinding counts a finding.
func (m *Metrics) ObserveFinding(f canary.Finding) {
	m.findings.WithLabelValues(f.Target, string(f.Kind)).Inc()
}

// ObserveDecoy counts a chance match with part of a decoy.
func (m *Metrics) ObserveDecoy() { m.decoys.Inc() }

// ObserveRound counts a round that has ended.
func (m *Metrics) ObserveRound(r canary.Round) {
	m.rounds.WithLabelValues(r.Target, string(r.Kind), string(r.State)).Inc()
}

// follow drops the series of targets that have left the config. It starts a new
// target's grave findings at zero, or increase() would miss the first.
func (m *Metrics) follow(targets []canary.Target) {
	m.mu.Lock()
	defer m.mu.Unlock()
	current := make(map[string]bool, len(targets))
	for _, t := range targets {
		if current[t.Name] = true; m.targets[t.Name] {
			continue
		}
		for _, kind := range canary.Kinds() {
			if kind.Grave() {
				m.findings.WithLabelValues(t.Name, string(kind))
			}
		}
	}
	for name := range m.targets {
		if current[name] {
			continue
		}
		for _, vec := range []*prometheus.MetricVec{
			m.probes.MetricVec, m.statuses.MetricVec, m.answers.MetricVec, m.tokens.MetricVec,
			m.rounds.MetricVec, m.findings.MetricVec, m.duration.MetricVec, m.firstToken.MetricVec,
		} {
			vec.DeletePartialMatch(prometheus.Labels{"target": name})
		}
	}
	m.targets = current
}
