apiVersion: apps/v1
kind: Deployment
metadata:
  name: berth-gateway
spec:
  # A gateway keeps only a cache, so any number can run.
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
          volumeMounts:
            - {name: data, mountPath: /var/lib/berth}
      volumes:
        # For its index of the history and usage, which takes about 85 bytes for each event.
        - {name: data, emptyDir: {}}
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
