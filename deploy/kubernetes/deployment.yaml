apiVersion: apps/v1
kind: Deployment
metadata:
  name: crosstalk
  labels: {app.kubernetes.io/name: crosstalk}
spec:
  replicas: 2
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels: {app.kubernetes.io/name: crosstalk}
  template:
    metadata:
      labels: {app.kubernetes.io/name: crosstalk}
    spec:
      automountServiceAccountToken: false
      # The Service would otherwise add CROSSTALK_* variables of its own.
      enableServiceLinks: false
      terminationGracePeriodSeconds: 60
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: crosstalk}
      containers:
        - name: crosstalk
          image: crosstalk
          args: [serve]
          env: # Commands run with kubectl exec read it too.
            - {name: CROSSTALK_CONFIG, value: /etc/crosstalk/crosstalk.yaml}
          ports:
            - {name: http, containerPort: 8080}
          startupProbe: # Allows ten minutes for migrations.
            httpGet: {path: /healthz, port: http}
            periodSeconds: 5
            failureThreshold: 120
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 5
          resources:
            requests: {cpu: 100m, memory: 128Mi}
            limits: {memory: 512Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /etc/crosstalk, readOnly: true}
            - {name: secrets, mountPath: /secrets, readOnly: true}
            - {name: data, mountPath: /var/lib/crosstalk}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: config
          configMap: {name: crosstalk}
        - name: secrets
          secret: {secretName: crosstalk, defaultMode: 0440}
        - {name: data, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
