-- +goose Up

-- Committed rows that wait for their place in a log.
CREATE TABLE ledger_queue (
    id   INTEGER PRIMARY KEY AUTOINCREMENT,
    log  TEXT NOT NULL,
    kind TEXT NOT NULL,
    ids  TEXT NOT NULL
);
