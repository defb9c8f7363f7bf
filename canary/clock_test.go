package canary

import (
	"reflect"
	"testing"
	"time"
)

func TestProbesKeepTheirAgeWhenTheClockStepsBack(t *testing.T) {
	t.Parallel()
	s := planned()
	s.SetClock(noon)
	s.Fold(testTarget, ladder(testWindow, noon), noon)
	stepped := noon.Add(-26 * time.Hour)
	s.SetClock(stepped)
	wantStanding(t, s, stepped.Add(time.Hour), Pass)
	wantStanding(t, s, stepped.Add(3*time.Hour), Blind)
	if next := s.NextReview(stepped); next.After(stepped.Add(3 * time.Hour)) {
		t.Errorf("the next review is at %s, after the probes have gone stale", next)
	}
}

func TestReplicaWhoseClockLagsALittleMovesNothing(t *testing.T) {
	t.Parallel()
	s := planned()
	s.SetClock(noon)
	if s.SetClock(noon.Add(-time.Minute)); !s.Cells[0].PlannedAt.Equal(noon) || !s.ChangedAt.Equal(noon) {
		t.Errorf("planned at %s and changed at %s, want both at noon", s.Cells[0].PlannedAt, s.ChangedAt)
	}
}

// eachTime calls visit for every time within v, giving empty slices one element on the way.
func eachTime(v reflect.Value, path string, visit func(path string, t *time.Time)) {
	switch {
	case v.Type() == reflect.TypeFor[time.Time]():
		visit(path, v.Addr().Interface().(*time.Time))
	case v.Kind() == reflect.Struct:
		for field, value := range v.Fields() {
			if field.IsExported() {
				eachTime(value, path+"."+field.Name, visit)
			}
		}
	case v.Kind() == reflect.Slice:
		if v.Len() == 0 {
			v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		}
		eachTime(v.Index(0), path, visit)
	case v.Kind() == reflect.Map:
		for _, value := range v.Seq2() {
			eachTime(value.Elem(), path, visit)
		}
	}
}

func TestEveryTimeInTheStateFollowsTheClock(t *testing.T) {
	t.Parallel()
	s := &State{Tenants: map[string]*Party{"alpha": {}}, Backends: map[string]*Party{"one": {}}}
	eachTime(reflect.ValueOf(s).Elem(), "State", func(_ string, at *time.Time) { *at = noon })
	stepped := noon.Add(-time.Hour)
	s.SetClock(stepped)
	eachTime(reflect.ValueOf(s).Elem(), "State", func(path string, at *time.Time) {
		if !at.Equal(stepped) {
			t.Errorf("%s was left at %s", path, at)
		}
	})
}
