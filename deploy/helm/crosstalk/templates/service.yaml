apiVersion: v1
kind: Service
metadata:
  {{- include "crosstalk.metadata" (list .) | nindent 2 }}
spec:
  type: {{ .Values.service.type }}
  selector:
    {{- include "crosstalk.selector" . | nindent 4 }}
  ports:
    - {name: http, port: {{ .Values.service.port }}, targetPort: http}
