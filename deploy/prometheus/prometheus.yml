# The Prometheus of docker-compose.yml.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [rules.yml]

scrape_configs:
  - job_name: crosstalk
    authorization:
      credentials_file: /metrics.token
    static_configs:
      - targets: ["crosstalk:8080"]
