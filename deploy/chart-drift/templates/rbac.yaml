{{- $name := printf "%s-%s" .Release.Namespace .Release.Name }}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "chart-drift.metadata" . | nindent 2 }}
  {{- with .Values.serviceAccountAnnotations }}
  annotations: {{ toJson . }}
  {{- end }}
{{- range .Values.rbac.namespaces }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ $name }}
  namespace: {{ quote . }}
rules:
  {{- include "chart-drift.readOnly" (concat ($.Files.Get "read-rules.yaml" | fromYamlArray) $.Values.rbac.extraRules) | indent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ $name }}
  namespace: {{ quote . }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $name }}}
subjects:
  {{- include "chart-drift.subjects" $ | nindent 2 }}
{{- end }}
{{- with .Values.rbac.clusterRules }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}
rules:
  {{- include "chart-drift.readOnly" . | indent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ $name }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $name }}}
subjects:
  {{- include "chart-drift.subjects" $ | nindent 2 }}
{{- end }}
