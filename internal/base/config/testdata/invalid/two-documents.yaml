targets:
  - name: prod
    url: http://127.0.0.1:8000/v1
    model: m
    tenants: [{name: alpha, key: s3cr3t-a}, {name: bravo, key: s3cr3t-b}]
---
listen: 127.0.0.1:1
