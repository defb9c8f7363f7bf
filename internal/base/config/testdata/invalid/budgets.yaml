defaults:
  url: http://127.0.0.1:8000/v1
  model: m
  tenants: [{name: alpha, key: s3cr3t-a}, {name: bravo, key: s3cr3t-b}]
targets:
  - {name: no-price, budget: "$5"}
  - {name: no-unit, budget: 5}
  - {name: nothing, budget: "$0", price: 1}
  - {name: both, budget: {tokens: 5M, money: 5}}
  - {name: mixed, budget: 5 EUR, price: "$0.60"}
  - {name: dotted, budget: "€1.500", price: 1}
  - {name: half-price, price: {input: 0.60}}
