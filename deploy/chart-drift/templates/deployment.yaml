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
        {{- range $name, $value := .Values.podLabels }}
        {{ $name }}: {{ quote $value }}
        {{- end }}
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
      {{- with .Values.plugins }}
      initContainers:
        {{- range $index, $plugin := . }}
        - name: plugin-{{ $index }}
          image: {{ required "each of plugins needs an image" $plugin.image | quote }}
          command: [cp, {{ required "each of plugins needs a path" $plugin.path | quote }}, /opt/plugins/]
          securityContext:
            {{- include "chart-drift.confined" $ | nindent 12 }}
          resources:
            {{- toYaml $.Values.resources | nindent 12 }}
          volumeMounts:
            - {name: plugins, mountPath: /opt/plugins}
        {{- end }}
      {{- end }}
      containers:
        - name: app
          image: {{ printf "%s:%s" .Values.image.repository (toString (.Values.image.tag | default .Chart.AppVersion)) | quote }}
          securityContext:
            {{- include "chart-drift.confined" . | nindent 12 }}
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
            {{- $mounts := .Values.mounts | default dict }}
            {{- if $mounts.caConfigMap }}
            - {name: NODE_EXTRA_CA_CERTS, value: /etc/company-ca/ca.crt}
            {{- end }}
            {{- if $mounts.registrySecret }}
            - {name: HELM_REGISTRY_CONFIG, value: /etc/registry/.dockerconfigjson}
            {{- end }}
            {{- if .Values.plugins }}
            - {name: PATH, value: "/opt/plugins:/usr/local/bin:/usr/bin:/bin"}
            # Plugins keep their tokens there.
            - {name: HOME, value: /tmp}
            {{- end }}
            {{- range $name, $value := .Values.env }}
            - {name: {{ quote $name }}, value: {{ quote $value }}}
            {{- end }}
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
            {{- if $mounts.kubeconfigSecret }}
            - {name: kubeconfig, mountPath: /etc/kube, readOnly: true}
            {{- end }}
            {{- if $mounts.caConfigMap }}
            - {name: ca, mountPath: /etc/company-ca, readOnly: true}
            {{- end }}
            {{- if $mounts.registrySecret }}
            - {name: registry, mountPath: /etc/registry, readOnly: true}
            {{- end }}
            {{- if .Values.plugins }}
            - {name: plugins, mountPath: /opt/plugins, readOnly: true}
            {{- end }}
      volumes:
        {{- with $mounts.kubeconfigSecret }}
        - {name: kubeconfig, secret: {secretName: {{ quote . }}}}
        {{- end }}
        {{- with $mounts.caConfigMap }}
        - {name: ca, configMap: {name: {{ quote . }}}}
        {{- end }}
        {{- with $mounts.registrySecret }}
        - {name: registry, secret: {secretName: {{ quote . }}}}
        {{- end }}
        {{- if .Values.plugins }}
        - {name: plugins, emptyDir: {}}
        {{- end }}
        - name: settings
          configMap:
            name: {{ .Release.Name }}
        - name: scratch
          emptyDir:
            sizeLimit: {{ .Values.scratchSize }}
