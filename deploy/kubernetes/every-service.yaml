# A patch with the settings that all three Deployments share.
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
            # For passwords. Its variables override the ConfigMap's.
            - secretRef: {name: berth-logins, optional: true}
          ports:
            - {name: http, containerPort: 7420}
          # Lenient, because loading a large ledger can block a process, and a restart would only begin the load again.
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
