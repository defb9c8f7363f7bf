-- +goose Up

-- The views that docs/sql.md promises. A later migration may add a column at the end of
-- one, and nothing else. Unlike the tables, they have real times, and NULL for what is absent.

CREATE VIEW v1_rounds AS SELECT
    id, target, kind,
    NULLIF(scenario, '') AS scenario,
    strftime('%Y-%m-%dT%H:%M:%fZ', NULLIF(slot, 0) / 1000 / 1000.0, 'unixepoch') AS due_at,
    strftime('%Y-%m-%dT%H:%M:%fZ', NULLIF(started_at, 0) / 1000 / 1000.0, 'unixepoch') AS started_at,
    strftime('%Y-%m-%dT%H:%M:%fZ', NULLIF(ended_at, 0) / 1000 / 1000.0, 'unixepoch') AS ended_at,
    state,
    NULLIF(verdict, '') AS verdict,
    NULLIF(reason, '') AS reason,
    probes, snapshot_id
FROM rounds;

CREATE VIEW v1_probes AS SELECT
    p.id, p.round_id, p.target, p.tenant, p.scenario, p.purpose,
    strftime('%Y-%m-%dT%H:%M:%fZ', NULLIF(p.created_at, 0) / 1000 / 1000.0, 'unixepoch') AS created_at,
    strftime('%Y-%m-%dT%H:%M:%fZ', NULLIF(o.sent_at, 0) / 1000 / 1000.0, 'unixepoch') AS sent_at,
    p.tokens, p.band_low,
    NULLIF(p.band_high, 0) AS band_high,
    o.status,
    NULLIF(o.http_status, 0) AS http_status,
    NULLIF(o.code, '') AS code,
    NULLIF(o.verdict, '') AS verdict,
    NULLIF(o.answer, '') AS answer,
    NULLIF(o.mark, '') AS mark,
    o.caught,
    NULLIF(o.request_id, '') AS request_id,
    COALESCE(NULLIF(p.pinned, ''), NULLIF(o.backend, '')) AS backend,
    NULLIF(o.prompt_tokens, 0) AS prompt_tokens,
    NULLIF(o.reply_tokens, 0) AS reply_tokens,
    o.cached_tokens,
    NULLIF(o.first_token, 0) AS first_token_us,
    NULLIF(o.duration, 0) AS duration_us
FROM probes p LEFT JOIN outcomes o ON o.probe_id = p.id;

CREATE VIEW v1_findings AS SELECT
    id,
    NULLIF(incident_id, 0) AS incident_id,
    NULLIF(round_id, 0) AS round_id,
    NULLIF(probe_id, 0) AS probe_id,
    target, kind,
    strftime('%Y-%m-%dT%H:%M:%fZ', NULLIF(at, 0) / 1000 / 1000.0, 'unixepoch') AS found_at,
    summary,
    NULLIF(scenario, '') AS scenario,
    NULLIF(tenant, '') AS tenant,
    NULLIF(tokens, 0) AS tokens,
    NULLIF(request_id, '') AS request_id,
    NULLIF(backend, '') AS backend,
    NULLIF(donor_id, 0) AS donor_probe_id,
    NULLIF(donor_target, '') AS donor_target,
    NULLIF(donor_tenant, '') AS donor_tenant
FROM findings;

CREATE VIEW v1_incidents AS SELECT
    id,
    COALESCE(NULLIF(group_id, 0), id) AS group_id,
    target,
    COALESCE(NULLIF(labels, 'null'), '{}') AS labels,
    kind, severity,
    CASE WHEN resolved_at <> 0 THEN 'resolved' WHEN acknowledged_at <> 0 THEN 'acknowledged' ELSE 'open' END AS state,
    summary,
    NULLIF(conclusion, '') AS conclusion,
    findings,
    strftime('%Y-%m-%dT%H:%M:%fZ', NULLIF(opened_at, 0) / 1000 / 1000.0, 'unixepoch') AS opened_at,
    strftime('%Y-%m-%dT%H:%M:%fZ', NULLIF(last_finding_at, 0) / 1000 / 1000.0, 'unixepoch') AS last_finding_at,
    strftime('%Y-%m-%dT%H:%M:%fZ', NULLIF(notified_at, 0) / 1000 / 1000.0, 'unixepoch') AS notified_at,
    strftime('%Y-%m-%dT%H:%M:%fZ', NULLIF(acknowledged_at, 0) / 1000 / 1000.0, 'unixepoch') AS acknowledged_at,
    NULLIF(acknowledged_by, '') AS acknowledged_by,
    strftime('%Y-%m-%dT%H:%M:%fZ', NULLIF(resolved_at, 0) / 1000 / 1000.0, 'unixepoch') AS resolved_at,
    NULLIF(resolved_by, '') AS resolved_by,
    NULLIF(resolution, '') AS resolution,
    verified
FROM incidents;
