-- +goose Up

-- The latest time that any replica has read from its clock, in one row.
CREATE TABLE clock (seen_at BIGINT NOT NULL);
INSERT INTO clock (seen_at) VALUES (0);

-- Since when the endpoint has kept asking us to stay away, and until when it last
-- asked. retry_at is when it is next tried.
ALTER TABLE targets ADD COLUMN retry_since BIGINT NOT NULL DEFAULT 0;
ALTER TABLE targets ADD COLUMN retry_asked BIGINT NOT NULL DEFAULT 0;

-- When the pool's rates were last booked, by the clock that they were booked on.
ALTER TABLE pools ADD COLUMN booked_at BIGINT NOT NULL DEFAULT 0;

-- The round's place in its pool's line for tokens.
ALTER TABLE leases ADD COLUMN saving_since BIGINT NOT NULL DEFAULT 0;

-- How far slots skipped for an overlap outnumber those that ran, and whether that
-- has been recorded as thinned probing.
ALTER TABLE cursors ADD COLUMN overlap_lead BIGINT NOT NULL DEFAULT 0;
ALTER TABLE cursors ADD COLUMN thinned BOOLEAN NOT NULL DEFAULT FALSE;
