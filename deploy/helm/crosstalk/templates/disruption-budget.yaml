apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "crosstalk.metadata" (list .) | nindent 2 }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      {{- include "crosstalk.selector" . | nindent 6 }}
