apiVersion: apps/v1
kind: Deployment
metadata:
  name: berth-gateway
spec:
  # Gateways are stateless, so any number can run.
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/component: gateway}
  template:
    metadata:
      labels: {app.kubernetes.io/component: gateway}
    spec:
      containers:
        - name: berth
          args: [gateway]
          # Keep serving until the Service has stopped routing traffic to this pod.
          lifecycle:
            preStop:
              exec: {command: [sleep, '5']}
---
apiVersion: v1
kind: Service
metadata:
  name: berth-gateway
spec:
  selector: {app.kubernetes.io/component: gateway}
  ports:
    - {name: http, port: 7420, targetPort: http}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: berth-gateway
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/component: gateway}
