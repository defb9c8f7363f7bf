targets:
  - name: prod
    url: http://127.0.0.1:8000/v1
    model: m
    tenants: [{name: alpha, key: s3cr3t-a}, {name: bravo, key: s3cr3t-b}]
alerts:
  - {type: slak}
  - {webhook_url: "https://hooks.example.com/s3cr3t"}
  - {type: slack}
  - {type: slack, url: "https://hooks.example.com/s3cr3t"}
  - {type: slack, bot_token: xoxb-s3cr3t}
  - {type: slack, webhook_url: "https://hooks.example.com/s3cr3t", channel: oncall}
  - {type: pagerduty, name: pager, severities: [high]}
  - {type: alertmanager, name: pager, url: []}
  - {type: webhook, url: "https://hooks.example.com/", signing_secret: s3cr3t}
  - {type: pagerduty, routing_key: s3cr3t, proxy: "proxy.example.com:3128", tls: {ca: s3cr3t}}
alerting:
  severity: {shared_cash: critical}
  heartbeat_url: "https://ping.example.com/s3cr3t"
  heartbeat: {proxy: "http://proxy.example.com:3128"}
