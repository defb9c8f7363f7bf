defaults:
  url: http://127.0.0.1:8000/v1
  tenants: [{name: alpha, key: a}, {name: bravo, key: b}]
targets:
  - {name: both, model: m, discover: true}
  - {name: word, discover: all}
  - {name: patterns, discover: {include: ["^glm.*", "a,b"], exclude: "[x", every: 10ms, limit: 0}}
  - {name: a-name-that-leaves-no-room-for-models, discover: true}
  - {name: azure, api: azure-openai, discover: true}
  - {name: gateway, discover: true}
  - {name: gateway.mine, model: other}
