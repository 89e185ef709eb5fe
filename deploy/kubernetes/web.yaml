# The app, the API and webhooks. An ingress in front of it must end TLS, keep the Host header, set X-Forwarded-For
# and X-Forwarded-Proto, take bodies of 25 MiB, and not pass /healthz, /readyz or /metrics.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: skillpin-web
spec:
  replicas: 2
  selector:
    matchLabels: &labels {app.kubernetes.io/name: skillpin, app.kubernetes.io/component: web}
  template:
    metadata:
      labels: *labels
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext: {runAsNonRoot: true, runAsUser: 10001, fsGroup: 10001, seccompProfile: {type: RuntimeDefault}}
      volumes:
        - {name: home, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
      initContainers:
        - name: migrate
          image: skillpin
          args: [skillpin, migrate]
          envFrom: &secret [{secretRef: {name: skillpin}}]
          securityContext: &confined
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts: &mounts
            - {name: home, mountPath: /var/lib/skillpin}
            - {name: tmp, mountPath: /tmp}
      containers:
        - name: web
          image: skillpin
          args: [skillpin, serve, --web-only, --host, 0.0.0.0]
          env:
            - {name: SKILLPIN_LOG_FORMAT, value: json}
            # The network of the ingress's pods. Narrow it to your cluster's.
            - {name: FORWARDED_ALLOW_IPS, value: "10.0.0.0/8,172.16.0.0/12,192.168.0.0/16"}
          envFrom: *secret
          securityContext: *confined
          volumeMounts: *mounts
          resources:
            requests: {cpu: 100m, memory: 256Mi}
          ports: [{name: http, containerPort: 8470}]
          startupProbe: {httpGet: {path: /healthz, port: http}, periodSeconds: 2, failureThreshold: 60}
          livenessProbe: {httpGet: {path: /healthz, port: http}}
          readinessProbe: {httpGet: {path: /readyz, port: http}}
---
apiVersion: v1
kind: Service
metadata:
  name: skillpin
spec:
  selector: {app.kubernetes.io/name: skillpin, app.kubernetes.io/component: web}
  ports: [{name: http, port: 80, targetPort: http}]
