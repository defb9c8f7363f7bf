targets:
  - name: prod
    url: http://127.0.0.1:8000/v1
    model: m
    tenants:
      - {name: alpha, key: s3cr3t-a}
      - {name: Alpha, key: s3cr3t-b}
      - {name: charlie, key: s3cr3t-a}
      - {name: delta, headers: {X-Id: a, x-id: b, "X Y": c}, body: {messages: []}}
  - name: gateway
    url: http://127.0.0.1:8000/v1
    model: m
    headers: {authorization: Bearer s3cr3t}
    tenants: [{name: alpha, key: s3cr3t-a}, {name: bravo, key: s3cr3t-b}]
  - name: ../up
    url: http://127.0.0.1:8000/v1
    model: m
    tenants: [{name: alpha}]
  - name: prod
    url: 127.0.0.1:8000
    model: m
    tenants: [{name: alpha}, {name: bravo}]
