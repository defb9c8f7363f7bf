-- +goose Up

CREATE TABLE incidents (
    id              INTEGER PRIMARY KEY AUTOINCREMENT,
    target          TEXT NOT NULL,
    kind            TEXT NOT NULL,
    severity        TEXT NOT NULL,
    labels          TEXT NOT NULL DEFAULT '{}', -- the target's, when it opened
    summary         TEXT NOT NULL,
    findings        BIGINT NOT NULL,
    conclusion      TEXT NOT NULL DEFAULT '',
    opened_at       BIGINT NOT NULL,
    alert_at        BIGINT NOT NULL DEFAULT 0,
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
CREATE INDEX incidents_target ON incidents (target, id);
CREATE INDEX incidents_resolved ON incidents (resolved_at);

-- The outbox: one notice about one incident, or one drill, for one receiver.
CREATE TABLE deliveries (
    id           INTEGER PRIMARY KEY AUTOINCREMENT,
    incident_id  BIGINT REFERENCES incidents ON DELETE CASCADE, -- NULL for a drill
    drill_id     TEXT NOT NULL,
    receiver     TEXT NOT NULL,
    notice       TEXT NOT NULL,
    actor        TEXT NOT NULL,
    text         TEXT NOT NULL,
    state        TEXT NOT NULL,
    message      TEXT NOT NULL DEFAULT '', -- shared by those sent as one, and kept across attempts
    thread       TEXT NOT NULL DEFAULT '', -- the receiver's own name for the message
    attempts     BIGINT NOT NULL DEFAULT 0,
    last_error   TEXT NOT NULL DEFAULT '',
    created_at   BIGINT NOT NULL,
    due_at       BIGINT NOT NULL,
    retry_at     BIGINT NOT NULL DEFAULT 0,
    leased_until BIGINT NOT NULL DEFAULT 0,
    ended_at     BIGINT NOT NULL DEFAULT 0
);
CREATE UNIQUE INDEX deliveries_opening ON deliveries (incident_id, receiver) WHERE notice = 'opened';
CREATE INDEX deliveries_incident ON deliveries (incident_id, id);
CREATE INDEX deliveries_message ON deliveries (message);
CREATE INDEX deliveries_unsent ON deliveries (receiver, id) WHERE ended_at = 0;

-- An empty target, kind or set of labels matches all.
CREATE TABLE silences (
    id        INTEGER PRIMARY KEY AUTOINCREMENT,
    target    TEXT NOT NULL,
    kind      TEXT NOT NULL,
    labels    TEXT NOT NULL,
    starts_at BIGINT NOT NULL,
    ends_at   BIGINT NOT NULL,
    author    TEXT NOT NULL,
    reason    TEXT NOT NULL
);
CREATE INDEX silences_end ON silences (ends_at);

-- A row goes when it expires. Its event stays.
CREATE TABLE acceptances (
    target TEXT NOT NULL,
    kind   TEXT NOT NULL,
    owner  TEXT NOT NULL,
    reason TEXT NOT NULL,
    until  BIGINT NOT NULL,
    PRIMARY KEY (target, kind)
);
