-- +goose Up

-- The sessions that were signed out of and have yet to expire. No cookie can be made from a row.
CREATE TABLE ended_sessions (
    id         TEXT PRIMARY KEY,
    expires_at BIGINT NOT NULL
);
