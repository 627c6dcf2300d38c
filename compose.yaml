# Sluice on one machine. docs/operations-guide.md says what to put in .env.
name: sluice

x-service: &service
  restart: unless-stopped
  logging: { driver: local }

x-sluice: &sluice
  <<: *service
  build: .
  init: true
  read_only: true
  # On disk, since large uploads wait there.
  volumes: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  # SLUICE_GRACE_MS, SLUICE_DRAIN_MS and 15 seconds more come to 50.
  stop_grace_period: 60s
  ulimits: { nofile: 65536 }
  env_file: .env
  environment:
    DATABASE_URL: postgresql://sluice:${POSTGRES_PASSWORD:?Set it in .env}@postgres/sluice
    REDIS_URL: redis://:${REDIS_PASSWORD:?Set it in .env}@redis
    SLUICE_SECRET: ${SLUICE_SECRET:?Set it in .env}
    SLUICE_PUBLIC_URL: ${SLUICE_PUBLIC_URL:?Set it in .env}
  depends_on: &stores
    postgres: { condition: service_healthy }
    redis: { condition: service_healthy }

services:
  gateway:
    <<: *sluice
    command: [start, --roles, gateway]
    # So that the worker stops later, and books the last calls.
    depends_on:
      <<: *stores
      worker: { condition: service_started }

  dashboard:
    <<: *sluice
    command: [start, --roles, dashboard]

  worker:
    <<: *sluice
    command: [start, --roles, worker]
    deploy: { replicas: 2 }

  proxy:
    <<: *service
    image: caddy:2
    ports: ["80:80", "443:443"]
    stop_grace_period: 60s
    environment:
      SLUICE_PUBLIC_URL: ${SLUICE_PUBLIC_URL}
      SLUICE_GATEWAYS: gateway:3000
      SLUICE_DASHBOARDS: dashboard:3000
    volumes: ["./deploy/Caddyfile:/etc/caddy/Caddyfile:ro", "certificates:/data"]
    depends_on: [gateway, dashboard]

  postgres:
    <<: *service
    image: postgres:17
    # Each of Sluice's processes may open 32.
    command: [postgres, -c, max_connections=200]
    shm_size: 256mb
    stop_grace_period: 60s
    environment:
      POSTGRES_USER: sluice
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      # Over TCP, which the server that makes the first database does not listen on.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, sluice]
      interval: 5s
      start_period: 5m

  redis:
    <<: *service
    image: redis:7.4
    command: [redis-server, /etc/redis.conf]
    configs: [{ source: redis, target: /etc/redis.conf }]
    stop_grace_period: 30s
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD}
    volumes: ["redis:/data"]
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
      interval: 5s
      start_period: 1m

configs:
  redis:
    content: |
      requirepass ${REDIS_PASSWORD}
      maxmemory-policy noeviction
      appendonly yes

volumes:
  certificates:
  postgres:
  redis:
