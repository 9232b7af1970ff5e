// The application that every generated case deploys, as plain objects or as a chart.
import { stringify } from "yaml";

export const documents = (...objects) =>
  objects
    .filter(Boolean)
    .map((object) => stringify(object, { aliasDuplicateObjects: false, lineWidth: 0 }))
    .join("---\n");

export const object = (apiVersion, kind, metadata, fields) => ({ apiVersion, kind, metadata, ...fields });

export const inFolder = (folder, files) =>
  Object.fromEntries(Object.entries(files).map(([path, text]) => [`${folder}/${path}`, text]));

/** The files that a commit must write or delete to get from one tree to the other. */
export function changesBetween(base, head) {
  const paths = Object.keys({ ...base, ...head }).filter((path) => base[path] !== head[path]);
  return Object.fromEntries(paths.map((path) => [path, head[path] ?? null]));
}

const DEFAULT_VALUES = { app: { image: "web:1.0.0", mode: "fast", selector: "web" }, storage: { enabled: true } };

export function newShop(name, choices) {
  return {
    name,
    values: structuredClone(DEFAULT_VALUES),
    chart: { name: "web", version: "1.0.0" },
    keys: { A: "1", B: "2" },
    replicas: 2,
    port: 80,
    claim: { name: "data", accessMode: "ReadWriteOnce" },
    jobImage: choices.maybe(25, "a Job") && "task:1",
    databaseSize: choices.maybe(20, "a StatefulSet") && "1Gi",
    hasVersionLabel: false,
    /** By file. */
    annotations: {},
  };
}

function pod(app, image, more) {
  return { metadata: { labels: { app } }, spec: { containers: [{ name: "app", image }], ...more } };
}

const claimSpec = (accessMode, storage) => ({ accessModes: [accessMode], resources: { requests: { storage } } });
const jobSpec = (image) => ({ template: pod("task", image, { restartPolicy: "Never" }) });

function databaseSpec(size) {
  return {
    serviceName: "db",
    selector: { matchLabels: { app: "db" } },
    template: pod("db", "db:1"),
    volumeClaimTemplates: [{ metadata: { name: "files" }, spec: claimSpec("ReadWriteOnce", size) }],
  };
}

function definition(name, fields) {
  const group = `${name}.example.com`;
  const properties = Object.fromEntries(fields.map((field) => [field, { type: "string" }]));
  const schema = { openAPIV3Schema: { type: "object", properties } };
  const versions = [{ name: "v1", served: true, storage: true, schema }];
  const spec = { group, scope: "Namespaced", names: { kind: "Cart", plural: "carts" }, versions };
  return object("apiextensions.k8s.io/v1", "CustomResourceDefinition", { name: `carts.${group}` }, { spec });
}

/** By file name. `app` holds values, or the templates that stand for them. */
function objectsOf(shop, { image, mode, selector }, labels) {
  const { keys, replicas, strategy, podFields, port, claim, jobImage, databaseSize, hook } = shop;
  const template = pod(selector, image, podFields);
  const web = { replicas, strategy, selector: { matchLabels: { app: selector } }, template };
  const service = { selector: { app: selector }, ports: [{ name: "http", port, targetPort: 8080 }] };
  const parts = {
    config: ["v1", "ConfigMap", "settings", { data: { mode, ...keys } }],
    deployment: ["apps/v1", "Deployment", "web", { spec: web }],
    service: port && ["v1", "Service", "web", { spec: service }],
    claim: ["v1", "PersistentVolumeClaim", claim.name, { spec: claimSpec(claim.accessMode, "1Gi") }],
    job: jobImage && ["batch/v1", "Job", "task", { spec: jobSpec(jobImage) }],
    database: databaseSize && ["apps/v1", "StatefulSet", "db", { spec: databaseSpec(databaseSize) }],
    hook: hook && ["batch/v1", "Job", "migrate", { spec: jobSpec(image) }],
    extra: shop.hasExtra && ["v1", "ConfigMap", "extra", { data: { C: "3" } }],
    role: shop.hasRole && ["rbac.authorization.k8s.io/v1", "ClusterRole", shop.name, {}],
  };
  const present = Object.entries(shop.isEmpty ? {} : parts).filter(([, part]) => part);
  return present.map(([file, [apiVersion, kind, name, fields]]) => {
    const annotations = file === "hook" ? hook : shop.annotations[file];
    return [`${file}.yaml`, object(apiVersion, kind, { name, labels, annotations }, fields)];
  });
}

export function plainFiles(shop, namespace) {
  const objects = objectsOf(shop, shop.values.app).filter(
    ([file]) => file !== "claim.yaml" || shop.values.storage.enabled,
  );
  for (const [, { kind, metadata }] of objects) if (kind !== "ClusterRole") metadata.namespace = namespace;
  return Object.fromEntries(objects.map(([file, body]) => [file, documents(body)]));
}

export function chartFiles(shop, defaults = DEFAULT_VALUES) {
  const app = Object.fromEntries(Object.keys(defaults.app).map((key) => [key, `{{ .Values.app.${key} }}`]));
  const labels = shop.hasVersionLabel ? { "helm.sh/chart": "web-{{ .Chart.Version }}" } : undefined;
  const templates = Object.fromEntries(objectsOf(shop, app, labels).map(([file, body]) => [file, documents(body)]));
  templates["claim.yaml"] &&= `{{- if .Values.storage.enabled }}\n${templates["claim.yaml"]}{{- end }}\n`;
  if (shop.repeatsKey) templates["config.yaml"] &&= `${templates["config.yaml"]}kind: ConfigMap\n`;
  return {
    "Chart.yaml": documents({ apiVersion: "v2", ...shop.chart }),
    "values.yaml": documents(defaults),
    ...inFolder("templates", templates),
    ...(shop.crdFields && { "crds/carts.yaml": documents(definition(shop.name, shop.crdFields)) }),
  };
}
