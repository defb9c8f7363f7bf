apiVersion: v1
kind: Service
metadata:
  name: crosstalk
  labels: {app.kubernetes.io/name: crosstalk}
spec:
  selector: {app.kubernetes.io/name: crosstalk}
  ports:
    - {name: http, port: 80, targetPort: http}
