database: postgres://user:s3cr3t/x@db/crosstalk
secret_key: s3cr3t
external_url: https://ops.example.com/?token=s3cr3t
targets:
  - name: prod
    url: https://user:s3cr3t@llm.example.com/v1
    model: m
    api: s3cr3t-a
    schedule: s3cr3t-a
    timeout: s3cr3t-a
    engine_urls: ["http://user:s3cr3t@10.0.0.1"]
    headers: {Authorization:Bearer s3cr3t}
    tenants:
      - {name: alpha, key:s3cr3t-a}
      - {name: bravo, s3cr3t-b}
      - {name: charlie, key_file: s3cr3t-c}
      - {name: delta, key: "${s3cr3t-d}"}
      - {name: echo, key: "${s3cr3t}"}
      - {name: foxtrot, key: Bearer s3cr3t-f}
      - s3cr3t-g
      - name: hotel
        key: !s3cr3t
      - name: india
        key: #s3cr3t
  - name: keyed
    url: https://llm.example.com/s3cr3t-long-key/v1
    model: m
    tenants: [{name: alpha, key: s3cr3t-long-key}, {name: bravo, key: s3cr3t-b}]
alerts:
  - {type: slack, webhook_url: hooks.slack.com/services/s3cr3t}
  - {type: slack, webhook_url_file: "https://hooks.slack.com/services/s3cr3t"}
