-- +goose Up

-- The views that docs/sql.md promises. A later migration may add a column at the end of
-- one, and nothing else. Unlike the tables, they have real times, and NULL for what is absent.
-- Postgres would write through a view of one table, so each is a join.

CREATE VIEW v1_rounds AS SELECT
    id, target, kind,
    NULLIF(scenario, '') AS scenario,
    TIMESTAMPTZ 'epoch' + NULLIF(slot, 0) * INTERVAL '1 microsecond' AS due_at,
    TIMESTAMPTZ 'epoch' + NULLIF(started_at, 0) * INTERVAL '1 microsecond' AS started_at,
    TIMESTAMPTZ 'epoch' + NULLIF(ended_at, 0) * INTERVAL '1 microsecond' AS ended_at,
    state,
    NULLIF(verdict, '') AS verdict,
    NULLIF(reason, '') AS reason,
    probes, snapshot_id
FROM rounds CROSS JOIN (SELECT 1) AS read_only;

CREATE VIEW v1_probes AS SELECT
    p.id, p.round_id, p.target, p.tenant, p.scenario, p.purpose,
    TIMESTAMPTZ 'epoch' + NULLIF(p.created_at, 0) * INTERVAL '1 microsecond' AS created_at,
    TIMESTAMPTZ 'epoch' + NULLIF(o.sent_at, 0) * INTERVAL '1 microsecond' AS sent_at,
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
    TIMESTAMPTZ 'epoch' + NULLIF(at, 0) * INTERVAL '1 microsecond' AS found_at,
    summary,
    NULLIF(scenario, '') AS scenario,
    NULLIF(tenant, '') AS tenant,
    NULLIF(tokens, 0) AS tokens,
    NULLIF(request_id, '') AS request_id,
    NULLIF(backend, '') AS backend,
    NULLIF(donor_id, 0) AS donor_probe_id,
    NULLIF(donor_target, '') AS donor_target,
    NULLIF(donor_tenant, '') AS donor_tenant
FROM findings CROSS JOIN (SELECT 1) AS read_only;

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
    TIMESTAMPTZ 'epoch' + NULLIF(opened_at, 0) * INTERVAL '1 microsecond' AS opened_at,
    TIMESTAMPTZ 'epoch' + NULLIF(last_finding_at, 0) * INTERVAL '1 microsecond' AS last_finding_at,
    TIMESTAMPTZ 'epoch' + NULLIF(notified_at, 0) * INTERVAL '1 microsecond' AS notified_at,
    TIMESTAMPTZ 'epoch' + NULLIF(acknowledged_at, 0) * INTERVAL '1 microsecond' AS acknowledged_at,
    NULLIF(acknowledged_by, '') AS acknowledged_by,
    TIMESTAMPTZ 'epoch' + NULLIF(resolved_at, 0) * INTERVAL '1 microsecond' AS resolved_at,
    NULLIF(resolved_by, '') AS resolved_by,
    NULLIF(resolution, '') AS resolution,
    verified
FROM incidents CROSS JOIN (SELECT 1) AS read_only;
