package schedule

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"crosstalk/canary"
)

func TestParseRefusesWhatWouldNotRunAsWritten(t *testing.T) {
	t.Parallel()
	for spec, want := range map[string]string{
		"": "empty", "CRON_TZ=UTC": "no times", "TZ=UTC\t": "no times", "0 0 30 2 *": "never", ", * * * *": "never",
		"@every 0s": "whole number", "@every -5m": "whole number", "@every 1500ms": "whole number", "sometimes": "not a schedule",
	} {
		if _, err := Parse(spec); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Parse(%q) = %v, want an error with %q", spec, err, want)
		}
	}
}

func TestReplicasAgreeOnSlots(t *testing.T) {
	t.Parallel()
	s, err := Spread("@every 5m", "prod")
	if err != nil {
		t.Fatal(err)
	}
	slot := s.Next(reference)
	for _, late := range []time.Duration{0, time.Millisecond, 4 * time.Minute} {
		if got := s.Next(slot.Add(late)); !got.Equal(slot.Add(5 * time.Minute)) {
			t.Errorf("asked %s after a slot, the next is %s later", late, got.Sub(slot))
		}
	}
}

func TestDailyRoundsOfManyTargetsAreSpread(t *testing.T) {
	t.Parallel()
	perHour := map[int]int{}
	for i := range 40 {
		s, err := Entry{Kind: canary.DeepRound, Spec: "@daily"}.Slots(fmt.Sprintf("model-%d", i))
		if err != nil {
			t.Fatal(err)
		}
		perHour[s.Next(reference).Hour()]++
	}
	for hour, n := range perHour {
		if n > 6 {
			t.Errorf("%d of 40 deep rounds start in hour %d", n, hour)
		}
	}
}

func TestWeekendIsNotStaleness(t *testing.T) {
	t.Parallel()
	s, err := Parse("0 9,15 * * MON-FRI")
	if err != nil {
		t.Fatal(err)
	}
	if gap, busiest := s.LongestGap(), s.BusiestDay(); gap != 66*time.Hour || busiest != 2 {
		t.Errorf("longest gap = %s and busiest day = %d, want 66h and 2", gap, busiest)
	}
}
