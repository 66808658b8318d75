# howhard's processes, each with a data folder of its own, sharing PostgreSQL, Redis and a bucket.
# docs/deployment.md says how to start it, and how far it has been tested.
name: howhard

x-howhard: &howhard
  image: howhard
  pull_policy: never
  init: true
  restart: unless-stopped
  environment:
    DATABASE_URL: postgresql://howhard:${POSTGRES_PASSWORD:?see docs/deployment.md}@postgres:5432/howhard
    CELERY_BROKER_URL: redis://redis:6379/0
    HOWHARD_STORAGE_URL: s3://howhard
    AWS_ENDPOINT_URL: http://s3:8333
    AWS_ACCESS_KEY_ID: howhard
    AWS_SECRET_ACCESS_KEY: ${S3_PASSWORD:?see docs/deployment.md}
    HOWHARD_SECRET_KEY: ${HOWHARD_SECRET_KEY:?see docs/deployment.md}
    HOWHARD_URL: ${HOWHARD_URL:-}
    # The port is published on loopback, so only a proxy on the host arrives from Docker's networks.
    HOWHARD_PROXIES: 172.16.0.0/12,192.168.0.0/16
  depends_on:
    prepare: { condition: service_completed_successfully }

x-often: &often { interval: 5s, timeout: 10s, retries: 24 }

services:
  prepare:
    <<: *howhard
    build: { context: ., args: { TORCH: "${TORCH:-cpu}" } }
    command: [prepare]
    restart: "no"
    depends_on:
      postgres: { condition: service_healthy }
      redis: { condition: service_healthy }
      s3: { condition: service_healthy }

  web:
    <<: *howhard
    command: [web, --bind, "0.0.0.0:8000"]
    ports: ["127.0.0.1:8000:8000"]
    healthcheck:
      <<: *often
      test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/healthz')"]

  quick: { <<: *howhard, command: [worker, quick] }
  predict: { <<: *howhard, command: [worker, predict] }
  long: { <<: *howhard, command: [worker, long] }
  model: { <<: *howhard, command: [worker, model] } # for a GPU, add `gpus: all`, and TORCH=pypi to .env

  postgres:
    image: postgres:15
    restart: unless-stopped
    environment: { POSTGRES_USER: howhard, POSTGRES_PASSWORD: "${POSTGRES_PASSWORD}" }
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck: { <<: *often, test: [CMD, pg_isready, --host, 127.0.0.1, --username, howhard] }

  redis: # keeps nothing: jobs are rows, and a lost message is sent again
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --save, ""]
    healthcheck: { <<: *often, test: [CMD, redis-cli, ping] }

  s3:
    image: chrislusf/seaweedfs:4.18
    restart: unless-stopped
    entrypoint: [weed]
    # Only the S3 port asks for a key, so the others stay on the container's loopback.
    command: >-
      server -dir=/data -ip=127.0.0.1 -master.telemetry=false -master.volumeSizeLimitMB=1024 -volume.max=0
      -s3 -s3.ip.bind=0.0.0.0 -s3.port=8333 -s3.port.iceberg=0
    environment: { AWS_ACCESS_KEY_ID: howhard, AWS_SECRET_ACCESS_KEY: "${S3_PASSWORD}" }
    volumes: ["s3:/data"]
    healthcheck: { <<: *often, test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8333/healthz"] }

volumes:
  postgres:
  s3:
