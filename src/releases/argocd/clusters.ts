// The clusters that Argo CD knows, as the parameters of a `clusters` generator.

import type { Json, JsonMap, Maybe } from "../../kube/json.ts";
import { append, at, isEmpty, listAt, mapAt, mapsAt, mapValues, textAt } from "../../kube/json.ts";
import { ARGO_NAMESPACE } from "../../model/deployers/argocd.ts";
import { standInFor } from "../../model/stand-in.ts";
import { isSopsValue } from "../../values/encrypted.ts";
import { readManifests } from "../gitops/folders.ts";
import { trailFrom } from "../gitops/trail.ts";
import type { Generating } from "./generator-sources.ts";
import { selects } from "./generator-sources.ts";
import { flatParameters, normalizedName } from "./set-template.ts";

export const SECRET_TYPE = "argocd.argoproj.io/secret-type";
export const IN_CLUSTER = { name: "in-cluster", server: "https://kubernetes.default.svc" };
const GUESSED_CLUSTER = "guessed-cluster";

async function clustersInRepository({ context, inputs }: Generating): Promise<JsonMap[]> {
  const files = [...(await context.candidates())].flatMap(([path, text]) => (text.includes(SECRET_TYPE) ? path : []));
  const { documents } = await readManifests(context, files, trailFrom(""));
  const secrets = documents.filter(
    ({ document }) => document.kind === "Secret" && at(document, "metadata", "labels", SECRET_TYPE) === "cluster",
  );
  append(
    inputs,
    secrets.map(({ path }) => path),
  );
  return secrets.map(({ document }) => document);
}

/** Of a cluster's Secret, only its name, address, labels and annotations are used, as in Argo CD. */
function clusterOf(secret: JsonMap, isFromCluster: boolean): JsonMap {
  const field = (key: string): string => {
    const text =
      textAt(secret, "stringData", key) ?? Buffer.from(textAt(secret, "data", key) ?? "", "base64").toString();
    return isSopsValue(textAt(secret, "data", key) ?? text) ? standInFor(key) : text;
  };
  const name = field("name");
  const labels = mapAt(secret, "metadata", "labels");
  // What only the cluster holds may be private, so it never reaches a chart.
  const hidden = (value: Json, key: string): Json => (isFromCluster ? standInFor(`${name} ${key}`) : value);
  const annotations = mapValues(mapAt(secret, "metadata", "annotations"), hidden);
  const server = hidden(field("server"), "server");
  return {
    name,
    nameNormalized: normalizedName(name),
    server,
    project: field("project"),
    metadata: { labels, annotations },
  };
}

const parametersFor = ({ name, server }: typeof IN_CLUSTER): JsonMap => ({
  name,
  nameNormalized: name,
  server,
  project: "",
});

/** A stand-in for each label or annotation that the set reads, in either syntax. */
function readOf({ set }: Generating, field: "labels" | "annotations"): JsonMap {
  const reading = new RegExp(`metadata\\.${field}(?:\\.|\\s+\\\\")([\\w./-]+)`, "g");
  const keys = [...JSON.stringify(set.document.spec).matchAll(reading)].map(([, key = ""]) => key);
  return Object.fromEntries(keys.map((key) => [key, standInFor(`${field} ${key}`)]));
}

/** It has the labels that the selector demands. Without a selector, Argo CD's own cluster is always among them. */
function guessedCluster(generating: Generating, selector: Maybe): JsonMap {
  const demanded = mapsAt(selector, "matchExpressions")
    .filter(({ operator, values }) => operator === "In" && listAt(values).length === 1)
    .map(({ key, values }) => [String(key), listAt(values)[0]]);
  const labels = {
    ...readOf(generating, "labels"),
    ...Object.fromEntries(demanded),
    ...mapAt(selector, "matchLabels"),
  };
  const cluster = isEmpty(selector) ? IN_CLUSTER : { name: GUESSED_CLUSTER, server: standInFor("server") };
  generating.guessedClusters.add(cluster.name);
  return { ...parametersFor(cluster), metadata: { labels, annotations: readOf(generating, "annotations") } };
}

async function chosenClusters(generating: Generating, selector: Maybe): Promise<JsonMap[]> {
  const { context, set } = generating;
  const granted = await context.outside.argoClusters(textAt(set.document, "metadata", "namespace") ?? ARGO_NAMESPACE);
  const secrets = granted ?? (await clustersInRepository(generating));
  generating.clusters = granted || secrets.length > 0 ? "known" : "unknown";
  const clusters = secrets.map((secret) => clusterOf(secret, granted !== undefined));
  const hasOwn = secrets.some((secret) => clusterOf(secret, false).server === IN_CLUSTER.server);
  const chosen = clusters.filter((cluster) => selects(selector, flatParameters(mapAt(cluster, "metadata", "labels"))));
  if (generating.clusters === "known" && isEmpty(selector) && !hasOwn) return [parametersFor(IN_CLUSTER), ...chosen];
  return granted || chosen.length > 0 ? chosen : [guessedCluster(generating, selector)];
}

export async function clusterParameters(generating: Generating, settings: Maybe): Promise<JsonMap[]> {
  const clusters = await chosenClusters(generating, at(settings, "selector"));
  return at(settings, "flatList") ? [{ clusters }] : clusters;
}
