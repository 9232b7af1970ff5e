apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "chart-drift.metadata" . | nindent 2 }}
data:
  settings.yaml: |
    {{- toYaml .Values.settings | nindent 4 }}
