auth:
  tokens:
    - {name: short, token: s3cr3t}
    - {name: one, token: s3cr3t-of-sixteen, role: admin}
    - {name: two, token: s3cr3t-of-seventeen}
    - {name: three, token: s3cr3t-of-seventeen}
  proxy: {trusted: [0.0.0.0/0, proxy.example.com]}
targets:
  - name: prod
    url: http://127.0.0.1:8000/v1
    model: m
    tenants: [{name: alpha, key: s3cr3t-a}, {name: bravo, key: s3cr3t-b}]
