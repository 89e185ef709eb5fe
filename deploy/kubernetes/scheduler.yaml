# One is enough, and two do no harm.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: skillpin-scheduler
spec:
  replicas: 1
  selector:
    matchLabels: &labels {app.kubernetes.io/name: skillpin, app.kubernetes.io/component: scheduler}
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
        - name: scheduler
          image: skillpin
          args: [skillpin, scheduler]
          env: [{name: SKILLPIN_LOG_FORMAT, value: json}]
          envFrom: *secret
          securityContext: *confined
          volumeMounts: *mounts
          resources:
            requests: {cpu: 100m, memory: 256Mi}
          readinessProbe:
            exec: {command: [skillpin, doctor, scheduler, --this-machine]}
            periodSeconds: 30
            timeoutSeconds: 15
