apiVersion: apps/v1
kind: Deployment
metadata:
  name: berth-scheduler
spec:
  # At most one for each partition of the requests topic.
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/component: scheduler}
  template:
    metadata:
      labels: {app.kubernetes.io/component: scheduler}
    spec:
      containers:
        - name: berth
          args: [scheduler]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: berth-scheduler
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/component: scheduler}
