{{- define "chart-drift.selector" -}}
app.kubernetes.io/name: chart-drift
app.kubernetes.io/instance: {{ .Release.Name }}
{{- end }}

{{- define "chart-drift.metadata" -}}
name: {{ .Release.Name }}
labels:
  {{- include "chart-drift.selector" . | nindent 2 }}
{{- end }}

{{- define "chart-drift.subjects" -}}
- kind: ServiceAccount
  name: {{ .Release.Name }}
  namespace: {{ .Release.Namespace }}
{{- end }}

{{/* Whatever verbs a rule names, it gets only these two. */}}
{{- define "chart-drift.readOnly" -}}
{{- range . }}
- apiGroups: {{ toJson .apiGroups }}
  resources: {{ toJson .resources }}
  verbs: [get, list]
{{- end }}
{{- end }}

{{- define "chart-drift.confined" -}}
allowPrivilegeEscalation: false
readOnlyRootFilesystem: true
capabilities:
  drop: [ALL]
{{- end }}
