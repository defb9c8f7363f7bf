listen: 0.0.0.0:9000
external_url: https://ops.example.com/crosstalk/
data_dir: /var/lib/crosstalk
database: postgres://crosstalk:${ALPHA_KEY}@db-1:5432,db-2:5432/crosstalk
secret_key: s3cr3t-of-sixteen-characters

x-tenants: &tenants
  - {name: alpha, key: "${ALPHA_KEY}", account: shared}
  - {name: bravo, key_file: bravo.key, account: shared}

defaults:
  model: glm-5.3
  tenants: *tenants
  labels: {team: inference, tier: standard}
  scenarios: {cancel: false}
  concurrency: 4
  price: {input: 0.60, output: 2.20}

pools:
  gpu-a: {concurrency: 8, tokens_per_minute: 2M}

targets:
  - name: prod
    url: https://llm.example.com/v1/chat/completions?route=s3cr3t-route
    context_tokens: 1,048,576
    labels: {tier: gold}
    headers: {x-gateway: s3cr3t-gateway}
    body: {chat_template_kwargs: {enable_thinking: false}}
    query_file: {signature: bravo.key}
    tenants:
      - name: alpha
        headers: {X-Gateway: s3cr3t-own}
        headers_file: {X-Tenant: bravo.key}
      - name: bravo
        body: {cache_salt: "007", priority: 7}
    proxy: http://user:s3cr3t@proxy.example.com:3128
    schedule: 10m
    deep_schedule: "@every 7d"
    scenarios:
      burst: {schedule: "CRON_TZ=Europe/Paris 0 3 * * *"}
      pressure: true
    intrusive: yes
    exclude_above: 256Ki
    return_after: [90s, 1d]
    shared_cache_accepted: true
    prefix_timing: true
    vision: true
    budget: "$5"
    timeout: 20m
    reply_tokens: 2k
    alert_after: 1h30m
    backend_header: x-served-by
    backends:
      - {name: worker-1, url: "http://10.0.0.1:8000/v1/"}
      - {name: worker-2, headers: {X-Pin: two}}
    engine: sglang
    engine_urls: [http://10.0.0.1:30000/]
    simulated: true
    objectives: {coverage: 99.5%, notify: 1m, acknowledge: 15m, resolve: 3d}
    requests_per_minute: 600
  - name: staging
    url: https://staging.example.com/v1
    api: anthropic
    pool: gpu-a
    budget: {tokens: 5M}
    price: null
    engine: off

alerts:
  - {type: slack, webhook_url: "${SLACK_WEBHOOK_URL}"}
  - {type: slack, bot_token: xoxb-s3cr3t, channel: "#oncall", severities: warning}
  - {type: pagerduty, name: pager, routing_key_file: bravo.key, severities: [critical], labels: {tier: gold}}
  - {type: alertmanager, url: [http://am-1:9093, http://am-2:9093], bearer_token: s3cr3t-am}
  - {type: webhook, url: "https://hooks.example.com/s3cr3t", signing_secret: whsec_s3cr3tAAAAAAAAAAAAAAAAAAAAAAAAAA}
alerting:
  severity: {shared_cache: critical}
  remind_every: 1h
  heartbeat_url: https://ping.example.com/s3cr3t

auth:
  tokens:
    - {name: prometheus, token: "${ALPHA_KEY}-metrics"}
    - {name: security, token: s3cr3t-investigator, role: investigator}
  proxy:
    trusted: [10.0.0.5, 10.1.2.3/16]
    user_header: X-Forwarded-Email
    groups_header: X-Forwarded-Groups
    users: {ciso@example.com: investigator}
    groups: {sre: operator}
    default_role: viewer

evidence:
  checkpoints: {url: "https://witness.example.com/s3cr3t", dir: /mnt/checkpoints}
  reports:
    - {name: monthly, schedule: "0 6 1 * *", targets: [prod], dir: /mnt/packs}
retention: {replies: 7d, incidents: 7y}
