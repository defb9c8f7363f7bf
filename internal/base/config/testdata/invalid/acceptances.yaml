defaults:
  url: http://127.0.0.1:8000/v1
  model: m
  tenants: [{name: alpha, key: a}, {name: bravo, key: b}]
targets:
  - name: slips
    acceptances:
      - {kind: cross_tenant_leak, owner: ada, reason: Known., until: 2020-03-01}
      - {kind: blind, owner: ada, reason: Known., until: 30d}
      - {kind: shared_cash, owner: ada, reason: Known., until: 01/03/2027}
      - {kind: unsafe_version, until: 2999-01-01}
      - shared_cache
  - name: twice
    acceptances:
      - {kind: shared_cache, owner: ada, reason: Known., until: 2020-03-01}
      - {kind: shared_cache, owner: bob, reason: Known., until: 2020-04-01}
