// Command speed measures Crosstalk's throughput, memory, punctuality and page
// times on a throwaway Postgres. It needs Linux, and prints Markdown.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"time"
)

type options struct {
	each, soak, punctual time.Duration
	targets, due, probes int
}

func main() {
	var o options
	flag.DurationVar(&o.each, "each", 10*time.Second, "how long each contender runs in each of three passes")
	flag.DurationVar(&o.soak, "soak", 20*time.Minute, "the length of the soak")
	flag.DurationVar(&o.punctual, "punctual", 2*time.Minute, "how long scheduled rounds are watched")
	flag.IntVar(&o.targets, "targets", 1000, "targets on one replica")
	flag.IntVar(&o.probes, "probes", 10_000_000, "probes stored for the page times")
	flag.IntVar(&o.due, "due", 400, "targets that are due every second in the throughput part")
	only := flag.String("only", "", "only these parts: throughput, memory, targets, overload, pages, soak")
	child := flag.String("child", "", "used by the benchmark to start parts of itself")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	var err error
	switch *child {
	case "endpoint":
		err = serveInstantly()
	case "long-probes":
		err = sendLongProbes(ctx, flag.Arg(0))
	default:
		err = run(ctx, o, *only)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "speed:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, o options, only string) error {
	s, err := newStage(ctx, o)
	if err != nil {
		return err
	}
	defer s.close()
	for _, part := range []struct {
		name string
		run  func(context.Context) error
	}{{"throughput", s.throughput}, {"memory", s.memory}, {"targets", s.manyTargets}, {"overload", s.overload}, {"pages", s.pages}, {"soak", s.soakMemory}} {
		if only != "" && !slices.Contains(strings.Split(only, ","), part.name) {
			continue
		}
		if err := part.run(ctx); err != nil {
			return fmt.Errorf("%s: %w", part.name, err)
		}
	}
	return nil
}

// quantile returns the value that a share q of values lie at or below.
func quantile[T int64 | float64 | time.Duration](values []T, q float64) T {
	return slices.Sorted(slices.Values(values))[int(q*float64(len(values)-1)+0.5)]
}
