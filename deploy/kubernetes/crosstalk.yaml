# Each entry of the Secret is a file in /secrets.
listen: 0.0.0.0:8080
external_url: https://crosstalk.example.com
data_dir: /var/lib/crosstalk
database_file: /secrets/database-url
secret_key_file: /secrets/secret-key

auth:
  tokens:
    - {name: oncall, token_file: /secrets/oncall-token, role: operator}
    - {name: prometheus, token_file: /secrets/metrics-token, role: viewer}

targets:
  - name: prod
    url: https://llm.example.com/v1
    model: glm-5.3
    tenants:
      - {name: alpha, key_file: /secrets/alpha-key}
      - {name: bravo, key_file: /secrets/bravo-key}

alerts:
  - {type: slack, webhook_url_file: /secrets/slack-webhook-url}
