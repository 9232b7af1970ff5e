apiVersion: v1
kind: Service
metadata:
  {{- include "chart-drift.metadata" . | nindent 2 }}
spec:
  selector:
    {{- include "chart-drift.selector" . | nindent 4 }}
  ports:
    - name: http
      port: 80
      targetPort: http
