apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}-config
data:
  {{- range $name, $value := .Values.config }}
  {{ $name }}: {{ quote $value }}
  {{- end }}
