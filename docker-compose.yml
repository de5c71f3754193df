# Stint as a service on one machine. docs/deployment.md says how to start, scale, back up and upgrade it.
name: stint

x-service: &service
  restart: unless-stopped
  logging:
    driver: local

x-stint: &stint
  <<: *service
  build: .
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  # A worker drains for up to 12 seconds, and Docker's default is to kill it after 10.
  stop_grace_period: 30s
  depends_on:
    temporal-namespace:
      condition: service_completed_successfully

x-services: &services
  STINT_DATABASE_URL: postgresql://ledger:${LEDGER_PASSWORD:?see docs/deployment.md}@postgres:5432/ledger
  TEMPORAL_ADDRESS: temporal:7233
  TEMPORAL_NAMESPACE: stint
  STINT_TEMPORAL_UI: http://localhost:8233
  STINT_AUTOSTART: "off"
  ANTHROPIC_BASE_URL: ${ANTHROPIC_BASE_URL:-https://api.anthropic.com}
  OPENAI_BASE_URL: ${OPENAI_BASE_URL:-https://api.openai.com/v1}

x-worker: &worker
  <<: *stint
  command: [worker, --json, --metrics, "0.0.0.0:9464"]
  healthcheck: &ready
    test: [CMD, curl, -fsS, "http://127.0.0.1:9464/readyz"]
    interval: 10s
    timeout: 8s
    start_period: 60s

services:
  postgres:
    <<: *service
    image: postgres:17.10-bookworm
    # Temporal opens up to 120 connections, and each of Stint's processes up to 11.
    command: [postgres, -c, max_connections=400]
    shm_size: 256mb
    stop_grace_period: 1m
    environment:
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?see docs/deployment.md}
      LEDGER_PASSWORD: ${LEDGER_PASSWORD:?see docs/deployment.md}
      TEMPORAL_PASSWORD: ${TEMPORAL_PASSWORD:?see docs/deployment.md}
      # Sorting by bytes is the same in every later image.
      POSTGRES_INITDB_ARGS: --encoding=UTF8 --locale=C --lc-ctype=C.UTF-8
    volumes:
      - postgres:/var/lib/postgresql/data
      - ./deploy/databases.sql:/docker-entrypoint-initdb.d/databases.sql:ro
    ports: ["127.0.0.1:${POSTGRES_PORT:-5432}:5432"]
    healthcheck:
      <<: *ready
      # Over TCP, since the server that runs the first start's scripts listens only on a socket.
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, postgres]

  temporal-schema:
    image: &temporal-tools temporalio/admin-tools:1.31.2
    restart: on-failure:5
    command: [sh, /deploy/temporal-schema.sh]
    environment:
      SQL_PLUGIN: postgres12
      SQL_HOST: postgres
      SQL_PORT: "5432"
      SQL_USER: temporal
      SQL_PASSWORD: ${TEMPORAL_PASSWORD:?see docs/deployment.md}
    volumes: ["./deploy:/deploy:ro"]
    depends_on:
      postgres:
        condition: service_healthy

  temporal:
    <<: *service
    image: temporalio/server:1.31.2
    environment:
      DB: postgres12
      POSTGRES_SEEDS: postgres
      DB_PORT: "5432"
      POSTGRES_USER: temporal
      POSTGRES_PWD: ${TEMPORAL_PASSWORD:?see docs/deployment.md}
      BIND_ON_IP: 0.0.0.0
      DYNAMIC_CONFIG_FILE_PATH: /deploy/temporal-config.yaml
      # Fixed for good at the first start.
      NUM_HISTORY_SHARDS: "16"
      TEMPORAL_ALLOW_NO_AUTH: "true"
      LOG_LEVEL: warn
    volumes: ["./deploy:/deploy:ro"]
    ports: ["127.0.0.1:7233:7233"]
    healthcheck:
      <<: *ready
      test: [CMD, nc, -z, 127.0.0.1, "7233"]
    depends_on:
      temporal-schema:
        condition: service_completed_successfully

  temporal-namespace:
    image: *temporal-tools
    restart: on-failure:5
    command: [sh, /deploy/temporal-namespace.sh]
    environment:
      TEMPORAL_ADDRESS: temporal:7233
      TEMPORAL_NAMESPACE: stint
    volumes: ["./deploy:/deploy:ro"]
    depends_on:
      temporal:
        condition: service_healthy

  temporal-ui:
    <<: *service
    image: temporalio/ui:2.49.1
    environment:
      TEMPORAL_ADDRESS: temporal:7233
      TEMPORAL_DEFAULT_NAMESPACE: stint
      TEMPORAL_CORS_ORIGINS: http://localhost:8233
      # The UI is served over plain HTTP, where a browser may withhold a secure cookie and so fail every button.
      TEMPORAL_CSRF_COOKIE_INSECURE: "true"
    ports: ["127.0.0.1:8233:8080"]
    healthcheck:
      <<: *ready
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8080/healthz"]
    depends_on:
      temporal-namespace:
        condition: service_completed_successfully

  # Calls the model, and has no volume. Add more with `--scale worker=N`.
  worker:
    <<: *worker
    environment:
      <<: *services
      ANTHROPIC_API_KEY: ${ANTHROPIC_API_KEY:-}
      OPENAI_API_KEY: ${OPENAI_API_KEY:-}
    deploy:
      replicas: 2

  # Also writes and checks the output folders. Jobs know it by STINT_HOST, which outlasts the container.
  folder-host:
    <<: *worker
    environment:
      <<: *services
      ANTHROPIC_API_KEY: ${ANTHROPIC_API_KEY:-}
      OPENAI_API_KEY: ${OPENAI_API_KEY:-}
      STINT_HOST: folder-host
    volumes:
      - data:/data
      - home:/var/lib/stint

  api:
    <<: *stint
    command: [serve, --json, --listen, 0.0.0.0, --port, "8484", --out, /data/out, --root, /data/in]
    environment:
      <<: *services
      STINT_API_TOKEN: ${STINT_API_TOKEN:?see docs/deployment.md}
      STINT_HOST: folder-host
    volumes:
      - data:/data
      - home:/var/lib/stint
    ports: ["127.0.0.1:8484:8484"]
    healthcheck:
      <<: *ready
      test: [CMD, curl, -fsS, "http://127.0.0.1:8484/readyz"]

  # The Temporal UI for the jobs' owner. `docker compose logs dashboard` shows its link.
  dashboard:
    <<: *stint
    command: [dashboard, --json, --listen, 0.0.0.0, --port, "8234"]
    environment:
      <<: *services
      STINT_TEMPORAL_UI: http://temporal-ui:8080
    ports: ["127.0.0.1:8234:8234"]
    healthcheck:
      <<: *ready
      test: [CMD, curl, -fsS, "http://127.0.0.1:8234/healthz"]

volumes:
  postgres:
  data:
  home:
