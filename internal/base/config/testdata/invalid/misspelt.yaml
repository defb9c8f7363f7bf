lisen: 127.0.0.1:8080
targets:
  - name: prod
    base_url: http://127.0.0.1:8000/v1
    modle: m
    contextTokens: 4096
    api: openai_chat
    engine: triton
    scenarios: {cancle: false}
    tenants:
      - {name: alpha, api_key: s3cr3t-a}
      - {name: bravo, key: s3cr3t-b, colour: red}
    model: again
    model: twice
