listen: 8080
targets:
  - name: prod
    url: http://127.0.0.1:8000/v1
    model: m
    tenants: [{name: alpha, key: s3cr3t-a}, {name: bravo, key: s3cr3t-b}]
    context_tokens: 511
    exclude_above: 131.072
    reply_tokens: 1,5k
    concurrency: 0
    timeout: 30
    alert_after: 5M
    return_after: []
    schedule: "0 0 30 2 *"
    deep_schedule: “@daily”
    intrusive: maybe
    objectives: {coverage: 99}
  - {name: flow, url: "http://127.0.0.1:8000/v1", model: m, context_tokens: 1,048,576, tenants: [{name: a}, {name: b, key: b}]}
retention: {probes: 13m}
