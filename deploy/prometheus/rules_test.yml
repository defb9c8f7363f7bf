# promtool test rules rules_test.yml
rule_files: [rules.yml]
evaluation_interval: 1m

tests:
  - name: only the loss of every replica is an outage
    interval: 1m
    input_series:
      - {series: 'crosstalk_build_info{instance="a"}', values: 1x2 stale}
      - {series: 'crosstalk_build_info{instance="b"}', values: 1x20 stale}
    alert_rule_test:
      - {eval_time: 25m, alertname: CrosstalkDown}
      - eval_time: 26m
        alertname: CrosstalkDown
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: No Crosstalk replica is reporting, so a leak would go unseen.
              description: Check that it runs, and that Prometheus's token and address are right.

  - name: a leak pages once for all replicas, outlasts a database outage, and ends when resolved
    interval: 1m
    input_series:
      - series: 'crosstalk_incidents_unresolved{instance="a", target="prod", kind="cross_tenant_leak", severity="critical"}'
        values: _ 1x3 stale _x19 1x4 stale
      - series: 'crosstalk_incidents_unresolved{instance="b", target="prod", kind="cross_tenant_leak", severity="critical"}'
        values: _ 1x3 stale
      - {series: 'crosstalk_database_up{instance="a"}', values: 1x4 0x19 1x9 0x9}
    alert_rule_test:
      - {eval_time: 0m, alertname: CrosstalkCriticalIncident}
      - eval_time: 1m
        alertname: CrosstalkCriticalIncident
        exp_alerts: &leak
          - exp_labels: {severity: critical, target: prod, kind: cross_tenant_leak}
            exp_annotations:
              summary: cross_tenant_leak on prod.
              description: Open the incident in Crosstalk. See cross_tenant_leak in the runbook.
      - {eval_time: 20m, alertname: CrosstalkCriticalIncident, exp_alerts: *leak}
      - {eval_time: 31m, alertname: CrosstalkCriticalIncident}
      - {eval_time: 40m, alertname: CrosstalkCriticalIncident} # A later outage does not bring it back.
      - {eval_time: 6m, alertname: CrosstalkDatabaseDown}
      - eval_time: 7m
        alertname: CrosstalkDatabaseDown
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations:
              summary: a cannot reach its database, and sends no probes.
              description: Bring the database back. See database_down in the runbook.

  - name: warnings must last
    interval: 1m
    input_series:
      - {series: 'crosstalk_incidents_unresolved{target="prod", kind="shared_cache", severity="warning"}', values: 1x20}
      - {series: 'crosstalk_incidents_unresolved{target="prod", kind="usage_mismatch", severity="warning"}', values: 1x5 stale}
      - {series: 'crosstalk_incidents_unresolved{target="staging", kind="blind", severity="warning"}', values: 1x20}
      - {series: 'crosstalk_config_reload_ok{instance="a"}', values: 0x20}
      - {series: 'crosstalk_config_reload_ok{instance="b"}', values: 0x5 1x15}
    alert_rule_test:
      - {eval_time: 9m, alertname: CrosstalkBlind}
      - {eval_time: 14m, alertname: CrosstalkSuspect}
      - {eval_time: 15m, alertname: CrosstalkCriticalIncident}
      - eval_time: 15m
        alertname: CrosstalkSuspect
        exp_alerts:
          - exp_labels: {severity: warning, target: prod, kind: shared_cache}
            exp_annotations:
              summary: shared_cache on prod.
              description: Open the incident in Crosstalk. See shared_cache in the runbook.
      - eval_time: 10m
        alertname: CrosstalkBlind
        exp_alerts:
          - exp_labels: {severity: warning, target: staging}
            exp_annotations:
              summary: A leak on staging would go unseen.
              description: The incident gives the reason. See blind in the runbook.
      - eval_time: 10m
        alertname: CrosstalkConfigRefused
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations:
              summary: a refused a new config and runs the old one.
              description: Run crosstalk validate on the file.

  - name: stuck alerts and lost rounds
    interval: 1m
    input_series:
      - {series: 'crosstalk_delivery_oldest_pending_seconds{receiver="slack"}', values: 0+60x10}
      - {series: 'crosstalk_delivery_oldest_pending_seconds{receiver="pagerduty"}', values: 0x10}
      - {series: 'crosstalk_rounds_total{target="prod", kind="short", state="missed"}', values: 0x50 1+1x9}
      - {series: 'crosstalk_rounds_total{target="staging", kind="short", state="failed"}', values: 0x50 1x9}
      - {series: 'crosstalk_rounds_total{target="staging", kind="short", state="completed"}', values: 0+1x60}
    alert_rule_test:
      - {eval_time: 5m, alertname: CrosstalkAlertsStuck}
      - eval_time: 7m
        alertname: CrosstalkAlertsStuck
        exp_alerts:
          - exp_labels: {severity: critical, receiver: slack}
            exp_annotations:
              summary: An alert has not reached slack for over five minutes.
              description: Look at the unresolved incidents yourself. Each shows its deliveries' errors.
      - eval_time: 60m
        alertname: CrosstalkRoundsLost
        exp_alerts:
          - exp_labels: {severity: warning, target: prod}
            exp_annotations:
              summary: Rounds on prod keep failing or being missed.
              description: Look for restarts, and at the rounds' reasons on the target's page.

  - name: a replica that stays behind
    interval: 1m
    input_series:
      - {series: 'crosstalk_replica_behind{instance="a"}', values: 1x20}
      - {series: 'crosstalk_replica_behind{instance="b"}', values: 1x5 0x15}
    alert_rule_test:
      - eval_time: 15m
        alertname: CrosstalkReplicaBehind
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations:
              summary: a is behind, and may be skipping slots.
              description: Give it or its database more CPU, add a replica, or lengthen the schedules.

  - name: a forgotten pause
    interval: 4m
    input_series:
      - {series: 'crosstalk_target_paused{target="prod"}', values: 1x360}
      - {series: 'crosstalk_target_paused{target="staging"}', values: 0x360}
    alert_rule_test:
      - {eval_time: 23h, alertname: CrosstalkTargetLeftPaused}
      - eval_time: 24h
        alertname: CrosstalkTargetLeftPaused
        exp_alerts:
          - exp_labels: {severity: warning, target: prod}
            exp_annotations:
              summary: prod has been paused for a day.
              description: Run crosstalk resume, or remove it from the config.
