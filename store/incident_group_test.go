package store_test

import (
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"crosstalk/canary"
	"crosstalk/internal/testkit/teststore"
	"crosstalk/store"
)

func recordKind(t *testing.T, s *store.Store, target string, kind canary.Kind, now time.Time) error {
	f := canary.Finding{Kind: kind, Target: target, At: now, Summary: "It is amiss."}
	return s.Record(t.Context(), store.Batch{Round: canary.Round{Target: target}, Findings: []canary.Finding{f}}, now)
}

func TestIncidentsThatOpenTogetherAndShareATieFormAGroup(t *testing.T) {
	t.Parallel()
	teststore.Each(t, func(t *testing.T, s *store.Store) {
		var targets []canary.Target
		add := func(name, url, pool, cluster string) {
			target := teststore.Target(name)
			target.URL, target.Caps.Pool, target.Labels = url, pool, map[string]string{"cluster": cluster, "team": "inference"}
			targets = append(targets, target)
		}
		add("a", "https://gateway.example/a/v1", "", "")
		add("b", "https://gateway.example/b/v1", "gpu", "")
		add("pooled", "https://pooled.example/v1", "gpu", "east")
		add("labelled", "https://labelled.example/v1", "", "east")
		add("apart", "https://gateway.example:8443/v1", "", "west")
		start := time.Now()
		teststore.Must(t, s.ServeTargets(t.Context(), targets, start))
		s.SetRouting(store.Routing{Grouping: canary.Grouping{By: []string{"endpoint", "pool", "label:cluster"}}})

		var first []int64
		for i, c := range []struct {
			target string
			kind   canary.Kind
			minute time.Duration
			group  int64
		}{
			{"a", canary.WrongAnswer, 0, 1},
			{"b", canary.UsageMismatch, 1, 1},
			{"apart", canary.CrossTenantLeak, 1, 3},
			{"pooled", canary.CrossTenantLeak, 25, 1},
			{"labelled", canary.CrossTenantLeak, 50, 1},
			{"b", canary.CrossTenantLeak, 90, 6}, // It is too late.
			{"a", canary.CrossTenantLeak, 91, 1}, // A twin never is.
			{"a", canary.Blindness, 92, 8},
			{"b", canary.Blindness, 93, 8},
		} {
			teststore.Must(t, recordKind(t, s, c.target, c.kind, start.Add(c.minute*time.Minute)))
			got, err := s.Incident(t.Context(), int64(i+1))
			if err != nil || got.GroupID != c.group {
				t.Errorf("%s on %s is in group %d, want %d (%v)", c.kind, c.target, got.GroupID, c.group, err)
			}
			if c.group == 1 {
				first = append(first, got.ID)
			}
		}
		listed, err := s.Incidents(t.Context(), store.IncidentFilter{GroupID: 1})
		teststore.Must(t, err)
		if slices.Reverse(first); !slices.EqualFunc(listed, first, func(i canary.Incident, id int64) bool { return i.ID == id }) {
			t.Errorf("group 1 lists %+v, want %v", listed, first)
		}
	})
}

func TestIncidentsThatOpenAtOnceStartOneGroup(t *testing.T) {
	t.Parallel()
	teststore.Each(t, func(t *testing.T, s *store.Store) {
		var targets []canary.Target
		for i := range 8 {
			targets = append(targets, teststore.Target(fmt.Sprint("model-", i)))
		}
		teststore.Must(t, s.ServeTargets(t.Context(), targets, time.Now()))
		var wg sync.WaitGroup
		for _, target := range targets {
			wg.Go(func() {
				if err := recordKind(t, s, target.Name, canary.CrossTenantLeak, time.Now()); err != nil {
					t.Error(err)
				}
			})
		}
		wg.Wait()
		all, err := s.Incidents(t.Context(), store.IncidentFilter{})
		teststore.Must(t, err)
		if len(all) != len(targets) || slices.ContainsFunc(all, func(i canary.Incident) bool { return i.GroupID != all[0].GroupID }) {
			t.Errorf("incidents = %+v, want one group", all)
		}
	})
}
