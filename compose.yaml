# Apostil on one machine, behind one address. See docs/deployment.md.
#   deploy/make-env.sh && docker compose up --detach --build --wait
name: apostil

x-confined: &confined
  restart: unless-stopped
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging:
    driver: local

x-apostil: &apostil
  <<: *confined
  image: apostil
  pull_policy: never # the server builds it
  init: true
  stop_grace_period: 30s
  env_file: .env # for the model and any other APOSTIL_ setting
  environment:
    APOSTIL_DATA_DIR: /data/apostil
    APOSTIL_REDIS_URL: redis://:${REDIS_PASSWORD:?run deploy/make-env.sh}@redis:6379
    APOSTIL_S3_BUCKET: &bucket apostil-files
    APOSTIL_S3_ENDPOINT_URL: http://s3:3900
    APOSTIL_S3_PUBLIC_URL: &address ${APOSTIL_PUBLIC_URL:-http://127.0.0.1:${PUBLISH_PORT:-8700}}
    APOSTIL_PUBLIC_URL: *address
    APOSTIL_TRUSTED_PROXIES: &proxy ${NETWORK_PREFIX:-172.30.87}.2
    AWS_ACCESS_KEY_ID: &key ${S3_KEY_ID:?run deploy/make-env.sh}
    AWS_SECRET_ACCESS_KEY: &secret ${S3_SECRET:?run deploy/make-env.sh}
    AWS_DEFAULT_REGION: garage
    AWS_EC2_METADATA_DISABLED: "true"
    HF_HOME: /data/models
  volumes: ["work:/data"]
  depends_on:
    redis: {condition: service_healthy}
    s3: {condition: service_healthy}

x-often: &often
  interval: 15s
  timeout: 10s
  start_period: 2m
  start_interval: 2s

services:
  proxy:
    <<: *confined
    image: caddy:2.11-alpine
    user: "65534:65534"
    cap_add: [NET_BIND_SERVICE] # the image's program is marked with it, and does not start without
    command: [caddy, run, --config, /etc/caddy/Caddyfile]
    environment:
      PORT: ${PUBLISH_PORT:-8700}
      BUCKET: *bucket
      OUTER_PROXIES: ${OUTER_PROXIES:-}
      XDG_CONFIG_HOME: /tmp
      XDG_DATA_HOME: /tmp
    volumes: ["./deploy/Caddyfile:/etc/caddy/Caddyfile:ro"]
    ports: ["${PUBLISH_HOST:-127.0.0.1}:${PUBLISH_PORT:-8700}:${PUBLISH_PORT:-8700}"]
    networks:
      default:
        ipv4_address: *proxy
    healthcheck:
      <<: *often
      test: [CMD-SHELL, "wget -q -O /dev/null http://127.0.0.1:$$PORT/healthz"]

  server:
    <<: *apostil
    build:
      context: .
      target: apostil
    command: [serve, --host, 0.0.0.0, --port, "8700", --workers, "0"]
    deploy:
      replicas: ${SERVERS:-2}
    healthcheck:
      <<: *often
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8700/healthz')"]

  worker:
    <<: *apostil
    command: [worker, --workers, "${PARSERS:-2}"]
    deploy:
      replicas: ${WORKERS:-2}
    healthcheck:
      <<: *often
      interval: 30s
      test: [CMD, apostil, alive]

  # For commands: docker compose run --rm cli keys list. It reaches the published address as clients do.
  cli:
    <<: *apostil
    profiles: [cli]
    restart: "no"
    network_mode: service:proxy
    depends_on:
      proxy: {condition: service_started}

  redis:
    <<: *confined
    image: redis:7.2-alpine
    user: redis
    command:
      - redis-server
      - --bind
      - 0.0.0.0
      - --dir
      - /data
      - --requirepass
      - &password ${REDIS_PASSWORD:?run deploy/make-env.sh}
      - --appendonly
      - "yes"
      - --appendfsync
      - always
      - --maxmemory-policy
      - noeviction
      - --save
      - ""
    environment:
      REDISCLI_AUTH: *password
    volumes: ["redis:/data"]
    healthcheck:
      <<: *often
      test: [CMD-SHELL, "redis-cli -h 127.0.0.1 ping | grep -q PONG"]

  s3:
    <<: *confined
    build:
      context: .
      target: garage
    init: true
    command: [sh, /etc/garage/garage.sh]
    environment:
      GARAGE_CONFIG_FILE: /etc/garage/garage.toml
      GARAGE_RPC_SECRET: ${GARAGE_RPC_SECRET:?run deploy/make-env.sh}
      RUST_LOG: error # warnings and requests would put signed links in the log
      BUCKET: *bucket
      KEY_ID: *key
      SECRET: *secret
    volumes: ["files:/data"]
    healthcheck:
      <<: *often
      test: [CMD-SHELL, "garage bucket info $$BUCKET | grep -q $$KEY_ID"]

networks:
  default:
    ipam:
      config:
        # The proxy's address lies outside the range that other containers draw from.
        - subnet: ${NETWORK_PREFIX:-172.30.87}.0/24
          gateway: ${NETWORK_PREFIX:-172.30.87}.1
          ip_range: ${NETWORK_PREFIX:-172.30.87}.128/25

volumes:
  redis:
  files:
  work:
