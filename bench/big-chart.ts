// A chart in the style of real ones: helpers, `toYaml`, `tpl` and checksums. Each service is five objects and 25 KB.
import { stringify } from "yaml";
import { CHART } from "../test/support/objects.ts";

const HELPERS = `{{- define "web.labels" -}}
app.kubernetes.io/name: {{ .name }}
app.kubernetes.io/instance: {{ .root.Release.Name }}
app.kubernetes.io/version: {{ .root.Chart.Version | quote }}
helm.sh/chart: {{ printf "%s-%s" .root.Chart.Name .root.Chart.Version }}
{{- end }}
{{- define "web.metadata" -}}
name: {{ printf "%s-%s" .root.Release.Name .name | trunc 63 }}
labels:
  {{- include "web.labels" . | nindent 2 }}
{{- end }}
`;

const serviceTemplate = (
  name,
) => `{{- $it := dict "root" $ "name" "${name}" }}{{ $values := index .Values.services "${name}" }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "web.metadata" $it | nindent 2 }}
data:
  {{- range $key, $value := $values.config }}
  {{ $key }}: {{ quote $value }}
  {{- end }}
  server.conf: |
    {{- tpl .Values.serverConf $ | nindent 4 }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "web.metadata" $it | nindent 2 }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "web.metadata" $it | nindent 2 }}
spec:
  selector:
    app.kubernetes.io/name: ${name}
  ports:
    - {name: http, port: 80, targetPort: http}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "web.metadata" $it | nindent 2 }}
spec:
  groups:
    - name: ${name}
      rules:
        {{- toYaml .Values.alerts | nindent 8 }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "web.metadata" $it | nindent 2 }}
spec:
  replicas: {{ $values.replicas }}
  selector:
    matchLabels:
      app.kubernetes.io/name: ${name}
  template:
    metadata:
      labels:
        {{- include "web.labels" $it | nindent 8 }}
      annotations:
        checksum/config: {{ toYaml $values.config | sha256sum }}
    spec:
      serviceAccountName: {{ .Release.Name }}-${name}
      containers:
        - name: app
          image: registry.example/${name}:{{ $values.tag }}
          ports:
            - {name: http, containerPort: 8080}
          envFrom:
            - configMapRef:
                name: {{ .Release.Name }}-${name}
          {{- toYaml .Values.container | nindent 10 }}
`;

const times = (amount, make) => Array.from({ length: amount }, (_, index) => make(index));

/** With these, it has as many files and as long a values file as kube-prometheus-stack: 350, and 5,600 lines. */
const UNUSED_FEATURES = 320;

const featureTemplate = (name) => `{{- if .Values.features.${name}.enabled }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "web.metadata" (dict "root" $ "name" "${name}") | nindent 2 }}
data:
${times(20, (index) => `  key${index}: {{ .Values.features.${name}.option | default "value-${index}" | quote }}`).join("\n")}
{{- end }}
`;

const featureValues = (name) =>
  `  ${name}:\n${times(12, (line) => `    ## Line ${line} of what the manual has to say about it\n`).join("")}    enabled: false\n    option: ""\n`;

export function bigChart(services, folder = "chart") {
  const names = times(services, (index) => `service${index}`);
  const features = times(UNUSED_FEATURES, (index) => `feature${index}`);
  const config = Object.fromEntries(times(20, (index) => [`SETTING_${index}`, `value-${index}`]));
  const probe = { httpGet: { path: "/health", port: "http" }, periodSeconds: 5 };
  const values = {
    services: Object.fromEntries(names.map((name) => [name, { replicas: 2, tag: "1.0.0", config: { ...config } }])),
    serverConf: times(
      140,
      (index) =>
        `location /route-${index} { proxy_pass http://{{ .Release.Name }}-backend-${index}.svc.cluster.local:8080; }`,
    ).join("\n"),
    alerts: times(30, (index) => ({
      alert: `Alert${index}`,
      expr: `sum(rate(http_requests_total{code="5${index}"}[5m])) by (job) > ${index}`,
      for: "10m",
      labels: { severity: "warning" },
      annotations: { summary: `Too many requests fail with code 5${index}, for longer than is usual` },
    })),
    container: {
      env: times(25, (index) => ({ name: `FEATURE_${index}`, value: `option-${index}` })),
      resources: { requests: { cpu: "100m", memory: "128Mi" }, limits: { memory: "256Mi" } },
      readinessProbe: probe,
      livenessProbe: { ...probe, httpGet: { ...probe.httpGet } },
    },
  };
  return {
    [`${folder}/Chart.yaml`]: CHART,
    [`${folder}/values.yaml`]: `${stringify(values)}features:\n${features.map(featureValues).join("")}`,
    ...Object.fromEntries(features.map((name) => [`${folder}/templates/features/${name}.yaml`, featureTemplate(name)])),
    [`${folder}/templates/_helpers.tpl`]: HELPERS,
    ...Object.fromEntries(names.map((name) => [`${folder}/templates/${name}.yaml`, serviceTemplate(name)])),
  };
}

/** A typical pull request: a new image, and a setting. */
export const prodValues = (version) =>
  stringify({ services: { service0: { tag: `1.0.${version}`, config: { SETTING_0: `edition-${version}` } } } });
