# The service on http://127.0.0.1:8080 and port 5433, with its lake and its inbox in MinIO.
#
#   export MINIO_PASSWORD=$(openssl rand -hex 16) POPLAKE_TOKEN=$(openssl rand -hex 16)
#   docker compose -f deploy/compose.yaml up
name: poplake

services:
  minio:
    # MinIO has withdrawn its images from Docker Hub.
    image: quay.io/minio/minio:RELEASE.2025-01-20T14-49-07Z
    # A folder in the data directory is a bucket.
    entrypoint: [sh, -c, "mkdir -p /data/perf && exec minio server /data"]
    environment:
      MINIO_ROOT_USER: poplake
      MINIO_ROOT_PASSWORD: ${MINIO_PASSWORD:?choose one of at least 8 characters}
      MINIO_BROWSER: "off"
      MINIO_UPDATE: "off"
    ports: ["127.0.0.1:9000:9000"]
    volumes: ["data:/data"]
    healthcheck:
      test: [CMD, mc, ready, local]
      interval: 5s
    restart: unless-stopped

  poplake:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    command: [poplake, serve, --listen, "0.0.0.0:8080", --postgres, "0.0.0.0:5433", --inbox, "s3://perf/inbox"]
    environment:
      POPLAKE_LAKE: s3://perf/lake
      POPLAKE_TOKEN: ${POPLAKE_TOKEN:?choose the token that clients will send}
      AWS_ENDPOINT_URL: http://minio:9000
      AWS_ACCESS_KEY_ID: poplake
      AWS_SECRET_ACCESS_KEY: ${MINIO_PASSWORD}
    ports: ["127.0.0.1:8080:8080", "127.0.0.1:5433:5433"]
    depends_on:
      minio:
        condition: service_healthy
    healthcheck:
      test: [CMD, curl, --fail, --silent, "http://127.0.0.1:8080/health"]
    init: true
    stop_grace_period: 2m
    restart: unless-stopped

volumes:
  data:
