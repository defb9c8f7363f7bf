package web

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"crosstalk/canary"
	"crosstalk/internal/base/version"
	"crosstalk/store"
)

func describe(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc(name, help, labels, nil)
}

var (
	verdictGauge   = describe("crosstalk_target_verdict", "1 for the target's verdict, else 0. A stale pass is blind.", "target", "verdict")
	coverageGauge  = describe("crosstalk_coverage_age_seconds", "Age of the oldest clean probe that coverage rests on.", "target", "depth")
	pausedGauge    = describe("crosstalk_target_paused", "1 while probing is paused.", "target")
	budgetGauge    = describe("crosstalk_budget_used_ratio", "Share of the UTC day's budget that is spent.", "target")
	sharedGauge    = describe("crosstalk_shared_budget_used_ratio", "Share of a pool's budget for the UTC day that is spent, or of the fleet's where pool is empty.", "pool")
	listingGauge   = describe("crosstalk_model_list_ok", "0 if the latest reading of a template's model list may have missed a model.", "template")
	incidentsGauge = describe("crosstalk_incidents_unresolved", "Incidents that are open or acknowledged.", "target", "kind", "severity")
	pendingGauge   = describe("crosstalk_deliveries_pending", "Alerts that are due and not yet delivered.", "receiver")
	oldestGauge    = describe("crosstalk_delivery_oldest_pending_seconds", "How long the oldest of those has waited.", "receiver")
	databaseGauge  = describe("crosstalk_database_up", "1 if the database answered this scrape.")
	reloadGauge    = describe("crosstalk_config_reload_ok", "0 if the latest reload of the config was refused.")
	buildGauge     = describe("crosstalk_build_info", "Always 1.", "version")
)

func (s *server) metricsHandler() func(*call) error {
	shared := prometheus.NewRegistry()
	shared.MustRegister(storeCollector{s})
	handler := promhttp.HandlerFor(prometheus.Gatherers{shared, s.Metrics.registry}, promhttp.HandlerOpts{})
	return func(c *call) error {
		s.Metrics.follow(c.cfg.Targets)
		handler.ServeHTTP(c.w, c.r)
		return nil
	}
}

// storeCollector reads the store at each scrape, so every replica reports the same.
type storeCollector struct{ *server }

// Describe implements prometheus.Collector. Sending nothing leaves it unchecked.
func (storeCollector) Describe(chan<- *prometheus.Desc) {}

// Collect implements prometheus.Collector.
func (s storeCollector) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), databaseWait)
	defer cancel()
	g, now := gauges(out), time.Now()
	g.set(buildGauge, 1, version.String())
	g.flag(reloadGauge, s.ReloadError() == nil)

	err := s.collectTargets(ctx, g, now)
	if err == nil {
		err = s.collectAlerting(ctx, g, now)
	}
	if err == nil {
		err = s.collectFleet(ctx, g, now)
	}
	if g.flag(databaseGauge, err == nil); err != nil {
		s.Logger.Warn("scrape could not read the database", "error", err)
	}
}

// collectTargets reports a configured target that it cannot read as blind.
func (s storeCollector) collectTargets(ctx context.Context, g gauges, now time.Time) error {
	verdicts := map[string]canary.Verdict{}
	for _, t := range s.Config.Config().Targets {
		verdicts[t.Name] = canary.Blind
	}
	targets, err := s.Store.TargetSummaries(ctx, now)
	if err != nil {
		targets = nil
	}
	for _, t := range targets {
		name := t.Config.Name
		verdicts[name] = t.Standing.Verdict
		g.flag(pausedGauge, t.Paused, name)
		for depth, at := range map[string]time.Time{"short": t.Standing.ShortAt, "deep": t.Standing.DeepAt} {
			if !at.IsZero() {
				g.set(coverageGauge, now.Sub(at).Seconds(), name, depth)
			}
		}
		if t.Allowance.Daily > 0 {
			g.set(budgetGauge, float64(t.Spent)/float64(t.Allowance.Daily), name)
		}
	}
	for name, verdict := range verdicts {
		for _, v := range canary.Verdicts() {
			g.flag(verdictGauge, v == verdict, name, string(v))
		}
	}
	return err
}

func (s storeCollector) collectAlerting(ctx context.Context, g gauges, now time.Time) error {
	incidents, err := s.Store.Incidents(ctx, store.IncidentFilter{Unresolved: true})
	if err != nil {
		return err
	}
	for _, i := range incidents {
		g.set(incidentsGauge, 1, i.Target, string(i.Kind), string(i.Severity))
	}
	backlogs, err := s.Store.PendingDeliveries(ctx)
	for _, b := range backlogs {
		waited := time.Duration(0)
		if b.Count > 0 {
			waited = max(now.Sub(b.OldestDue), 0)
		}
		g.set(pendingGauge, float64(b.Count), b.Receiver)
		g.set(oldestGauge, waited.Seconds(), b.Receiver)
	}
	return err
}

type gauges chan<- prometheus.Metric

func (g gauges) set(desc *prometheus.Desc, value float64, labels ...string) {
	g <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
}

func (g gauges) flag(desc *prometheus.Desc, on bool, labels ...string) {
	value := 0.0
	if on {
		value = 1
	}
	g.set(desc, value, labels...)
}
