apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: crosstalk
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: crosstalk}
