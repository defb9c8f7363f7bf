# Crosstalk on Postgres, probing the simulator, scraped by Prometheus: see docs/deploy.md.
# The passwords' fallbacks are public. Set your own in .env before adding a real target.
name: crosstalk

x-crosstalk: &crosstalk
  build: .
  restart: unless-stopped
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  crosstalk:
    <<: *crosstalk
    environment:
      CROSSTALK_CONFIG: /etc/crosstalk/crosstalk.yaml # For commands run with docker compose exec.
      POSTGRES_PASSWORD: &postgres-password ${POSTGRES_PASSWORD:-local-trial-database}
      LOGIN_TOKEN: ${LOGIN_TOKEN:-local-trial-login}
      METRICS_TOKEN: &metrics-token ${METRICS_TOKEN:-local-trial-metrics}
    ports: ["127.0.0.1:8080:8080"]
    volumes:
      - ./deploy/compose:/etc/crosstalk:ro
      # Holds the generated secret key, without which the database cannot be used.
      - crosstalk-data:/var/lib/crosstalk
    stop_grace_period: 60s
    depends_on:
      postgres: {condition: service_healthy}
      sim: {condition: service_started}

  sim:
    <<: *crosstalk
    command: [sim, --listen, "0.0.0.0:8000"]
    ports: ["127.0.0.1:8001:8000"] # To switch its faults on and off.

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: crosstalk
      POSTGRES_PASSWORD: *postgres-password
    volumes:
      - postgres-data:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, since the server that sets up a new database listens on its socket only.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=crosstalk]
      interval: 2s
      retries: 30

  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ./deploy/prometheus:/etc/prometheus:ro
      - prometheus-data:/prometheus
    configs:
      - {source: metrics-token, target: /metrics.token}

configs:
  metrics-token:
    content: *metrics-token

volumes:
  crosstalk-data:
  postgres-data:
  prometheus-data:
