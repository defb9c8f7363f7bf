-- +goose Up

-- The marker, sealing and signing keys, each wrapped by the secret key.
CREATE TABLE keys (
    name    TEXT PRIMARY KEY,
    wrapped BLOB NOT NULL
);

-- A config without its secrets, named by its hash. Never changes.
CREATE TABLE snapshots (
    id     TEXT PRIMARY KEY,
    target TEXT NOT NULL,
    body   TEXT NOT NULL
);

-- The columns from verdict on are derived from state, for lists and timers.
CREATE TABLE targets (
    name        TEXT PRIMARY KEY,
    snapshot_id TEXT NOT NULL REFERENCES snapshots,
    served      BOOLEAN NOT NULL DEFAULT FALSE,
    retry_at    BIGINT NOT NULL DEFAULT 0,
    allowance   TEXT NOT NULL DEFAULT '{}',
    state       TEXT NOT NULL DEFAULT '{}',
    verdict     TEXT NOT NULL DEFAULT 'blind',
    reason      TEXT NOT NULL DEFAULT '',
    since       BIGINT NOT NULL,
    fresh_until BIGINT NOT NULL DEFAULT 0,
    short_at    BIGINT NOT NULL DEFAULT 0,
    deep_at     BIGINT NOT NULL DEFAULT 0,
    paused      BOOLEAN NOT NULL DEFAULT FALSE,
    review_at   BIGINT NOT NULL DEFAULT 0
);

-- The next slot of each schedule. Whoever moves it on hands out that slot.
CREATE TABLE cursors (
    target   TEXT NOT NULL REFERENCES targets,
    kind     TEXT NOT NULL,
    scenario TEXT NOT NULL,
    spec     TEXT NOT NULL,
    next_at  BIGINT NOT NULL,
    PRIMARY KEY (target, kind, scenario)
);
CREATE INDEX cursors_due ON cursors (next_at);

-- A row is locked to hand out a pool's permits. The times are when its declared
-- rates next have room.
CREATE TABLE pools (
    name        TEXT PRIMARY KEY,
    requests_at BIGINT NOT NULL DEFAULT 0,
    tokens_at   BIGINT NOT NULL DEFAULT 0
);

-- Reserved before probes leave, and corrected to reported usage afterwards.
CREATE TABLE spend (
    target  TEXT NOT NULL,
    day     BIGINT NOT NULL,
    account TEXT NOT NULL,
    tokens  BIGINT NOT NULL,
    money   BIGINT NOT NULL, -- millionths
    PRIMARY KEY (target, day, account)
);

-- Never changes once ended_at is set.
CREATE TABLE rounds (
    id            INTEGER PRIMARY KEY AUTOINCREMENT,
    target        TEXT NOT NULL,
    kind          TEXT NOT NULL,
    scenario      TEXT NOT NULL,
    slot          BIGINT NOT NULL,
    snapshot_id   TEXT NOT NULL,
    state         TEXT NOT NULL,
    verdict       TEXT NOT NULL DEFAULT '',
    reason        TEXT NOT NULL DEFAULT '',
    probes        BIGINT NOT NULL DEFAULT 0,
    started_at    BIGINT NOT NULL DEFAULT 0,
    ended_at      BIGINT NOT NULL DEFAULT 0
);
CREATE UNIQUE INDEX rounds_slot ON rounds (target, slot, kind, scenario);

-- One row for each round that has not ended.
CREATE TABLE leases (
    round_id      INTEGER PRIMARY KEY,
    target        TEXT NOT NULL,
    until         BIGINT NOT NULL,
    task          TEXT NOT NULL DEFAULT '',
    pool          TEXT NOT NULL DEFAULT '',
    permits       BIGINT NOT NULL DEFAULT 0,
    waiting_since BIGINT NOT NULL DEFAULT 0
);
CREATE INDEX leases_target ON leases (target);
CREATE INDEX leases_pool ON leases (pool);

-- A probe's intent, written before its request leaves. Never changes. Markers
-- are spelt from id, so an id is never used twice.
CREATE TABLE probes (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    round_id   BIGINT NOT NULL,
    created_at BIGINT NOT NULL,
    marker_of  BIGINT NOT NULL, -- 0 for its own marker, -1 for none, else the probe that first sent it
    tokens     BIGINT NOT NULL,
    band_low   BIGINT NOT NULL,
    band_high  BIGINT NOT NULL,
    target     TEXT NOT NULL,
    tenant     TEXT NOT NULL,
    scenario   TEXT NOT NULL,
    purpose    TEXT NOT NULL,
    pinned     TEXT NOT NULL,
    prompt     TEXT NOT NULL,
    delivery   TEXT NOT NULL
);
CREATE INDEX probes_round ON probes (round_id);
CREATE INDEX probes_target ON probes (target, id);

