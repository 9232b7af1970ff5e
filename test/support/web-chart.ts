// A chart whose claim hangs on a value, for tests of where values come from.
import { CHART, claim, configMap, deployment, manifest } from "./objects.ts";

export const CLAIM = claim({ metadata: { name: "{{ .Release.Name }}-data" } });

export const webChart = (folder = "charts/web") => ({
  [`${folder}/Chart.yaml`]: CHART,
  [`${folder}/values.yaml`]: "persistence: true\nmode: fast\nimage: {tag: latest}\n",
  [`${folder}/templates/claim.yaml`]: `{{ if .Values.persistence }}\n${manifest(CLAIM)}\n{{ end }}`,
  [`${folder}/templates/app.yaml`]: manifest(
    configMap({ MODE: "{{ .Values.mode }}" }, "{{ .Release.Name }}"),
    deployment({ image: "registry.example/web:{{ .Values.image.tag }}" }, { name: "{{ .Release.Name }}" }),
  ),
});

export const deletes = (name) => `error pending-deletion ${name}-data`;
