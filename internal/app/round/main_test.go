package round_test

import (
	"net/http"
	"os"
	"slices"
	"testing"
	"time"

	"crosstalk/canary"
	"crosstalk/internal/app/round"
	"crosstalk/internal/sim"
	"crosstalk/internal/testkit/testbed"
	"crosstalk/internal/testkit/testpg"
	"crosstalk/internal/testkit/teststore"
	"crosstalk/store"
)

func TestMain(m *testing.M) { os.Exit(testpg.Main(m)) }

var must = teststore.Must

// smallWindow keeps tests quick. The real sizes are in the end-to-end tests.
const smallWindow = 32768

// morning is where a served bed's clock starts, clear of the budget's midnight.
var morning = time.Date(2030, time.March, 4, 6, 0, 0, 0, time.UTC)

// lengthsOnly switches off the scenarios that do not work by length.
const lengthsOnly = "scenarios: {cancel: false, burst: false, return: false, lookalike: false, prefix: false}"

func newSim(t *testing.T, cfg sim.Config) *sim.Server {
	t.Helper()
	if cfg.Window == 0 {
		cfg.Window = smallWindow
	}
	server, err := sim.New(cfg)
	must(t, err)
	return server
}

// instant returns a simulator that takes no time to answer.
func instant(t *testing.T, cfg sim.Config) *sim.Server {
	t.Helper()
	cfg.PrefillRate, cfg.DecodeRate = sim.Instant, sim.Instant
	return newSim(t, cfg)
}

func bedOn(t *testing.T, s *store.Store, endpoint http.Handler, settings string) *testbed.Bed {
	t.Helper()
	bed, err := testbed.New(testbed.Options{Store: s, DataDir: t.TempDir(), Endpoint: endpoint, Settings: settings, Seed: 1, Start: morning})
	must(t, err)
	t.Cleanup(bed.Close)
	return bed
}

func newBed(t *testing.T, endpoint http.Handler, settings string) *testbed.Bed {
	t.Helper()
	return bedOn(t, teststore.Open(t, store.Config{DataDir: t.TempDir()}), endpoint, settings)
}

func check(t *testing.T, endpoint http.Handler, settings string) *round.Report {
	t.Helper()
	return checkOn(t, newBed(t, endpoint, settings))
}

func checkOn(t *testing.T, bed *testbed.Bed) *round.Report {
	t.Helper()
	report, err := bed.Check(t.Context())
	must(t, err)
	return report
}

func kindsOf(findings []canary.Finding) []canary.Kind {
	var kinds []canary.Kind
	for _, f := range findings {
		kinds = append(kinds, f.Kind)
	}
	slices.Sort(kinds)
	return slices.Compact(kinds)
}

func wantVerdict(t *testing.T, bed *testbed.Bed, want canary.Verdict) canary.Standing {
	t.Helper()
	standing, err := bed.Standing(t.Context())
	must(t, err)
	if standing.Verdict != want {
		t.Fatalf("verdict = %s (%s), want %s", standing.Verdict, standing.Reason, want)
	}
	return standing
}

func unresolved(t *testing.T, bed *testbed.Bed, kind canary.Kind) []canary.Incident {
	t.Helper()
	incidents, err := bed.Store.Incidents(t.Context(), store.IncidentFilter{Kind: kind, Unresolved: true})
	must(t, err)
	return incidents
}
