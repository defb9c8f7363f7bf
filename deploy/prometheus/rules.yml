# Alerts on Crosstalk's metrics: see docs/alerting.md. Every replica reports the
# same targets, so rules fold replicas together.
groups:
  # What Crosstalk cannot be relied on to say of itself. Load these in any case.
  - name: crosstalk-health
    rules:
      - alert: CrosstalkDown
        expr: absent(crosstalk_build_info)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No Crosstalk replica is reporting, so a leak would go unseen.
          description: Check that it runs, and that Prometheus's token and address are right.

      - alert: CrosstalkDatabaseDown
        expr: crosstalk_database_up == 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot reach its database, and sends no probes."
          description: Bring the database back. See database_down in the runbook.

      - alert: CrosstalkAlertsStuck
        expr: max by (receiver) (crosstalk_delivery_oldest_pending_seconds) > 300
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "An alert has not reached {{ $labels.receiver }} for over five minutes."
          description: Look at the unresolved incidents yourself. Each shows its deliveries' errors.

      - alert: CrosstalkConfigRefused
        expr: crosstalk_config_reload_ok == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} refused a new config and runs the old one."
          description: Run crosstalk validate on the file.

      - alert: CrosstalkRoundsLost
        expr: sum by (target) (increase(crosstalk_rounds_total{state=~"failed|missed"}[1h])) >= 3
        labels: {severity: warning}
        annotations:
          summary: "Rounds on {{ $labels.target }} keep failing or being missed."
          description: Look for restarts, and at the rounds' reasons on the target's page.

      - alert: CrosstalkReplicaBehind
        expr: crosstalk_replica_behind == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} is behind, and may be skipping slots."
          description: Give it or its database more CPU, add a replica, or lengthen the schedules.

      - alert: CrosstalkTargetLeftPaused
        expr: max by (target) (crosstalk_target_paused) == 1
        for: 1d
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.target }} has been paused for a day."
          description: Run crosstalk resume, or remove it from the config.

  # These repeat what receivers are sent, and know nothing of Crosstalk's silences.
  # Leave them out if it has receivers of its own.
  - name: crosstalk-incidents
    rules:
      # The second half keeps it firing for an hour while Crosstalk or its database
      # is down, so that an outage does not read as a leak being over.
      - alert: CrosstalkCriticalIncident
        expr: |
          max by (target, kind) (crosstalk_incidents_unresolved{severity="critical"}) > 0
          or (
            max by (target, kind) (last_over_time(crosstalk_incidents_unresolved{severity="critical"}[1h])) > 0
            and on (target, kind) ALERTS{alertname="CrosstalkCriticalIncident"}
            unless on () crosstalk_database_up == 1
          )
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.kind }} on {{ $labels.target }}."
          description: "Open the incident in Crosstalk. See {{ $labels.kind }} in the runbook."

      - alert: CrosstalkSuspect
        expr: max by (target, kind) (crosstalk_incidents_unresolved{severity="warning", kind!="blind"}) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.kind }} on {{ $labels.target }}."
          description: "Open the incident in Crosstalk. See {{ $labels.kind }} in the runbook."

      - alert: CrosstalkBlind
        expr: max by (target) (crosstalk_incidents_unresolved{severity="warning", kind="blind"}) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "A leak on {{ $labels.target }} would go unseen."
          description: The incident gives the reason. See blind in the runbook.