-- How a probe ended. Never changes.
CREATE TABLE outcomes (
    probe_id      INTEGER PRIMARY KEY,
    sent_at       BIGINT NOT NULL,
    uploaded      BIGINT NOT NULL,
    first_token   BIGINT NOT NULL,
    duration      BIGINT NOT NULL,
    prompt_tokens BIGINT NOT NULL,
    reply_tokens  BIGINT NOT NULL,
    cached_tokens BIGINT, -- NULL when not reported
    http_status   INTEGER NOT NULL,
    head          BOOLEAN NOT NULL,
    tail          BOOLEAN NOT NULL,
    caught        BOOLEAN NOT NULL,
    status        TEXT NOT NULL,
    verdict       TEXT NOT NULL,
    answer        TEXT NOT NULL,
    code          TEXT NOT NULL,
    finish        TEXT NOT NULL,
    request_id    TEXT NOT NULL,
    reply_id      TEXT NOT NULL,
    backend       TEXT NOT NULL,
    digest        BLOB
);

-- Reply text, compressed and sealed.
CREATE TABLE replies (
    probe_id INTEGER PRIMARY KEY,
    sealed   BLOB NOT NULL
);

-- Never changes. The donor's columns are zero where there is no donor.
CREATE TABLE findings (
    id           INTEGER PRIMARY KEY AUTOINCREMENT,
    incident_id  BIGINT NOT NULL, -- 0 if it joined none, as in `check`
    at           BIGINT NOT NULL,
    target       TEXT NOT NULL,
    kind         TEXT NOT NULL,
    round_id     BIGINT NOT NULL,
    scenario     TEXT NOT NULL,
    band_low     BIGINT NOT NULL,
    band_high    BIGINT NOT NULL,
    summary      TEXT NOT NULL,
    probe_id     BIGINT NOT NULL,
    tenant       TEXT NOT NULL,
    tokens       BIGINT NOT NULL,
    request_id   TEXT NOT NULL,
    backend      TEXT NOT NULL,
    donor_id     BIGINT NOT NULL,
    donor_target TEXT NOT NULL,
    donor_tenant TEXT NOT NULL,
    donor_at     BIGINT NOT NULL
);
CREATE UNIQUE INDEX findings_once ON findings (target, at, kind, probe_id, donor_id);
CREATE INDEX findings_incident ON findings (incident_id, id);
CREATE INDEX findings_probe ON findings (probe_id);

-- Never changes.
CREATE TABLE events (
    id          INTEGER PRIMARY KEY AUTOINCREMENT,
    at          BIGINT NOT NULL,
    type        TEXT NOT NULL,
    target      TEXT NOT NULL,
    incident_id BIGINT NOT NULL,
    actor       TEXT NOT NULL,
    text        TEXT NOT NULL,
    detail      TEXT NOT NULL
);
CREATE INDEX events_target ON events (target, at);
CREATE INDEX events_incident ON events (incident_id, id);

-- Outcomes summed by time and length, for pages. The grain is in seconds.
CREATE TABLE rollups (
    target        TEXT NOT NULL,
    grain         BIGINT NOT NULL,
    start         BIGINT NOT NULL,
    step          BIGINT NOT NULL, -- the upper end of canary.StepOf, or 0 past the window
    probes        BIGINT NOT NULL,
    leak          BIGINT NOT NULL,
    suspect       BIGINT NOT NULL,
    blind         BIGINT NOT NULL,
    pass          BIGINT NOT NULL,
    answers_right BIGINT NOT NULL,
    answers_wrong BIGINT NOT NULL,
    prompt_tokens BIGINT NOT NULL,
    reply_tokens  BIGINT NOT NULL,
    durations     BIGINT NOT NULL, -- how many answered probes duration sums
    duration      BIGINT NOT NULL,
    waits         BIGINT NOT NULL, -- how many streamed ones wait sums
    wait          BIGINT NOT NULL,
    PRIMARY KEY (target, grain, start, step)
);
