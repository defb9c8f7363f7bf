package evidence

import (
	"bytes"
	"net/http"
	"testing"

	"crosstalk/canary"
	"crosstalk/evidence/summary"
	"crosstalk/internal/sim"
	"crosstalk/internal/testkit/testbed"
)

// cacheUnreported hides a reply's count of cached tokens.
type cacheUnreported struct{ http.ResponseWriter }

func (w cacheUnreported) Write(p []byte) (int, error) {
	return w.ResponseWriter.Write(bytes.ReplaceAll(p, []byte("cached_tokens"), []byte("unread_tokens")))
}

func (w cacheUnreported) Unwrap() http.ResponseWriter { return w.ResponseWriter }

// The pack judges the cache test from the records, apart from the scenario that ran it.
func TestPackAndScenarioAgreeOnWhetherTheCacheWasTested(t *testing.T) {
	t.Parallel()
	const only = "context_tokens: 16384, scenarios: {burst: off, cancel: off, return: off, lookalike: off, recall: off, overflow: off}"
	for _, want := range []summary.Obstacle{"", summary.NoCacheSeen} {
		x := embeddedSite(t)
		engine, err := sim.New(sim.Config{Window: 16384})
		must(t, err)
		endpoint := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if want == summary.NoCacheSeen {
				w = cacheUnreported{w}
			}
			engine.ServeHTTP(w, r)
		})
		bed, err := testbed.New(testbed.Options{Store: x.s, DataDir: x.cfg.DataDir, Endpoint: endpoint, Settings: only, Start: march(1)})
		must(t, err)
		defer bed.Close()
		report, err := bed.Check(t.Context())
		must(t, err)
		_, sum := x.pack(days(1, 1))
		said, cache := report.State.Untested[string(canary.Prefix)], sum.Targets[0].Topics[summary.Cache]
		if cache.Obstacle != want || cache.Tested != (said == "") || cache.Tested != (want == "") {
			t.Errorf("the pack has %+v, and the scenario left out %q; want the obstacle %q", cache, said, want)
		}
	}
}
