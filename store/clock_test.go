package store_test

import (
	"testing"
	"time"

	"crosstalk/canary"
	"crosstalk/internal/testkit/teststore"
	"crosstalk/store"
)

// endDue completes a target's queued rounds that are due, and counts the short ones.
func (f *fleet) endDue(t canary.Target, after store.Aftermath) (short int) {
	f.Helper()
	for _, r := range f.open(t.Name) {
		if r.State != canary.Queued || r.Slot.After(f.now.Add(time.Millisecond)) {
			continue
		}
		_, err := f.ClaimRound(f.Context(), &r, t, f.now)
		f.must(err)
		r.State = canary.Completed
		f.must(f.EndRound(f.Context(), &r, f.now, func(*canary.State) store.Aftermath { return after }))
		if after = (store.Aftermath{}); r.Kind == canary.ShortRound {
			short++
		}
	}
	return short
}

// play serves t for span, a step at a time, and counts the short rounds that ran.
func (f *fleet) play(t canary.Target, span, step time.Duration) (short int) {
	for range span / step {
		f.now = f.now.Add(step)
		f.serve(t)
		short += f.endDue(t, store.Aftermath{})
	}
	return short
}

func TestSlotsComeRoundAgainAfterAStepBack(t *testing.T) {
	eachFleet(t, func(f *fleet) {
		target := teststore.Target("prod")
		f.play(target, time.Hour, 5*time.Minute)
		f.now = f.now.Add(-time.Hour)
		if got := f.play(target, 9*time.Second, 3*time.Second); got != 1 {
			f.Errorf("%d short rounds within 9 s of the step, want 1", got)
		}
		if got := f.play(target, time.Hour, 5*time.Minute); got != 12 {
			f.Errorf("%d short rounds in the repeated hour, want 12", got)
		}
		if got := f.countEvents("", canary.ClockSteppedBack); got != 1 {
			f.Errorf("%d events of the step, want 1", got)
		}
		f.must(f.Sequence(f.Context()))
	})
}

func TestTimersKeepWhatTheyHadLeftAfterAStepBack(t *testing.T) {
	eachFleet(t, func(f *fleet) {
		ctx, target := f.Context(), teststore.Target("prod")
		target.Caps.RequestsPerMinute = 6
		f.SetRouting(store.Routing{Routes: []store.Route{{Receiver: "pager"}}, RemindEvery: time.Hour})
		f.serve(target)
		running := f.claim(target)
		f.endDue(target, store.Aftermath{
			Next:     []store.NextRound{{Kind: canary.VisitRound, At: f.now.Add(5 * time.Minute)}},
			Findings: []canary.Finding{{Kind: canary.SharedCache, Target: "prod", At: f.now, Scenario: canary.Prefix, Summary: "Shared."}},
		})
		teststore.Leak(f, f.Store, target, f.now)
		page, err := f.ClaimMessage(ctx, "pager", "", f.now)
		f.must(err)
		f.must(f.EndAttempt(ctx, page, store.Attempt{}, f.now))
		_, err = f.AddSilence(ctx, store.Silence{Until: f.now.Add(time.Second), Author: "ada", Reason: "Work."}, f.now)
		f.must(err)
		_, err = f.Pace(ctx, target, 0, f.now)
		f.must(err)
		f.must(f.StayAway(ctx, "prod", f.now.Add(time.Minute), f.now))
		_, err = f.ChoreDone(ctx, "checkpoints", f.now)
		f.must(err)

		f.now = f.now.Add(-24 * time.Hour)
		step := f.now
		if at, err := f.Pace(ctx, target, 0, f.now); err != nil || at.Sub(f.now) != 10*time.Second {
			f.Errorf("the next request waits %s (%v), want 10s", at.Sub(f.now), err)
		}
		if _, may, err := f.Approach(ctx, "prod", false, f.now); err != nil || !may {
			f.Errorf("the endpoint is still kept away from (%v)", err)
		}
		f.play(target, 9*time.Second, 3*time.Second)
		visits := 0
		for _, r := range f.open("prod") {
			if r.Kind == canary.VisitRound && r.Slot.Sub(step).Round(time.Minute) == 5*time.Minute {
				visits++
			}
		}
		if visits != 1 {
			f.Errorf("no visit is due 5 minutes after the step: %+v", f.open("prod"))
		}
		if silences, err := f.Silences(ctx, f.now); err != nil || len(silences) > 0 {
			f.Errorf("silences = %+v (%v), want none", silences, err)
		}
		if done, err := f.ChoreDone(ctx, "checkpoints", f.now); err != nil || done.After(f.now) {
			f.Errorf("checkpoints count as done until %s (%v)", done, err)
		}

		f.now = step.Add(16 * time.Minute)
		f.must(f.ReapRounds(ctx, f.now))
		if got := f.round(running.ID).State; got != canary.Failed {
			f.Errorf("a round whose process died is %s, want failed", got)
		}
		f.must(f.ReviewIncidents(ctx, f.now))
		f.must(f.PromoteDeliveries(ctx, f.now))
		for _, want := range []store.Notice{store.NoticeReminder, store.NoticeOpened} {
			m, err := f.ClaimMessage(ctx, "pager", "", f.now)
			if err != nil || m.Notice != want {
				f.Fatalf("message = %q (%v), want %s", m.Notice, err, want)
			}
			f.must(f.EndAttempt(ctx, m, store.Attempt{}, f.now))
		}
		f.must(f.ReviewIncidents(ctx, f.now))
		if m, err := f.ClaimMessage(ctx, "pager", "", f.now); err == nil {
			f.Errorf("a further %s was sent", m.Notice)
		}
	})
}

func TestReplicasWhoseClocksDifferDoNotFight(t *testing.T) {
	eachFleet(t, func(f *fleet) {
		target := teststore.Target("prod")
		target.Schedule = "@every 10s"
		f.serve(target)
		f.endDue(target, store.Aftermath{})
		short := 0
		for range 30 {
			f.now = f.now.Add(2 * time.Second)
			for i, behind := range []time.Duration{0, 4 * time.Second, time.Hour} {
				f.must(f.replicas[i].HandOutSlots(f.Context(), f.now.Add(-behind)))
			}
			short += f.endDue(target, store.Aftermath{})
		}
		if steps := f.countEvents("", canary.ClockSteppedBack); short != 6 || steps != 0 {
			f.Errorf("%d short rounds and %d steps in a minute, want 6 and none", short, steps)
		}
	})
}

func TestThinnedProbingIsRecordedOnce(t *testing.T) {
	eachFleet(t, func(f *fleet) {
		target := teststore.Target("prod")
		want := func(thinned, restored int) {
			f.Helper()
			if a, b := f.countEvents("prod", canary.ProbingThinned), f.countEvents("prod", canary.ProbingRestored); a != thinned || b != restored {
				f.Errorf("thinned %d times and restored %d, want %d and %d", a, b, thinned, restored)
			}
			summary, err := f.replicas[0].TargetSummary(f.Context(), "prod", f.now)
			f.must(err)
			if summary.Thinned != (thinned > restored) {
				f.Errorf("the summary says thinned = %t", summary.Thinned)
			}
		}
		for range 5 { // Each round takes three slots.
			for range 3 {
				f.serve(target)
				f.now = f.now.Add(5 * time.Minute)
			}
			f.endDue(target, store.Aftermath{})
		}
		want(1, 0)
		f.now = f.now.Add(-5 * time.Minute)
		f.play(target, 30*time.Minute, 5*time.Minute)
		want(1, 1)
	})
}
