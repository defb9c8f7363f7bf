# The config of docker-compose.yml.
listen: 0.0.0.0:8080
external_url: http://localhost:8080
data_dir: /var/lib/crosstalk
database: postgres://crosstalk:${POSTGRES_PASSWORD}@postgres/crosstalk?sslmode=disable

auth:
  tokens:
    - {name: admin, token: "${LOGIN_TOKEN}", role: investigator}
    - {name: prometheus, token: "${METRICS_TOKEN}", role: viewer}

targets:
  - name: sim
    url: http://sim:8000/v1
    model: sim
    simulated: true
    schedule: "@every 1m"
    deep_schedule: "@hourly"
    tenants: # The simulator takes any key as a tenant.
      - {name: alpha, key: sim-alpha}
      - {name: bravo, key: sim-bravo}
