defaults:
  name: shared
  url: http://127.0.0.1:8000/v1
  model: m
  timeout: soon
  tenants: [{name: alpha, key: s3cr3t-a}, {name: bravo, key: s3cr3t-b}]
pools:
  gpu-a: {concurrency: 8}
targets:
  - {name: one, pool: gpu-b}
  - {name: two, pool: gpu-a, concurrency: 2}
  - {name: three, scenarios: {ladder: false, control: {schedule: "@hourly"}, pressure: true}}
  - {name: four, backends: [{name: worker-1}], engine: off, engine_urls: "http://10.0.0.1"}
  - {name: five, context_tokens: 4096, reply_tokens: 4096}
evidence:
  checkpoints: {schedule: "@daily"}
  reports: [{name: monthly, schedule: "@monthly", dir: packs, targets: [six]}]
