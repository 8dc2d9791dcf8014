# A patch that makes all three Deployments speak HTTPS, with the certificate in the TLS Secret berth-tls.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: https
spec:
  template:
    spec:
      containers:
        - name: berth
          env:
            - {name: BERTH_TLS_CERT_FILE, value: /etc/berth-tls/tls.crt}
            - {name: BERTH_TLS_KEY_FILE, value: /etc/berth-tls/tls.key}
          livenessProbe:
            httpGet: {scheme: HTTPS}
          readinessProbe:
            httpGet: {scheme: HTTPS}
          # No subPath, because Kubernetes doesn't update such a mount when the Secret is renewed.
          volumeMounts:
            - {name: tls, mountPath: /etc/berth-tls, readOnly: true}
      volumes:
        - name: tls
          secret: {secretName: berth-tls}
