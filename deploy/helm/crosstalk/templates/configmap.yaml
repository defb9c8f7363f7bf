# Crosstalk reloads a changed file, so a new config needs no new pods.
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "crosstalk.metadata" (list .) | nindent 2 }}
data:
  {{- dict "crosstalk.yaml" .Values.config | toYaml | nindent 2 }}
