package web

import (
	"slices"
	"time"

	"crosstalk/canary"
	"crosstalk/store"
)

// silenceStatus is a silence with its reach.
type silenceStatus struct {
	store.Silence
	Targets int `json:"targets" doc:"How many of the config's targets it covers. Zero suggests a mistyped label."`
}

// Title says what is muted.
func (m silenceStatus) Title() string {
	m.Kind = canary.Kind(words(m.Kind))
	return capitalise(m.Scope())
}

func (c *call) silenceStatus(m store.Silence) silenceStatus {
	status := silenceStatus{Silence: m}
	for _, t := range c.cfg.Targets {
		if m.Covers(t.Name, t.Labels) {
			status.Targets++
		}
	}
	return status
}

type silenceList struct {
	Silences []silenceStatus `json:"silences" doc:"Those in force or yet to start."`
}

func listSilences(c *call, _ nothing) (silenceList, error) {
	all, err := c.Store.Silences(c.ctx, c.now)
	l := silenceList{make([]silenceStatus, len(all))}
	for i, m := range all {
		l.Silences[i] = c.silenceStatus(m)
	}
	return l, err
}

// silencesInForce leaves out the maintenance windows that have yet to start.
func (c *call) silencesInForce() ([]silenceStatus, error) {
	l, err := listSilences(c, nothing{})
	return slices.DeleteFunc(l.Silences, func(m silenceStatus) bool { return m.From.After(c.now) }), err
}

type silenceInput struct {
	Target string            `json:"target,omitempty" doc:"Default: any."`
	Kind   canary.Kind       `json:"kind,omitempty" doc:"Default: any."`
	Labels map[string]string `json:"labels,omitempty" doc:"A target must have them all."`
	All    bool              `json:"all,omitempty" doc:"Must be set to silence everything, leaks included: when target, kind and labels are all left out."`
	From   time.Time         `json:"from,omitzero" doc:"Default: now. A later time makes a maintenance window."`
	Until  time.Time         `json:"until,omitzero" doc:"Give this or for."`
	For    string            `json:"for,omitempty" doc:"How long it lasts, such as 90m or 48h."`
	Reason string            `json:"reason"`
}

type madeSilence struct {
	silenceStatus
	receipt
}

func addSilence(c *call, in silenceInput) (madeSilence, error) {
	if in.Until.IsZero() == (in.For == "") {
		return madeSilence{}, invalid("Give either until or for.")
	}
	if in.From.Before(c.now) {
		in.From = c.now
	}
	if in.For != "" {
		length, err := time.ParseDuration(in.For)
		if err != nil {
			return madeSilence{}, invalid("for must be a length of time in minutes or hours, such as 90m or 48h.")
		}
		in.Until = in.From.Add(length)
	}
	if !in.All && in.Target == "" && in.Kind == "" && len(in.Labels) == 0 {
		return madeSilence{}, invalid("This would mute every alert, leaks included. Name a target, a kind or a label, or set all.")
	}
	m := store.Silence{Target: in.Target, Kind: in.Kind, Labels: in.Labels, From: in.From, Until: in.Until, Author: c.user.Name, Reason: in.Reason}
	// A program may silence targets before it adds them. A person has mistyped.
	if status := c.silenceStatus(m); status.Targets == 0 && len(m.Labels) > 0 && !c.forProgram() {
		return madeSilence{}, invalid("No target matches, so this would mute nothing. Check the label's spelling and case on a target's page.")
	}
	m, err := c.Store.AddSilence(c.ctx, m, c.now)
	told := changed("Silence %d mutes %s from %s until %s UTC.", m.ID, m.Scope(), utc(m.From), utc(m.Until))
	return madeSilence{c.silenceStatus(m), told}, err
}

func endSilence(c *call, _ nothing) (receipt, error) {
	return changed("Silence %d has ended.", c.id), c.Store.EndSilence(c.ctx, c.id, c.user.Name, c.now)
}

type silencesPage struct {
	silenceList
	acceptanceList
}

func showSilences(c *call, _ nothing) (p silencesPage, err error) {
	if p.silenceList, err = listSilences(c, nothing{}); err != nil {
		return p, err
	}
	p.acceptanceList, err = listAcceptances(c, nothing{})
	return p, err
}
