# A cell on a Kafka and a Redis that you already have. docs/guides/operations.md says how to apply it.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

images:
  - {name: berth, newName: berth, newTag: 0.1.0}

configMapGenerator:
  - name: berth
    literals:
      - BERTH_KAFKA_BROKERS=kafka:9092
      - BERTH_KAFKA_REPLICAS=3
      - BERTH_REDIS_URL=redis://redis:6379

resources: [placement-state.yaml, scheduler.yaml, gateway.yaml]

patches:
  - {path: every-service.yaml, target: {kind: Deployment}}
  # For HTTPS, create the Secret berth-tls and uncomment this:
  # - {path: https.yaml, target: {kind: Deployment}}

labels:
  - {pairs: {app.kubernetes.io/name: berth}, includeSelectors: true}
