package schedule

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

func TestATimeOfDayRunsOnceOnEachDayOfTheYear(t *testing.T) {
	t.Parallel()
	// Santiago and Havana change at midnight, Lord Howe by half an hour, and Troll by two.
	for _, name := range []string{"Europe/Paris", "America/New_York", "America/Santiago", "America/Havana", "Australia/Lord_Howe", "Antarctica/Troll", "Asia/Kolkata"} {
		zone, err := time.LoadLocation(name)
		if err != nil {
			t.Fatal(err)
		}
		for _, at := range []string{"0 0", "30 0", "30 1", "0 2", "15 2", "30 2", "0 3", "30 23"} {
			s, err := Parse(fmt.Sprintf("CRON_TZ=%s %s * * *", name, at))
			if err != nil {
				t.Fatal(err)
			}
			slot, moved := time.Date(2026, 12, 31, 23, 59, 0, 0, zone), 0
			for day := 1; day <= 365; day++ {
				slot = s.Next(slot).In(zone)
				if slot.YearDay() != day {
					t.Fatalf("%s in %s: slot %d of the year is at %s", at, name, day, slot)
				}
				if fmt.Sprint(slot.Minute(), slot.Hour()) != at {
					moved++
				}
			}
			if moved > 1 {
				t.Errorf("%s in %s: %d slots are at another time of day", at, name, moved)
			}
		}
	}
}

func TestSlotsAroundAChangeOfClocks(t *testing.T) {
	t.Parallel()
	const spring, autumn = "2027-03-28T00:00:00Z", "2027-10-31T00:00:00Z" // Paris changes an hour later.
	for _, c := range []struct{ spec, from, want string }{
		{"30 2 * * *", spring, "28 01:00, 29 00:30"},
		{"30 2 * * *", autumn, "31 00:30, 01 01:30"},
		{"30 2 * * 0", spring, "28 01:00, 04 00:30"},
		{"0,30 2,3 * * *", spring, "28 01:00, 28 01:30, 29 00:00"},
		{"30 2,3 * * *", autumn, "31 00:30, 31 02:30, 01 01:30"},
		{"30 * * * *", spring, "28 00:30, 28 01:30, 28 02:30"},
		{"30 * * * *", autumn, "31 00:30, 31 01:30, 31 02:30"},
	} {
		s, err := Parse("CRON_TZ=Europe/Paris " + c.spec)
		if err != nil {
			t.Fatal(err)
		}
		from, _ := time.Parse(time.RFC3339, c.from)
		for _, want := range strings.Split(c.want, ", ") {
			slot := s.Next(from)
			// A replica that starts at any moment between two slots agrees.
			for at := from; at.Before(slot) && at.Sub(from) < 3*time.Hour; at = at.Add(5 * time.Minute) {
				if got := s.Next(at).Format("02 15:04"); got != want {
					t.Errorf("%s: after %s comes %s, want %s", c.spec, at, got, want)
				}
			}
			from = slot
		}
	}
}
