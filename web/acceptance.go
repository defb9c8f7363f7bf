package web

import (
	"time"

	"crosstalk/canary"
	"crosstalk/store"
)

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

type madeAcceptance struct {
	store.Acceptance
	receipt
}

func acceptKind(c *call, in acceptanceInput) (madeAcceptance, error) {
	a := store.Acceptance{Target: c.name(), Kind: in.Kind, Owner: in.Owner, Reason: in.Reason, Until: in.Until}
	if err := c.checkTargets(a.Target); err != nil {
		return madeAcceptance{}, err
	}
	return madeAcceptance{a, changed("%s", describeAcceptance(a))}, c.Store.Accept(c.ctx, a, c.user.Name, c.now)
}

type withdrawalInput struct {
	Kind canary.Kind `json:"kind"`
	optionalReason
}

func withdrawAcceptance(c *call, in withdrawalInput) (receipt, error) {
	if err := c.checkTargets(c.name()); err != nil {
		return receipt{}, err
	}
	declared, err := c.Store.WithdrawAcceptance(c.ctx, c.name(), in.Kind, c.user.Name, in.Reason, c.now)
	next := "What still stands opens an incident."
	if declared {
		next = "The one that the config declares applies again."
	}
	return changed("The acceptance of %s on %s is withdrawn. %s", in.Kind, c.name(), next), err
}
