# A proxy with TLS, two servers, two workers, a screener, PostgreSQL and Redis.
# docs/deploying.md says what goes into .env and tls/. No secret has a default.
name: fivewire

x-settings: &settings
  DATABASE_URL: postgresql://fivewire:${POSTGRES_PASSWORD:?set it in .env}@postgres/fivewire
  REDIS_URL: redis://:${REDIS_PASSWORD:?set it in .env}@redis:6379/0
  FIVEWIRE_PUBLIC_URL: ${FIVEWIRE_PUBLIC_URL:?set it in .env}
  FIVEWIRE_SECRET_KEY: ${FIVEWIRE_SECRET_KEY:?set it in .env}
  FIVEWIRE_TRUSTED_PROXIES: ${SUBNET:-172.29.86}.10
  FIVEWIRE_LOG_FORMAT: json
  FIVEWIRE_SCREENING: "off"

x-service: &service
  restart: unless-stopped
  logging:
    driver: local  # which rotates

x-fivewire: &fivewire
  <<: *service
  build: .
  init: true
  env_file: .env  # for further settings, and model keys
  environment: *settings
  volumes:
    - data:/data
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  stop_grace_period: 15s
  depends_on:
    postgres: {condition: service_healthy}
    redis: {condition: service_healthy}

x-server: &server
  <<: *fivewire
  command: [fivewire-server, serve, --host, 0.0.0.0, --port, "8000"]
  ulimits:
    nofile: 16384
  healthcheck:
    test:
      - CMD
      - python
      - -c
      - import http.client as h; c = h.HTTPConnection('127.0.0.1', 8000); c.request('GET', '/readyz'); exit(c.getresponse().status != 200)
    interval: 5s
    timeout: 5s
    start_period: 2m

services:
  proxy:
    <<: *service
    image: nginx:1.28-alpine
    ports:
      - ${HTTPS_PORT:-443}:443
    environment:
      # The image's start-up script fills the template in, and writes it over its own nginx.conf.
      NGINX_ENVSUBST_OUTPUT_DIR: /etc/nginx
      NGINX_ENVSUBST_FILTER: ^PROXY_
      PROXY_LISTEN: "443"
      PROXY_SERVERS: >-
        server ${SUBNET:-172.29.86}.11:8000 max_fails=0;
        server ${SUBNET:-172.29.86}.12:8000 max_fails=0;
      PROXY_TLS: /etc/tls
      PROXY_RUN: /var/cache/nginx
    volumes:
      - ./deploy/nginx.conf:/etc/nginx/templates/nginx.conf.template:ro
      - ./tls:/etc/tls:ro
    ulimits:
      nofile: 16384
    # Fixed addresses: nginx looks a name up only once, and the servers trust the proxy's alone.
    networks:
      default: {ipv4_address: "${SUBNET:-172.29.86}.10"}
    healthcheck:
      test: [CMD, nc, -z, 127.0.0.1, "443"]
      interval: 10s
    depends_on:
      server-1: {condition: service_healthy}
      server-2: {condition: service_healthy}

  server-1:
    <<: *server
    networks:
      default: {ipv4_address: "${SUBNET:-172.29.86}.11"}

  server-2:
    <<: *server
    networks:
      default: {ipv4_address: "${SUBNET:-172.29.86}.12"}

  worker:
    <<: *fivewire
    command: [celery, -A, console, worker, --without-mingle, --without-gossip]
    deploy:
      replicas: 2
    healthcheck:
      test: [CMD-SHELL, 'celery -A console inspect ping --timeout 10 -d "celery@$$(hostname)"']
      interval: 1m
      timeout: 30s
      start_period: 2m

  screener:
    <<: *fivewire
    command: [fivewire-server, screener]
    environment:
      <<: *settings
      FIVEWIRE_SCREENING: "on"

  postgres:
    <<: *service
    image: postgres:15-bookworm
    # Its own log would quote the statements and rows that it refuses.
    command: [postgres, -c, log_min_error_statement=panic, -c, log_error_verbosity=terse]
    environment:
      POSTGRES_USER: fivewire
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes:
      - postgres:/var/lib/postgresql/data
    shm_size: 256m
    stop_grace_period: 1m
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, fivewire]
      interval: 5s
      start_period: 1m

  redis:
    <<: *service
    image: redis:7.2-alpine
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?set it in .env}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?set it in .env}
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
      interval: 5s

networks:
  default:
    ipam:
      config:
        - subnet: ${SUBNET:-172.29.86}.0/24
          ip_range: ${SUBNET:-172.29.86}.128/25
          gateway: ${SUBNET:-172.29.86}.1

volumes:
  data:
  postgres:
