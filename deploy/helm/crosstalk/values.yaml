# The text of crosstalk.yaml: pass it with --set-file config=crosstalk.yaml.
# It becomes a ConfigMap, so it must name secrets and not hold them.
config: ""

# Secrets that exist already. Each of their entries is a file in /secrets.
# To take only some entries, or rename them: {name: db, items: [{key: uri, path: database-url}]}
secrets:
  - name: crosstalk

# Variables for ${NAME} in the config, as in a pod's spec. Unlike files, they are read at start only.
env: []
envFrom: []

image:
  repository: "" # Build it from the Dockerfile, and push it to a registry of yours.
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

replicas: 2
resources:
  requests: {cpu: 100m, memory: 128Mi}
  limits: {memory: 512Mi}

service: {type: ClusterIP, port: 80}

# These two need the Prometheus Operator. Give them the labels that your Prometheus selects by.
podMonitor:
  enabled: true
  labels: {}
  interval: 30s
  # The Secret and entry with the token of a viewer in the config's auth.
  token: {name: crosstalk, key: metrics-token}
prometheusRule:
  enabled: true
  labels: {}
  # Add crosstalk-incidents if the config has no receivers of its own.
  groups: [crosstalk-health]

serviceAccountName: "" # An existing one, for a cloud's workload identity.
podLabels: {}
podAnnotations: {}
nodeSelector: {}
tolerations: []
affinity: {}
