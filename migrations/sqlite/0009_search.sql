-- +goose Up

-- For the probe that a provider names by its request id.
CREATE INDEX outcomes_request ON outcomes (request_id, probe_id) WHERE request_id <> '';

-- For the audit trail's filters.
CREATE INDEX events_type ON events (type, id);
CREATE INDEX events_actor ON events (actor, id);
