{{- if .Values.uploads.enabled }}
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: {{ .Release.Name }}-uploads
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: {{ .Values.uploads.size }}
{{- end }}
