# /etc/crosstalk/crosstalk.yaml. The key files lie beside it.
data_dir: /var/lib/crosstalk

targets:
  - name: prod
    url: https://llm.example.com/v1
    model: glm-5.3
    tenants:
      - {name: alpha, key_file: alpha.key}
      - {name: bravo, key_file: bravo.key}

alerts:
  - {type: slack, webhook_url_file: slack-webhook.key}
