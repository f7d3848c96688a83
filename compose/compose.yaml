# One run, with each component of the cluster in its own container. See docs/live-runs.md.
#
#   docker compose up --build --detach --scale nodes=4
#   docker compose logs --follow driver
#   docker compose cp driver:/data/runs/latest .
#   docker compose down --volumes
name: yarnlab

x-service: &service
  build: {context: .., dockerfile: compose/Dockerfile}
  user: "65532:65532"
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-client: &client
  <<: *service
  depends_on: {nats: {condition: service_healthy}}
  volumes: ["secret:/data/secret:ro"]
  restart: on-failure:5

x-health: &health {interval: 2s, timeout: 5s, retries: 15}

services:
  nats:
    <<: *service
    # The server generates a token at its first start. The other services read it from the secret volume.
    command: [role, nats, "--listen=0.0.0.0:4222", --store=/data/jetstream, &token --nats-token-file=/data/secret/token]
    volumes: ["secret:/data/secret", "jetstream:/data/jetstream"]
    ports: ["127.0.0.1:${YARNLAB_NATS_PORT:-4222}:4222"] # For external ApplicationMasters.
    restart: on-failure:5
    healthcheck:
      <<: *health
      test: [CMD, yarnlab, role, ping, nats, &nats "--nats=nats://nats:4222", *token]

  rm:
    <<: *client
    command: [role, rm, *nats, *token]
    healthcheck:
      <<: *health
      test: [CMD, yarnlab, role, ping, rm, *nats, *token]

  nodes:
    <<: *client
    command: [role, nodes, *nats, *token]
    deploy: {replicas: 2}
    healthcheck:
      <<: *health
      test: [CMD, yarnlab, role, ping, nodes, *nats, *token]

  apps:
    <<: *client
    command: [role, apps, *nats, *token]
    healthcheck:
      <<: *health
      test: [CMD, yarnlab, role, ping, apps, *nats, *token]

  driver:
    <<: *service
    command:
      - role
      - driver
      - /scenarios/${YARNLAB_SCENARIO:-checkpoint.yaml}
      - --speed=${YARNLAB_SPEED:-}
      - --advertise-nats=nats://127.0.0.1:${YARNLAB_NATS_PORT:-4222}
      - --out=/data/runs/latest
      - *nats
      - *token
    # The driver assigns roles to the processes that have registered, so it starts last.
    depends_on:
      rm: {condition: service_healthy}
      nodes: {condition: service_healthy}
      apps: {condition: service_healthy}
    volumes: ["secret:/data/secret:ro", "runs:/data/runs", "${YARNLAB_SCENARIOS:-../examples}:/scenarios:ro"]
    healthcheck:
      <<: *health
      test: [CMD, yarnlab, role, ping, driver, *nats, *token]

volumes:
  runs:
  jetstream:
  secret:
