-- +goose Up

-- What sort of reply it was. Outcomes from before this migration have none.
ALTER TABLE outcomes ADD COLUMN mark TEXT NOT NULL DEFAULT '';

-- The code of the reason, while the verdict is blind.
ALTER TABLE targets ADD COLUMN cause TEXT NOT NULL DEFAULT '';
