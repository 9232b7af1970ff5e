import { parseOperatorSettings } from "../../src/config/operator.ts";
import { Hidden } from "../../src/kube/hidden.ts";
import { ManifestReader } from "../../src/kube/manifest.ts";

export const LIMITS = parseOperatorSettings("", "").limits;

/** JSON is YAML, but one key a line lets a test put template actions in it. */
export const manifest = (...objects) =>
  objects
    .flat()
    .map((it) => (typeof it === "string" ? it : JSON.stringify(it, null, 1)))
    .join("\n---\n");
export const read = (objects, provenance = "deployed", namespace = "shop") =>
  new ManifestReader(LIMITS).read(manifest(objects), namespace, provenance);

export const object = (apiVersion, kind, name, rest = {}) => ({
  apiVersion,
  kind,
  ...rest,
  metadata: { name, ...rest.metadata },
});
export const configMap = (data, name = "web-config", rest = {}) => object("v1", "ConfigMap", name, { data, ...rest });
export const secret = (stringData, name = "web-secrets") => object("v1", "Secret", name, { stringData });
export const claim = (rest = {}, storage = "1Gi") =>
  object("v1", "PersistentVolumeClaim", "data", {
    spec: { accessModes: ["ReadWriteOnce"], resources: { requests: { storage } } },
    ...rest,
  });

export const env = (values) => Object.entries(values).map(([name, value]) => ({ name, value }));
export const FROM_CONFIG = [{ configMapRef: { name: "web-config" } }];
export const FROM_SECRET = [{ secretRef: { name: "web-secrets" } }];
export const probe = (periodSeconds, failureThreshold, rest = {}) => ({
  httpGet: { path: "/health", port: 8080 },
  periodSeconds,
  failureThreshold,
  ...rest,
});

export const podTemplate = (container = {}, pod = {}, metadata = {}) => ({
  metadata: { labels: { app: "web" }, ...metadata },
  spec: { containers: [{ name: "app", image: "registry.example/web:1", ...container }], ...pod },
});

export const deployment = (
  container = {},
  { pod = {}, spec = {}, template = {}, metadata = {}, kind = "Deployment", name = "web" } = {},
) =>
  object("apps/v1", kind, name, {
    metadata,
    spec: { selector: { matchLabels: { app: "web" } }, template: podTemplate(container, pod, template), ...spec },
  });

export const job = (name, container = {}, spec = {}) =>
  object("batch/v1", "Job", name, { spec: { template: podTemplate(container, { restartPolicy: "Never" }), ...spec } });

export const CHART = "apiVersion: v2\nname: web\nversion: 1.0.0\n";
export const chart = (objects, folder = "chart") => ({
  [`${folder}/Chart.yaml`]: CHART,
  [`${folder}/templates/all.yaml`]: manifest(objects),
});

/** Every leaf by its path, with hidden values laid bare. It shares no code with the product's own diff. */
export function flatten(node, path = "", leaves = {}) {
  if (node instanceof Hidden) {
    node.test((text) => {
      leaves[path] = node.type === "string" ? text : JSON.parse(text);
      return true;
    });
  } else if (Array.isArray(node)) {
    const seen = new Map();
    for (const [index, item] of node.entries()) {
      const key = item?.containerPort ?? item?.port;
      const label = item?.mountPath ?? (key ? `${key}/${item.protocol}` : flatten(item?.name ?? null)[""]);
      seen.set(label, (seen.get(label) ?? 0) + 1);
      flatten(item, `${path}[${label === undefined ? index : label + "'".repeat(seen.get(label) - 1)}]`, leaves);
    }
  } else if (node && typeof node === "object")
    for (const [key, value] of Object.entries(node)) flatten(value, `${path}.${key}`, leaves);
  else if (node !== null) leaves[path] = node;
  return leaves;
}

export const flattenAll = (objects) =>
  Object.assign(
    {},
    ...[...objects].map(({ kind, name, body }) => flatten({ ...body, apiVersion: null }, `${kind}/${name}`)),
  );

export const service = (spec = {}, name = "web", metadata = {}) =>
  object("v1", "Service", name, {
    metadata,
    spec: { selector: { app: "web" }, ports: [{ port: 80, targetPort: 8080 }], ...spec },
  });

/** The object as a hook. `more` holds other annotations, less their `helm.sh/hook-`. */
export function hook(body, events = "pre-upgrade", more = {}) {
  const settings = Object.entries(more).map(([name, value]) => [`helm.sh/hook-${name}`, value]);
  const annotations = { "helm.sh/hook": events, ...Object.fromEntries(settings) };
  return { ...body, metadata: { ...body.metadata, annotations } };
}

export const definition = (spec, versions = ["v1"], rest = {}) =>
  object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "queues.example.com", {
    spec: {
      group: "example.com",
      scope: "Namespaced",
      names: { kind: "Queue", plural: "queues" },
      versions: versions.map((name, index) => ({
        name,
        served: true,
        storage: index === 0,
        schema: { openAPIV3Schema: { type: "object", properties: { spec: { type: "object", ...spec } } } },
      })),
    },
    ...rest,
  });
export const queue = (spec = {}) => object("example.com/v1", "Queue", "orders", { spec });
