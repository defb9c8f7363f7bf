listen: 127.0.0.1:8080                 # the default
data_dir: ./crosstalk-data             # the default
database: postgres://user@host/db      # leave out for the embedded database
targets:
  - name: prod
    url: http://127.0.0.1:8000/v1
    api: openai-chat                   # the default
    model: glm-5.3
    context_tokens: 1048576            # leave out to ask the endpoint
    schedule: "@every 5m"              # the default: short prompts
    deep_schedule: "@daily"            # the default: long prompts, up to and past the window
    tenants:
      - {name: alpha, key: "${ALPHA_KEY}"}
      - {name: bravo, key_file: bravo.key}
alerts:
  - {type: slack, webhook_url: "${SLACK_WEBHOOK_URL}"}
