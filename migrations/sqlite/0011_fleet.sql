-- +goose Up

-- What is known of each template's models. config names the targets and templates
-- of the replica that last started or reloaded. Whoever moves due_at reads the list.
CREATE TABLE listings (
    template TEXT PRIMARY KEY,
    config   TEXT NOT NULL,
    due_at   BIGINT NOT NULL,
    body     TEXT NOT NULL
);

-- A keyed hash of each secret of the config, by its field, in one row.
CREATE TABLE secret_likenesses (body TEXT NOT NULL);
INSERT INTO secret_likenesses (body) VALUES ('{}');

-- The target's pool, and what it asks of the budgets that it shares. The claim counts
-- while it is served, and on the UTC day of a check.
ALTER TABLE targets ADD COLUMN pool TEXT NOT NULL DEFAULT '';
ALTER TABLE targets ADD COLUMN claim TEXT NOT NULL DEFAULT '{}';
ALTER TABLE targets ADD COLUMN claim_day BIGINT NOT NULL DEFAULT 0;
