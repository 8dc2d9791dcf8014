# What the three Deployments have in common.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: every-service
spec:
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  template:
    spec:
      automountServiceAccountToken: false
      # Otherwise a Service named berth would set BERTH_PORT.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: berth}
          matchLabelKeys: [app.kubernetes.io/component]
      containers:
        - name: berth
          image: berth
          env:
            - {name: BERTH_HOST, value: 0.0.0.0}
            - {name: BERTH_TOKENS_FILE, value: /etc/berth/tokens.yaml}
          envFrom:
            - configMapRef: {name: berth}
            # For passwords. Its variables outrank the ConfigMap's.
            - secretRef: {name: berth-logins, optional: true}
          ports:
            - {name: http, containerPort: 7420}
          # Loading a large ledger can keep a process busy, and a restart would only begin it again.
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 12
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
          resources:
            requests: {cpu: 500m, memory: 512Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: files, mountPath: /etc/berth, readOnly: true}
      volumes:
        - name: files
          secret: {secretName: berth-files}
