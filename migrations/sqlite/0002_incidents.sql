-- +goose Up

CREATE TABLE incidents (
    id              INTEGER PRIMARY KEY AUTOINCREMENT,
    target          TEXT NOT NULL,
    kind            TEXT NOT NULL,
    severity        TEXT NOT NULL,
    summary         TEXT NOT NULL,
    findings        BIGINT NOT NULL,
    conclusion      TEXT NOT NULL DEFAULT '',
    opened_at       BIGINT NOT NULL,
    last_finding_at BIGINT NOT NULL,
    notified_at     BIGINT NOT NULL DEFAULT 0,
    acknowledged_at BIGINT NOT NULL DEFAULT 0,
    acknowledged_by TEXT NOT NULL DEFAULT '',
    resolved_at     BIGINT NOT NULL DEFAULT 0,
    resolved_by     TEXT NOT NULL DEFAULT '',
    resolution      TEXT NOT NULL DEFAULT '',
    verified        BOOLEAN NOT NULL DEFAULT FALSE
);
CREATE UNIQUE INDEX incidents_unresolved ON incidents (target, kind) WHERE resolved_at = 0;
