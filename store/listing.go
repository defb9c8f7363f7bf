package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"time"

	"crosstalk/canary"
)

// Listings returns what is known of the models of each template that is served.
func (s *Store) Listings(ctx context.Context) (map[string]canary.Listing, error) {
	listings := map[string]canary.Listing{}
	err := eachRow(ctx, s.read, func(row scanner) error {
		var template string
		var l canary.Listing
		err := row.Scan(&template, jsonColumn{&l})
		listings[template] = l
		return err
	}, `SELECT template, body FROM listings`)
	if err != nil {
		return nil, fmt.Errorf("read the templates' models: %w", err)
	}
	return listings, nil
}

// ServeTemplates makes these the templates whose lists are read, by replicas whose
// config has that id. One that is left out forgets its models.
func (s *Store) ServeTemplates(ctx context.Context, templates []canary.Target, configID string, now time.Time) error {
	err := s.inTx(ctx, func(tx *sql.Tx) error {
		// Replicas that start together must lock the rows in one order.
		for _, t := range slices.SortedFunc(slices.Values(templates), func(a, b canary.Target) int { return cmp.Compare(a.Name, b.Name) }) {
			_, err := tx.ExecContext(ctx, `INSERT INTO listings (template, config, due_at, body) VALUES ($1, $2, $3, '{}')
				ON CONFLICT (template) DO UPDATE SET config = $2, due_at = $3`, t.Name, configID, micros(now.Add(t.Discover.Every)))
			if err != nil {
				return err
			}
		}
		_, err := tx.ExecContext(ctx, `DELETE FROM listings WHERE config <> $1`, configID)
		return err
	})
	if err != nil {
		return fmt.Errorf("store the templates: %w", err)
	}
	return nil
}

// listingTakeover is how late a reading must be for a replica with another config
// to make it, as when the only one with the latest has gone.
const listingTakeover = time.Minute

// TakeDueTemplates returns those of the templates whose lists the caller is to read
// now. Each turn goes to one replica.
func (s *Store) TakeDueTemplates(ctx context.Context, templates []canary.Target, configID string, now time.Time) (taken []canary.Target, _ error) {
	due := map[string]time.Time{}
	err := eachRow(ctx, s.read, func(row scanner) error {
		var template, config string
		var at time.Time
		err := row.Scan(&template, &config, timeColumn{&at})
		if config == configID || now.Sub(at) > listingTakeover {
			due[template] = at
		}
		return err
	}, `SELECT template, config, due_at FROM listings`)
	for _, t := range templates {
		next := now.Add(t.Discover.Every)
		// A turn that is further off than the next was set before the clock stepped back.
		if at, ok := due[t.Name]; err != nil || !ok || at.After(now) && at.Before(next.Add(clockTolerance)) {
			continue
		}
		var ours bool
		ours, err = changed(ctx, s.db, `UPDATE listings SET due_at = $3 WHERE template = $1 AND due_at = $2`, t.Name, micros(due[t.Name]), micros(next))
		if ours {
			taken = append(taken, t)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("take a turn at the model lists: %w", err)
	}
	return taken, nil
}

// ChangeListing replaces a template's listing by what fn makes of it, under its lock.
func (s *Store) ChangeListing(ctx context.Context, template string, fn func(canary.Listing) canary.Listing) error {
	err := s.inTx(ctx, func(tx *sql.Tx) error {
		var l canary.Listing
		err := tx.QueryRowContext(ctx, `UPDATE listings SET due_at = due_at WHERE template = $1 RETURNING body`, template).Scan(jsonColumn{&l})
		if errors.Is(err, sql.ErrNoRows) {
			return nil // A later config has no such template.
		} else if err != nil {
			return err
		}
		_, err = tx.ExecContext(ctx, `UPDATE listings SET body = $2 WHERE template = $1`, template, jsonText(fn(l)))
		return err
	})
	if err != nil {
		return fmt.Errorf("store the models of template %q: %w", template, err)
	}
	return nil
}
