{{- if .Values.uploads }}
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: uploads
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: { storage: 10Gi }
{{- end }}
