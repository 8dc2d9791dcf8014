apiVersion: apps/v1
kind: Deployment
metadata:
  name: berth-scheduler
spec:
  # Up to one for each partition of requests.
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
