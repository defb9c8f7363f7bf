// Command detect measures what Crosstalk catches in the simulator, and what it
// wrongly reports of a healthy one. It prints Markdown tables.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"crosstalk/internal/sim"
	"crosstalk/internal/testkit/testbed"
	"crosstalk/store"
)

type bench struct {
	seeds, parallel, replies, days, yearDays, patience int
	faults, modes, backgrounds                         string

	// Set for one gauge at a time.
	settings   string        // The target's, in a check.
	healthyFor time.Duration // How long a served target is healthy first. Zero is an hour.
}

func main() {
	var b bench
	flag.IntVar(&b.seeds, "seeds", 20, "runs for each figure")
	flag.IntVar(&b.parallel, "parallel", 10, "runs at once; most of a run is spent waiting on simulated latency")
	flag.IntVar(&b.replies, "replies", 1_000_000, "healthy replies to scan")
	flag.IntVar(&b.days, "days", 30, "days in the month part")
	flag.IntVar(&b.yearDays, "year-days", 365, "days in the year part")
	flag.IntVar(&b.patience, "patience", 7, "days for which to serve the nonsense case before giving up")
	flag.StringVar(&b.faults, "faults", "", "only these faults or behaviours, separated by commas")
	flag.StringVar(&b.modes, "modes", "copy,fragment,splice,loop", "the reply modes, separated by commas")
	flag.StringVar(&b.backgrounds, "backgrounds", "", "only these shares of background traffic: 0 or 0.95")
	only := flag.String("only", "", "only these parts: faults, cloudflare, cases, context, fleet, replies, month, year")
	flag.Parse()

	parts := []struct {
		name string
		run  func(context.Context) error
	}{
		{"faults", b.eachFault}, {"cloudflare", b.cloudflare}, {"cases", b.cases}, {"context", b.context}, {"fleet", b.fleet},
		{"replies", b.healthyReplies}, {"month", b.month}, {"year", b.year},
	}
	for _, part := range parts {
		if !chosen(*only, part.name) {
			continue
		}
		if err := part.run(context.Background()); err != nil {
			fmt.Fprintf(os.Stderr, "%s: %v\n", part.name, err)
			os.Exit(1)
		}
	}
}

func chosen[S ~string](list string, name S) bool {
	return list == "" || slices.Contains(strings.Split(list, ","), string(name))
}

// overSeeds runs one measurement for each seed.
func overSeeds[T any](b bench, parallel int, measure func(seed uint64) (T, error)) ([]T, error) {
	results := make([]T, b.seeds)
	var g errgroup.Group
	g.SetLimit(parallel)
	for i := range results {
		g.Go(func() (err error) {
			results[i], err = measure(uint64(i + 1))
			return err
		})
	}
	return results, g.Wait()
}

// withBed runs fn with a new simulator and a new database.
func withBed(ctx context.Context, cfg sim.Config, opts testbed.Options, fn func(*testbed.Bed, *sim.Server) error) (err error) {
	engine, err := sim.New(cfg)
	if err != nil {
		return err
	}
	if opts.DataDir, err = os.MkdirTemp("", "crosstalk-detect-"); err != nil {
		return err
	}
	defer os.RemoveAll(opts.DataDir)
	if opts.Store, err = store.Open(ctx, store.Config{DataDir: opts.DataDir}); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, opts.Store.Close()) }()
	opts.Endpoint, opts.Seed = engine, cfg.Seed
	bed, err := testbed.New(opts)
	if err != nil {
		return err
	}
	defer bed.Close()
	return fn(bed, engine)
}

// column returns one figure of each result that has it, in order.
func column[T any](results []T, figure func(T) (float64, bool)) []float64 {
	var values []float64
	for _, r := range results {
		if v, ok := figure(r); ok {
			values = append(values, v)
		}
	}
	slices.Sort(values)
	return values
}

func median(sorted []float64) float64 {
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// spread writes the median and the worst of sorted values.
func spread(sorted []float64, format string) string {
	if len(sorted) == 0 {
		return "–"
	}
	return fmt.Sprintf(format+" (at most "+format+")", median(sorted), sorted[len(sorted)-1])
}

func count[T any](results []T, yes func(T) bool) int {
	return len(column(results, func(r T) (float64, bool) { return 0, yes(r) }))
}
