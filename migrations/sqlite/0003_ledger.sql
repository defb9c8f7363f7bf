-- +goose Up

-- Committed rows that wait for their place in a log.
CREATE TABLE ledger_queue (
    id   INTEGER PRIMARY KEY AUTOINCREMENT,
    log  TEXT NOT NULL,
    kind TEXT NOT NULL,
    ids  TEXT NOT NULL
);

-- The signed state that each log is appended to. Its name is a target's, or ''
-- for the administration.
CREATE TABLE ledger_heads (
    log        TEXT PRIMARY KEY,
    public_key TEXT NOT NULL,
    open_at    BIGINT NOT NULL, -- the latest time on the open page, or 0 if it is empty
    signed     TEXT NOT NULL
);

-- The entries of each log's open page, as they were appended.
CREATE TABLE ledger_open (
    log     TEXT NOT NULL,
    first   BIGINT NOT NULL,
    entries BLOB NOT NULL,
    PRIMARY KEY (log, first)
);

-- Closed pages. The leaf and the subtrees stay for ever; the entries go once all
-- the rows that they name have expired.
CREATE TABLE ledger_pages (
    log            TEXT NOT NULL,
    first          BIGINT NOT NULL,
    latest         BIGINT NOT NULL,
    probes_left    BIGINT NOT NULL, -- rounds and probes that have not expired
    incidents_left BIGINT NOT NULL, -- findings and events that have not expired
    leaf           TEXT NOT NULL,
    subtrees       BLOB NOT NULL,
    entries        BLOB,
    PRIMARY KEY (log, first)
);

-- Scheduled work that one replica does for all: done_at is the last slot done.
CREATE TABLE ledger_chores (
    name         TEXT PRIMARY KEY,
    done_at      BIGINT NOT NULL,
    leased_until BIGINT NOT NULL
);

-- Each row names a probe or an incident that neither expires nor may be erased.
CREATE TABLE legal_holds (
    probe_id    BIGINT NOT NULL,
    incident_id BIGINT NOT NULL,
    PRIMARY KEY (probe_id, incident_id)
);

-- A probe does not expire while a finding names it as the donor.
CREATE INDEX findings_by_donor ON findings (donor_id);
