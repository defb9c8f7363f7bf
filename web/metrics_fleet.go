package web

import (
	"context"
	"time"
)

// collectFleet reports the model lists and the budgets that targets share.
func (s storeCollector) collectFleet(ctx context.Context, g gauges, now time.Time) error {
	listings, err := s.Store.Listings(ctx)
	if err != nil {
		return err
	}
	for template, l := range listings {
		g.flag(listingGauge, l.Problem == "", template)
	}
	done := map[string]bool{}
	for _, t := range s.Config.Config().Targets {
		for pool, daily := range t.SharedBudgets() {
			if done[pool] {
				continue
			}
			spent, err := s.Store.SpentTogether(ctx, pool, now)
			if err != nil {
				return err
			}
			done[pool] = true
			g.set(sharedGauge, float64(t.Budget.Amount(spent))/float64(daily), pool)
		}
	}
	return nil
}
