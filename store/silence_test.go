package store_test

import (
	"reflect"
	"testing"
	"time"

	"crosstalk/canary"
	"crosstalk/store"
)

func TestSilenceHasAnAuthorAndAnEnd(t *testing.T) {
	eachOnCallDesk(t, func(d *onCallDesk) {
		ctx := d.Context()
		add := func(change func(*store.Silence)) (store.Silence, error) {
			m := store.Silence{Target: "prod", Kind: canary.Blindness, Labels: map[string]string{"team": "a"}, Until: d.now.Add(time.Hour), Author: "ada", Reason: "Upgrade."}
			change(&m)
			return d.s.AddSilence(ctx, m, d.now)
		}
		for want, change := range map[string]func(*store.Silence){
			"the actor's name is empty":       func(m *store.Silence) { m.Author = "" },
			"the reason is empty":             func(m *store.Silence) { m.Reason = "" },
			"the silence must end":            func(m *store.Silence) { m.Until = time.Time{} },
			"a silence lasts at most 90 days": func(m *store.Silence) { m.Until = d.now.AddDate(0, 0, 91) },
			`no target named "prd"`:           func(m *store.Silence) { m.Target = "prd" },
			`"leak" is not a kind`:            func(m *store.Silence) { m.Kind = "leak" },
			"the label's value is empty":      func(m *store.Silence) { m.Labels["team"] = "" },
		} {
			_, err := add(change)
			d.wantInvalid(err, want)
		}

		m, err := add(func(*store.Silence) {})
		d.must(err)
		if all, err := d.s.Silences(ctx, d.now); err != nil || !reflect.DeepEqual(all, []store.Silence{m}) {
			d.Errorf("silences = %+v, %v; want %+v", all, err, m)
		}
		d.must(d.s.EndSilence(ctx, m.ID, "bob", d.now))
		d.wantInvalid(d.s.EndSilence(ctx, m.ID, "bob", d.now), "silence 1 has already ended")
		if all, err := d.s.Silences(ctx, d.now); err != nil || len(all) > 0 {
			d.Errorf("after its end, silences = %+v, %v", all, err)
		}
		d.wantEvents(0,
			`03:00:00 ada silenced "Upgrade." map[from:2026-09-01T03:00:00Z kind:blind labels:{"team":"a"} silence_id:1 until:2026-09-01T04:00:00Z]`,
			`03:00:00 bob silence_ended "" map[silence_id:1]`)
	})
}
