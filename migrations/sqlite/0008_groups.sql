-- +goose Up

-- Incidents that are taken for one fault share a group, named by the id of its first.
ALTER TABLE incidents ADD COLUMN group_id BIGINT NOT NULL DEFAULT 0;
UPDATE incidents SET group_id = id;
UPDATE incidents SET group_id = (
    SELECT min(twin.id) FROM incidents twin WHERE twin.target = incidents.target AND twin.resolved_at = 0
        AND twin.kind IN ('cross_tenant_leak', 'cross_request_leak', 'wrong_answer'))
WHERE resolved_at = 0 AND kind IN ('cross_tenant_leak', 'cross_request_leak', 'wrong_answer');
CREATE INDEX incidents_group ON incidents (group_id, id);

-- What an incident's target may share a fault through, as when the incident opened.
CREATE TABLE incident_ties (
    incident_id BIGINT NOT NULL REFERENCES incidents ON DELETE CASCADE,
    tie         TEXT NOT NULL,
    PRIMARY KEY (incident_id, tie)
);

-- For an opening that joined an earlier page: that page's message.
ALTER TABLE deliveries ADD COLUMN joined TEXT NOT NULL DEFAULT '';
CREATE INDEX deliveries_joined ON deliveries (joined);
