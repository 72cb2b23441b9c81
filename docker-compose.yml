# Needs POSTGRES_PASSWORD and JUSTRIGHT_TOKEN in .env: see docs/deploy.md.
name: justright

x-environment: &environment
  JUSTRIGHT_DATABASE_URL: postgresql://justright@postgres/justright
  JUSTRIGHT_BROKER_URL: redis://redis/0
  # Not in the URL, where some characters would need escaping.
  PGPASSWORD: &password ${POSTGRES_PASSWORD:?set it in .env, see docs/deploy.md}

x-justright: &justright
  build:
    context: .
    args:
      TORCH_INDEX_URL: ${TORCH_INDEX_URL:-}
  init: true
  restart: unless-stopped
  # Docker's default driver never rotates, and the server logs each request.
  logging: { driver: local }
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  env_file: [{ path: .env, required: false }]
  environment: *environment
  volumes: ["data:/data"]
  depends_on:
    migrate: { condition: service_completed_successfully }
    redis: { condition: service_healthy }

x-health: &health
  interval: 5s
  timeout: 5s
  retries: 12

x-worker: &worker
  <<: *justright
  command: [justright, worker]
  healthcheck:
    <<: *health
    interval: 30s
    timeout: 15s
    retries: 3
    start_period: 60s
    test: [CMD, justright, worker, --check]

services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: justright
      POSTGRES_PASSWORD: *password
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      <<: *health
      # Over TCP: the server that runs during the first start listens on the socket only.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, justright]

  redis:
    image: redis:7
    restart: unless-stopped
    # It holds only wake-ups, which are sent again when lost.
    command: [redis-server, --save, ""]
    healthcheck:
      <<: *health
      test: [CMD, redis-cli, ping]

  migrate:
    <<: *justright
    command: [justright, migrate]
    restart: "no"
    depends_on:
      postgres: { condition: service_healthy }

  app:
    <<: *justright
    command: [justright, server, --host, 0.0.0.0, --port, "8000"]
    environment:
      <<: *environment
      JUSTRIGHT_TOKEN: ${JUSTRIGHT_TOKEN:?set it in .env, see docs/deploy.md}
    ports: ["127.0.0.1:${PORT:-8000}:8000"]
    healthcheck:
      <<: *health
      test:
        - CMD
        - python
        - -c
        - from justright.cli.ports import is_healthy; raise SystemExit(not is_healthy(8000, '/healthz'))

  worker: *worker

  worker-gpu:
    <<: *worker
    profiles: [gpu]
    deploy:
      resources:
        reservations:
          devices: [{ driver: nvidia, count: all, capabilities: [gpu] }]

volumes:
  data:
  postgres:
