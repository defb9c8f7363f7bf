# The config that release 1 served. Its snapshots are in the archives, so it must not change.
#
# Each target reaches its simulator as a proxy, and the data folder is named through /proc.
# Snapshots then hold no port and no path of the machine that made them.
listen: 127.0.0.1:0
data_dir: /proc/self/cwd/data

defaults:
  url: http://127.0.0.1:1/v1
  model: sim
  context_tokens: 8192
  scenarios: {cancel: false, burst: false, lookalike: false}
  tenants:
    - {name: alpha, key: key-of-alpha}
    - {name: bravo, key: key-of-bravo}
pools:
  slow: {concurrency: 4, requests_per_minute: 600, tokens_per_minute: 60M}

targets:
  - name: passing
    proxy: "${PASSING}"
  - name: leaking
    proxy: "${LEAKING}"
    labels: {team: inference}
  - name: following
    proxy: "${FOLLOWING}"
    pool: slow
  - name: accepted
    proxy: "${ACCEPTED}"
    schedule: "@every 10m"
    deep_schedule: "@weekly"
    return_after: [1h]
    timeout: 5m
    alert_after: 10m
    reply_tokens: 200
    budget: "$5"
    price: {input: 0.60, output: 2.20}
    engine: sglang
    headers: {X-Team: inference}
    objectives: {coverage: 99%, notify: 5m}
    simulated: true

alerts:
  - {type: webhook, url: "${RECEIVER}", signing_secret: whsec_MDEyMzQ1Njc4OWFiY2RlZjAxMjM0NTY3ODlhYmNkZWY=}
  - {type: slack, webhook_url: "${RECEIVER}", severities: [critical], labels: {team: inference}}
alerting:
  severity: {capacity_mismatch: critical}
  heartbeat_url: "${RECEIVER}"
auth:
  tokens:
    - {name: recorder, token: token-of-the-recorder, role: investigator}
retention: {replies: 7d}
