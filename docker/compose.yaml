# docker compose -f docker/compose.yaml up -d
# Settings go in docker/.env. See docs/hosting.md.
name: riskboard

x-service: &service
  restart: unless-stopped
  logging:
    driver: local # It rotates, so logs never fill the disk.

x-image: &image
  build:
    context: ..
    dockerfile: docker/Dockerfile
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-site: &site
  <<: [*service, *image]
  init: true
  env_file:
    - path: .env
      required: false
  environment:
    DATABASE_URL_FILE: /secrets/database-url
    REDIS_URL_FILE: /secrets/redis-url
    RISKBOARD_SITE_URL: ${RISKBOARD_SITE_URL:-http://127.0.0.1:8000}
    RISKBOARD_PROXIES: ${RISKBOARD_PROXIES:-0}
  volumes:
    - data:/data
    - secrets:/secrets:ro
  depends_on:
    postgres:
      condition: service_healthy
    redis:
      condition: service_healthy
  stop_grace_period: 20s

x-after-secrets: &after-secrets
  secrets:
    condition: service_completed_successfully

services:
  secrets:
    <<: *image
    command: [make-secrets, /secrets, "postgres:5432", "redis:6379"]
    network_mode: none
    volumes:
      - secrets:/secrets

  web:
    <<: *site
    command: [riskboard, web, --host, 0.0.0.0, --port, "8000", --processes, "${WEB_PROCESSES:-2}"]
    ports:
      - 127.0.0.1:8000:8000
    healthcheck:
      test: [CMD, riskboard, health, web, --port, "8000"]
      interval: 15s
      timeout: 15s
      start_period: 2m

  worker:
    <<: *site
    command: [riskboard, worker]
    deploy:
      replicas: ${WORKERS:-1}
    healthcheck:
      test: [CMD, riskboard, health, worker]
      interval: 30s
      timeout: 30s
      start_period: 5m # The first start compiles the scorer.

  postgres:
    <<: *service
    image: postgres:17
    environment:
      POSTGRES_USER: riskboard
      POSTGRES_PASSWORD_FILE: /secrets/postgres-password
    shm_size: 256mb
    volumes:
      - postgres:/var/lib/postgresql/data
      - secrets:/secrets:ro
    depends_on: *after-secrets
    healthcheck:
      # Over TCP, because the image first runs a set-up server that listens only on a socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --port, "5432", --username, riskboard]
      interval: 5s
      start_period: 1m

  redis:
    <<: *service
    image: redis:7
    # It saves nothing: the database knows what is left to do.
    command: [redis-server, /secrets/redis.conf, --bind, 0.0.0.0, --port, "6379", --save, ""]
    volumes:
      - secrets:/secrets:ro
    depends_on: *after-secrets
    healthcheck:
      test: [CMD-SHELL, "REDISCLI_AUTH=$$(cat /secrets/redis-password) redis-cli -p 6379 ping | grep -q PONG"]
      interval: 5s

  proxy:
    <<: *service
    profiles: [tls]
    image: caddy:2
    environment:
      RISKBOARD_SITE_URL: ${RISKBOARD_SITE_URL:-http://127.0.0.1:8000}
    ports:
      - "80:80"
      - "443:443"
    volumes:
      - ./Caddyfile:/etc/caddy/Caddyfile:ro
      - certificates:/data
    depends_on:
      web:
        condition: service_healthy

volumes:
  certificates:
  data:
  postgres:
  secrets:
