package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"time"

	"crosstalk/canary"
	"crosstalk/internal/base/change"
)

// RecordSettings is RecordSettingsVia where it is not known how they arrived.
func (s *Store) RecordSettings(ctx context.Context, settings any, now time.Time) error {
	return s.RecordSettingsVia(ctx, settings, "", now)
}

// RecordSettingsVia notes the installation's own config, if it has changed.
func (s *Store) RecordSettingsVia(ctx context.Context, settings any, via change.Via, now time.Time) error {
	err := s.inTx(ctx, func(tx *sql.Tx) error {
		if _, err := lockLikenesses(ctx, tx); err != nil { // Replicas reload at the same moment.
			return err
		}
		id, err := insertSnapshot(ctx, tx, "", settings)
		if err != nil {
			return err
		}
		last, err := queryOne(ctx, tx, scanEvent, `SELECT `+eventColumns+` FROM events e
			WHERE target = '' AND type = $1 ORDER BY id DESC LIMIT 1`, canary.ConfigChanged)
		if errors.Is(err, ErrNotFound) {
			return s.configChanged(ctx, tx, "", id, via.Sentence("The settings were first recorded", ""), change.Detail(via, nil), now)
		} else if err != nil || last.Detail["snapshot_id"] == id {
			return err
		}
		fields, err := changesSince(ctx, tx, last.Detail["snapshot_id"], settings)
		if err != nil {
			return err
		}
		return s.configChanged(ctx, tx, "", id, via.Sentence("The settings changed", fields.String()), change.Detail(via, fields), now)
	})
	if err != nil {
		return fmt.Errorf("record the settings: %w", err)
	}
	return nil
}

// changesSince compares a snapshot with a config of the same type. Both are read
// back from JSON, so that neither holds a secret, or anything else that JSON leaves out.
func changesSince(ctx context.Context, tx *sql.Tx, snapshotID string, config any) (change.Fields, error) {
	body, err := queryOne(ctx, tx, scanValue[string], `SELECT body FROM snapshots WHERE id = $1`, snapshotID)
	if err != nil {
		return nil, err
	}
	read := func(text string) any {
		value := reflect.New(reflect.TypeOf(config)).Interface()
		_ = json.Unmarshal([]byte(text), value) // Another release's snapshot is read as far as it fits.
		return value
	}
	return change.Between(read(body), read(jsonText(config))), nil
}

func (s *Store) configChanged(ctx context.Context, tx *sql.Tx, target, snapshotID, text string, detail map[string]string, now time.Time) error {
	detail["snapshot_id"] = snapshotID
	_, err := s.insertEvent(ctx, tx, canary.Event{At: now, Type: canary.ConfigChanged, Target: target, Actor: canary.System, Text: text, Detail: detail})
	return err
}

// targetChanged records that t is served in place of the snapshot oldID, or of none.
func (s *Store) targetChanged(ctx context.Context, tx *sql.Tx, oldID string, t canary.Target, via change.Via, now time.Time) (err error) {
	var fields change.Fields
	text := via.Sentence("The target was added", "")
	switch {
	case t.Name == t.Template:
		text = via.Sentence("The template was found blind", "") + " " + t.Trouble
	case oldID != "":
		fields, err = changesSince(ctx, tx, oldID, t)
		text = via.Sentence("The config changed", fields.String())
	case t.Template != "":
		text = via.Sentence("The target was added", fmt.Sprintf("the endpoint of template %s lists the model %q", t.Template, t.Model))
	}
	if err != nil {
		return err
	}
	return s.configChanged(ctx, tx, t.Name, SnapshotID(t), text, change.Detail(via, fields), now)
}

// removal says why a target that had the config old is no longer served.
func (sv Serving) removal(old canary.Target) string {
	i := slices.IndexFunc(sv.Templates, func(t canary.Target) bool { return t.Name == old.Template })
	_, listed := sv.Listings[old.Template].Models[old.Model]
	switch {
	case i < 0:
		return sv.Via.Sentence("The target was removed from the config", "")
	case old.Name == old.Template:
		return sv.Via.Sentence("The template stopped being blind", "all its models are known")
	case !sv.Templates[i].Discover.Admits(old.Model):
		return sv.Via.Sentence("The target was removed", fmt.Sprintf("the patterns of template %s now leave out the model %q", old.Template, old.Model))
	case listed:
		return sv.Via.Sentence("The target was removed", fmt.Sprintf("another target now probes the model %q", old.Model))
	default:
		return sv.Via.Sentence("The target was removed", fmt.Sprintf("the endpoint no longer lists the model %q", old.Model))
	}
}

// RecordSecrets notes which secrets of a config have new values. Snapshots show
// only which are set, so this compares keyed hashes.
func (s *Store) RecordSecrets(ctx context.Context, config any, via change.Via, now time.Time) error {
	// The entry without a path shows whether the hashes were made with this key.
	likenesses := map[string]uint32{"": s.sealer.Likeness("secrets")}
	for path, secret := range change.Secrets(config) {
		likenesses[path] = s.sealer.Likeness("secret " + string(secret))
	}
	err := s.inTx(ctx, func(tx *sql.Tx) error {
		before, err := lockLikenesses(ctx, tx)
		if err != nil {
			return err
		}
		var fields change.Fields
		for _, path := range slices.Sorted(maps.Keys(likenesses)) {
			if was, ok := before[path]; ok && was != likenesses[path] && before[""] == likenesses[""] {
				hidden := canary.Secret("").String()
				fields = append(fields, change.Field{Path: path, Old: hidden, New: hidden})
			}
		}
		if _, err := tx.ExecContext(ctx, `UPDATE secret_likenesses SET body = $1`, jsonText(likenesses)); err != nil || fields == nil {
			return err
		}
		_, err = s.insertEvent(ctx, tx, canary.Event{
			At: now, Type: canary.SecretsChanged, Actor: canary.System,
			Text: via.Sentence("Secrets changed", fields.String()), Detail: change.Detail(via, fields),
		})
		return err
	})
	if err != nil {
		return fmt.Errorf("record which secrets changed: %w", err)
	}
	return nil
}

func lockLikenesses(ctx context.Context, tx *sql.Tx) (likenesses map[string]uint32, _ error) {
	err := tx.QueryRowContext(ctx, `UPDATE secret_likenesses SET body = body RETURNING body`).Scan(jsonColumn{&likenesses})
	return likenesses, err
}
