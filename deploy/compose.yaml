# A cell on one machine. docs/guides/operations.md says how to start it.
# It needs Compose 2.23.1 or later, for the `content` of a config.
name: berth

x-berth: &berth
  build: {context: .., dockerfile: deploy/Dockerfile}
  init: true
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ['no-new-privileges:true']
  environment:
    BERTH_KAFKA_BROKERS: kafka:9092
    BERTH_REDIS_URL: redis://redis:6379
    BERTH_HOST: 0.0.0.0
    BERTH_TOKENS_FILE: /etc/berth/tokens.yaml
  configs:
    - {source: tokens, target: /etc/berth/tokens.yaml}
  depends_on:
    kafka: {condition: service_healthy}
    redis: {condition: service_healthy}
  healthcheck:
    test:
      - CMD
      - node
      - -e
      - fetch('http://127.0.0.1:' + process.env.BERTH_PORT + '/readyz').then(({ ok }) => process.exit(+!ok))
    interval: 10s
    timeout: 5s
    start_period: 2m

services:
  placement-state:
    <<: *berth
    command: [placement-state]
    # One is active, and the other is a standby.
    deploy: {replicas: 2}

  scheduler:
    <<: *berth
    command: [scheduler]
    deploy: {replicas: 2}

  gateway:
    <<: *berth
    command: [gateway]
    ports: ['127.0.0.1:7420:7420']

  # Reports this machine as a host. It needs --name, because a container's host name changes when it is recreated.
  compute-reporter:
    <<: *berth
    command: [compute-reporter, --name, local]

  # Kafka and Redis have no authentication here, so their ports are not published.
  kafka:
    image: apache/kafka:4.2.2
    restart: unless-stopped
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: PLAINTEXT://kafka:9092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: 'false'
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
    volumes: ['kafka:/var/lib/kafka/data']
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-topics.sh, --bootstrap-server, 'kafka:9092', --list]
      interval: 15s
      timeout: 15s
      start_period: 1m

  redis:
    image: redis:7
    restart: unless-stopped
    # No persistence: the view is a cache, and an old dump of it would only be replaced.
    command: [redis-server, --save, '', --appendonly, 'no']
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s

configs:
  tokens:
    content: |
      - {token: '${BERTH_TOKEN:?make one with openssl rand -hex 32}', role: operator}

volumes:
  kafka:
