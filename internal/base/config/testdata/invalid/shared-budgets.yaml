defaults:
  url: http://127.0.0.1:8000/v1
  model: m
  tenants: [{name: alpha, key: a}, {name: bravo, key: b}]
pools:
  tokens: {budget: 5M}
  unpriced: {budget: "$5"}
  dollars: {budget: "$5"}
targets:
  - {name: a, pool: tokens, budget: "$1", price: 1}
  - {name: b, pool: unpriced}
  - {name: c, pool: dollars, price: 1 EUR}
