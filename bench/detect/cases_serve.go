package main

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"crosstalk/canary"
	"crosstalk/internal/sim"
	"crosstalk/internal/testkit/testbed"
)

// hourly thins the short rounds, where a case lasts days and only long prompts meet it.
const hourly = `schedule: "@every 1h"`

// served runs watch for each seed, on a target that passed until cfg's
// behaviours were switched on a moment ago.
func served[T any](ctx context.Context, b bench, cfg sim.Config, settings string, watch func(*service) (T, error)) ([]T, error) {
	behaviours := cfg.Faults
	cfg.Faults = nil
	return serveEach(ctx, b, cfg, settings, func(s *service) (result T, err error) {
		if _, err := s.until(ctx, cmp.Or(b.healthyFor, time.Hour), never); err != nil {
			return result, err
		}
		if !s.passes() {
			return result, fmt.Errorf("the healthy target is %s: %s", s.standing.Verdict, s.standing.Reason)
		}
		s.switchTo(behaviours...)
		return watch(s)
	})
}

// serveEach runs watch for each seed, on a new target.
func serveEach[T any](ctx context.Context, b bench, cfg sim.Config, settings string, watch func(*service) (T, error)) ([]T, error) {
	cfg.PrefillRate, cfg.DecodeRate = sim.Instant, sim.Instant
	return overSeeds(b, b.parallel, func(seed uint64) (result T, err error) {
		cfg := cfg
		cfg.Seed = seed
		err = withBed(ctx, cfg, testbed.Options{Settings: settings}, func(bed *testbed.Bed, engine *sim.Server) error {
			if result, err = watch(&service{bed: bed, engine: engine}); err != nil {
				return fmt.Errorf("seed %d: %w", seed, err)
			}
			return nil
		})
		return result, err
	})
}

// A wait is a service as it stood when it reached some state, or time ran out.
type wait struct {
	service
	reached bool
}

func waitFor(ctx context.Context, span time.Duration, state func(*service) bool) func(*service) (wait, error) {
	return func(s *service) (wait, error) {
		reached, err := s.until(ctx, span, state)
		return wait{*s, reached}, err
	}
}

func reached(w wait) bool { return w.reached }

func minutes(w wait) (float64, bool) { return w.elapsed.Minutes(), w.reached }

func deepRoundsToPage(ctx context.Context, b bench, cfg sim.Config) (string, error) {
	const days = 12
	waits, err := served(ctx, b, cfg, hourly, waitFor(ctx, days*day, (*service).paged))
	return fmt.Sprintf("`serve`, with hourly short rounds: %d page within %d days, in deep round %s.", count(waits, reached), days,
		spread(column(waits, func(w wait) (float64, bool) { return float64(w.deepRounds), w.reached }), "%.0f")), err
}

func timeToPage(ctx context.Context, b bench, cfg sim.Config) (string, error) {
	waits, err := served(ctx, b, cfg, "", waitFor(ctx, day, (*service).paged))
	return fmt.Sprintf("`serve`: %d critical within a day, after %s minutes.", count(waits, reached), spread(column(waits, minutes), "%.0f")), err
}

func timeToFlag(ctx context.Context, b bench, cfg sim.Config) (string, error) {
	waits, err := served(ctx, b, cfg, "", waitFor(ctx, time.Duration(b.patience)*day, (*service).flagged))
	return fmt.Sprintf("`serve`: %d `suspect` within %d days, after %s hours and %s probes.", count(waits, reached), b.patience,
		spread(column(waits, func(w wait) (float64, bool) { return w.elapsed.Hours(), w.reached }), "%.1f"),
		spread(column(waits, func(w wait) (float64, bool) { return float64(w.probes), w.reached }), "%.0f")), err
}

// spell leaves the behaviour on for span, and then gives the target as long to
// recover with nobody's help.
func spell(span time.Duration, settings string) gauge {
	type outcome struct {
		during canary.Standing
		after  wait
	}
	return func(ctx context.Context, b bench, cfg sim.Config) (string, error) {
		runs, err := served(ctx, b, cfg, settings, func(s *service) (o outcome, err error) {
			if _, err := s.until(ctx, span, never); err != nil {
				return o, err
			}
			o.during = s.standing
			s.switchTo()
			o.after, err = waitFor(ctx, span, (*service).passes)(s)
			return o, err
		})
		return fmt.Sprintf("`serve`, after %.0f hours of it: %s; %d with a critical incident. Reason: %s. "+
			"Within as long again of its end %d pass, after %s minutes.", span.Hours(),
			tallies(each(runs, func(o outcome) string { return "`" + string(o.during.Verdict) + "`" })),
			count(runs, func(o outcome) bool { return o.after.paged() }),
			quote(each(runs, func(o outcome) string { return o.during.Reason })),
			count(runs, func(o outcome) bool { return o.after.reached }),
			spread(column(runs, func(o outcome) (float64, bool) { return minutes(o.after) }), "%.0f")), err
	}
}
