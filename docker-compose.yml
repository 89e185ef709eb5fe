# PostgreSQL, Redis, and skillpin's web, worker and scheduler. docs/guides/operations.md explains it.
# It has no default secret: give the three below in a .env file, each from `openssl rand -hex 32`.
name: skillpin

x-skillpin: &skillpin
  image: skillpin:local
  pull_policy: never
  init: true
  restart: unless-stopped
  stop_grace_period: 30s
  # Any other setting in .env reaches skillpin too.
  env_file:
    - path: .env
      required: false
  environment:
    SKILLPIN_DATABASE_URL: postgresql://skillpin:${POSTGRES_PASSWORD:?Set it in .env}@postgres:5432/skillpin
    SKILLPIN_REDIS_URL: redis://:${REDIS_PASSWORD:?Set it in .env}@redis:6379/0
    SKILLPIN_SECRET_KEY: ${SKILLPIN_SECRET_KEY:?Set it in .env}
    SKILLPIN_PUBLIC_URL: ${SKILLPIN_PUBLIC_URL:-}
    SKILLPIN_LOG_FORMAT: json
    # A reverse proxy on this machine reaches the container from one of Docker's own networks.
    FORWARDED_ALLOW_IPS: ${FORWARDED_ALLOW_IPS:-172.16.0.0/12,192.168.0.0/16}
  depends_on:
    migrate:
      condition: service_completed_successfully
    redis:
      condition: service_healthy

x-health: &health
  interval: 30s
  timeout: 10s
  start_period: 30s

services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: skillpin
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set it in .env}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, skillpin]
      interval: 5s
      retries: 12

  # It holds nothing that cannot be lost, so it saves nothing.
  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --save, "", --maxmemory-policy, noeviction, --requirepass, "${REDIS_PASSWORD:?Set it in .env}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?Set it in .env}
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s
      retries: 12

  migrate:
    <<: *skillpin
    # The image is built here alone. Several builds of one image would race to name it.
    build:
      context: .
      dockerfile: deploy/Dockerfile
    command: [skillpin, migrate]
    restart: "no"
    depends_on:
      postgres:
        condition: service_healthy

  web:
    <<: *skillpin
    command: [skillpin, serve, --web-only, --host, 0.0.0.0, --port, "8470"]
    ports:
      - 127.0.0.1:8470:8470
    healthcheck:
      <<: *health
      test: [CMD, python, -c, "import urllib.request as r; r.build_opener(r.ProxyHandler({})).open('http://127.0.0.1:8470/readyz')"]

  worker:
    <<: *skillpin
    command: [skillpin, worker]
    healthcheck:
      <<: *health
      test: [CMD, skillpin, doctor, workers, --this-machine]

  scheduler:
    <<: *skillpin
    command: [skillpin, scheduler]
    healthcheck:
      <<: *health
      test: [CMD, skillpin, doctor, scheduler, --this-machine]

volumes:
  postgres:
