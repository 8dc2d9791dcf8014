apiVersion: apps/v1
kind: Deployment
metadata:
  name: berth-placement-state
spec:
  # One is active, and the other is a standby.
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/component: placement-state}
  template:
    metadata:
      labels: {app.kubernetes.io/component: placement-state}
    spec:
      containers:
        - name: berth
          args: [placement-state]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: berth-placement-state
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/component: placement-state}
