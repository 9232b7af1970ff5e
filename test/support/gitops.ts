// Definitions of Argo CD and Flux, for the repository `acme/shop`.
import { stringify } from "yaml";
import { ORIGIN } from "./catalog.ts";

export const documents = (...objects) =>
  objects.map((object) => stringify(object, { aliasDuplicateObjects: false })).join("---\n");
export const kustomization = (fields) => stringify(fields);

export const FINALIZED = { finalizers: ["resources-finalizer.argocd.argoproj.io"] };
export const PRUNING = { syncPolicy: { automated: { prune: true } } };

export const application = (name, source = {}, spec = {}, metadata = {}) => ({
  apiVersion: "argoproj.io/v1alpha1",
  kind: "Application",
  metadata: { name, namespace: "argocd", ...metadata },
  spec: {
    project: "default",
    destination: { server: "https://kubernetes.default.svc", namespace: "shop" },
    source: source && { repoURL: ORIGIN, path: "charts/web", targetRevision: "HEAD", ...source },
    ...spec,
  },
});

export function applicationSet(generators, name, source, spec = {}) {
  const template = { metadata: { name }, spec: application(name, source).spec };
  return { ...application("set"), kind: "ApplicationSet", spec: { generators, template, ...spec } };
}

const OWN_SOURCE = { kind: "GitRepository", name: "flux-system", namespace: "flux-system" };

export const helmRelease = (name, spec = {}, metadata = {}) => ({
  apiVersion: "helm.toolkit.fluxcd.io/v2",
  kind: "HelmRelease",
  metadata: { name, namespace: "shop", ...metadata },
  spec: { interval: "10m", chart: { spec: { chart: "./charts/web", sourceRef: OWN_SOURCE } }, ...spec },
});

export const fluxKustomization = (name, path, spec = {}) => ({
  apiVersion: "kustomize.toolkit.fluxcd.io/v1",
  kind: "Kustomization",
  metadata: { name, namespace: "flux-system" },
  spec: { interval: "10m", path, prune: true, sourceRef: OWN_SOURCE, ...spec },
});

export const fluxSource = (kind, name, spec) => ({
  apiVersion: "source.toolkit.fluxcd.io/v1",
  kind,
  metadata: { name, namespace: "shop" },
  spec,
});

export const holder = (kind, name, entries, namespace = "shop") => ({
  apiVersion: "v1",
  kind,
  metadata: { name, namespace },
  [kind === "Secret" ? "stringData" : "data"]: entries,
});
