// Plain objects, and repositories that deploy them.

import { ORIGIN } from "./catalog.ts";
import { application, documents, fluxKustomization, fluxSource, PRUNING } from "./gitops.ts";

export const deployment = (name, container = {}, pod = {}) => ({
  apiVersion: "apps/v1",
  kind: "Deployment",
  metadata: { name },
  spec: {
    selector: { matchLabels: { app: name } },
    template: {
      metadata: { labels: { app: name } },
      spec: { containers: [{ name: "app", image: `registry.example/${name}:1.0`, ...container }], ...pod },
    },
  },
});

export const configMap = (name, data = { MODE: "safe" }) => ({
  apiVersion: "v1",
  kind: "ConfigMap",
  metadata: { name },
  data,
});

export const claim = (name, annotations?) => ({
  apiVersion: "v1",
  kind: "PersistentVolumeClaim",
  metadata: { name, annotations },
  spec: { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } },
});

export const readsAll = (name) => ({ envFrom: [{ configMapRef: { name } }] });
export const readsKey = (name, key) => ({ env: [{ name: key, valueFrom: { configMapKeyRef: { name, key } } }] });

/** A chart whose one template is these objects. */
export const chartOf = (name, ...objects) => ({
  [`charts/${name}/Chart.yaml`]: `apiVersion: v2\nname: ${name}\nversion: 1.0.0\n`,
  [`charts/${name}/templates/all.yaml`]: documents(...objects),
});

/** An Application that deploys and prunes the folder. */
export const argoApp = (name, path = name, spec = {}, metadata = {}) => ({
  [`apps/${name}.yaml`]: documents(application(name, { path }, { ...PRUNING, ...spec }, metadata)),
});

export function fluxCluster(cluster = "prod") {
  const source = fluxSource("GitRepository", "flux-system", { url: ORIGIN, ref: { branch: "main" } });
  source.metadata.namespace = "flux-system";
  const root = fluxKustomization("flux-system", `./clusters/${cluster}`);
  return { [`clusters/${cluster}/flux-system/gotk-sync.yaml`]: documents(source, root) };
}

/** A Kustomization that deploys and prunes the folder. */
export const fluxApp = (name, path = name, spec = {}, cluster = "prod") => ({
  [`clusters/${cluster}/${name}.yaml`]: documents(
    fluxKustomization(name, `./${path}`, { targetNamespace: "shop", ...spec }),
  ),
});
