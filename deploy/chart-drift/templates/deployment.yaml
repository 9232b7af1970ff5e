{{- if and (gt (int .Values.replicas) 1) (not .Values.sharedQueue) }}
{{- fail "more than one replica needs REDIS_URL in the Secret, and sharedQueue: true" }}
{{- end }}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "chart-drift.metadata" . | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  strategy:
    rollingUpdate:
      # Two pods with a queue each would review one pull request twice.
      maxSurge: {{ ternary 1 0 .Values.sharedQueue }}
      maxUnavailable: {{ ternary 0 1 .Values.sharedQueue }}
  selector:
    matchLabels:
      {{- include "chart-drift.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "chart-drift.selector" . | nindent 8 }}
      annotations:
        checksum/settings: {{ toYaml .Values.settings | sha256sum }}
    spec:
      serviceAccountName: {{ .Release.Name }}
      automountServiceAccountToken: {{ not (empty .Values.rbac.namespaces) }}
      enableServiceLinks: false
      terminationGracePeriodSeconds: 40
      {{- with .Values.imagePullSecrets }}
      imagePullSecrets: {{ toJson . }}
      {{- end }}
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        fsGroup: 1000
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: app
          image: {{ printf "%s:%s" .Values.image.repository (toString (.Values.image.tag | default .Chart.AppVersion)) | quote }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          ports:
            - name: http
              containerPort: 3000
          envFrom:
            - secretRef:
                name: {{ .Values.existingSecret }}
          env:
            - name: GITHUB_API_URL
              value: {{ quote .Values.githubApiUrl }}
            - name: CHART_DRIFT_SETTINGS
              value: /etc/chart-drift/settings.yaml
            - name: CHART_DRIFT_CACHE
              value: /tmp/charts
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 30
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
          resources:
            {{- toYaml .Values.resources | nindent 12 }}
          volumeMounts:
            - {name: settings, mountPath: /etc/chart-drift, readOnly: true}
            - {name: scratch, mountPath: /tmp}
      volumes:
        - name: settings
          configMap:
            name: {{ .Release.Name }}
        - name: scratch
          emptyDir:
            sizeLimit: {{ .Values.scratchSize }}
