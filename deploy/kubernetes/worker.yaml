# Workers share no disk: each has a cache of its own, which may be lost.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: skillpin-worker
spec:
  replicas: 2
  selector:
    matchLabels: &labels {app.kubernetes.io/name: skillpin, app.kubernetes.io/component: worker}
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
        - name: worker
          image: skillpin
          args: [skillpin, worker]
          env: [{name: SKILLPIN_LOG_FORMAT, value: json}]
          envFrom: *secret
          securityContext: *confined
          volumeMounts: *mounts
          resources:
            requests: {cpu: 100m, memory: 768Mi}
          readinessProbe:
            exec: {command: [skillpin, doctor, workers, --this-machine]}
            periodSeconds: 30
            timeoutSeconds: 15
