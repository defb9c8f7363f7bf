package web

import (
	"time"

	"crosstalk/canary"
	"crosstalk/store"
)

type silenceList struct {
	Silences []store.Silence `json:"silences" doc:"Those in force or yet to start."`
}

func listSilences(c *call, _ nothing) (silenceList, error) {
	all, err := c.Store.Silences(c.ctx, c.now)
	return silenceList{list(all)}, err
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

func addSilence(c *call, in silenceInput) (store.Silence, error) {
	if in.Until.IsZero() == (in.For == "") {
		return store.Silence{}, invalid("Give either until or for.")
	}
	if in.From.Before(c.now) {
		in.From = c.now
	}
	if in.For != "" {
		length, err := time.ParseDuration(in.For)
		if err != nil {
			return store.Silence{}, invalid("for must be a length of time in minutes or hours, such as 90m or 48h.")
		}
		in.Until = in.From.Add(length)
	}
	if !in.All && in.Target == "" && in.Kind == "" && len(in.Labels) == 0 {
		return store.Silence{}, invalid("This would mute every alert, leaks included. Name a target, a kind or a label, or set all.")
	}
	return c.Store.AddSilence(c.ctx, store.Silence{
		Target: in.Target, Kind: in.Kind, Labels: in.Labels, From: in.From, Until: in.Until, Author: c.user.Name, Reason: in.Reason,
	}, c.now)
}

func endSilence(c *call, _ nothing) (nothing, error) {
	return nothing{}, c.Store.EndSilence(c.ctx, c.id, c.user.Name, c.now)
}

type acceptanceList struct {
	Acceptances []store.Acceptance `json:"acceptances"`
}

func listAcceptances(c *call, _ nothing) (acceptanceList, error) {
	all, err := c.Store.Acceptances(c.ctx, c.now)
	return acceptanceList{list(all)}, err
}

type acceptanceInput struct {
	Kind   canary.Kind `json:"kind" doc:"A kind whose verdict is suspect."`
	Owner  string      `json:"owner"`
	Reason string      `json:"reason"`
	Until  time.Time   `json:"until"`
}

func acceptKind(c *call, in acceptanceInput) (store.Acceptance, error) {
	a := store.Acceptance{Target: c.name(), Kind: in.Kind, Owner: in.Owner, Reason: in.Reason, Until: in.Until}
	if _, err := c.Store.TargetSummary(c.ctx, a.Target, c.now); err != nil {
		return a, err
	}
	return a, c.Store.Accept(c.ctx, a, c.user.Name, c.now)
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
