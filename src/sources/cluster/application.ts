// Argo CD keeps no Helm record. Its Application lists the objects, and each of them tells what was last applied.

import pMap from "p-map";
import * as z from "zod";
import { matchesAny } from "../../config/glob.ts";
import type { Json, JsonMap } from "../../kube/json.ts";
import { at, isMap, mapAt, mapValues, newMap, textAt } from "../../kube/json.ts";
import type { KubeObject } from "../../kube/object.ts";
import { toObject } from "../../kube/object.ts";
import type { FieldSet } from "../../kube/ownership.ts";
import { newSet, union } from "../../kube/ownership.ts";
import type { YamlLimits } from "../../kube/yaml.ts";
import { ARGO_CD, TRACKING_ANNOTATION, TRACKING_LABELS } from "../../model/deployers/argocd.ts";
import type { ReleaseName } from "../../model/deployers/deployer.ts";
import { mergeValues, tryParseValues } from "../../model/values-paths.ts";
import { code } from "../../text/phrases.ts";
import { InputError } from "../errors.ts";
import type { StoredRelease } from "../state.ts";
import type { Cluster } from "./cluster.ts";

const LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration";
const APPLICATION = { apiVersion: "argoproj.io/v1alpha1", kind: "Application" };

const resourceSchema = z.object({
  group: z.string().default(""),
  version: z.string(),
  kind: z.string(),
  namespace: z.string().default(""),
  name: z.string(),
  hook: z.boolean().default(false),
});
const statusSchema = z.object({
  resources: z.array(resourceSchema).default([]),
  operationState: z.object({ finishedAt: z.string().optional() }).optional(),
});

function isItem(element: string, item: Json): boolean {
  if (!/^[kv]:/.test(element)) return false;
  const key: Json = JSON.parse(element.slice(2));
  return isMap(key) ? Object.entries(key).every(([name, value]) => at(item, name) === value) : key === item;
}

function partIn(node: Json, fields: FieldSet): Json {
  if (fields.children.size === 0) return node;
  if (!Array.isArray(node)) {
    return mapValues(mapAt(node), (value, name) => {
      const below = fields.children.get(`f:${name}`);
      return below && partIn(value, below);
    });
  }
  return node.flatMap((item) => {
    const [element, below] = [...fields.children].find(([name]) => isItem(name, item)) ?? [];
    if (!element || !below) return [];
    const key: Json = JSON.parse(element.slice(2));
    return [isMap(key) ? newMap(key, mapAt(partIn(item, below))) : item];
  });
}

/** Under server-side apply there is no annotation, but the server knows which fields are Argo CD's. */
function ownFields(live: JsonMap, { managers = [] }: KubeObject): Json {
  const own = managers.filter(({ name, subresource }) => ARGO_CD.writer?.test(name) && !subresource);
  if (own.length === 0) return live;
  const fields = own.reduce((all, manager) => union(all, manager.fields), newSet());
  // The server stores a Secret's `stringData` as `data`.
  const typed = fields.children.get("f:stringData");
  if (typed) fields.children.set("f:data", union(fields.children.get("f:data"), typed));
  const { name = "", namespace = "" } = mapAt(live, "metadata");
  const header = { apiVersion: live.apiVersion ?? "", kind: live.kind ?? "", metadata: { name, namespace } };
  return mergeValues(mapAt(partIn(live, fields)), header);
}

function lastApplied(live: JsonMap, object: KubeObject, limits: YamlLimits): Json {
  const isServerSide = object.managers?.some(
    ({ name, operation }) => ARGO_CD.writer?.test(name) && operation === "Apply",
  );
  const text = isServerSide ? undefined : textAt(live, "metadata", "annotations", LAST_APPLIED);
  return (text && tryParseValues(Buffer.from(text), limits)) || ownFields(live, object);
}

/** An object that the Application wants may exist already, as somebody else's. */
function isTrackedBy(live: JsonMap, { name, namespace }: ReleaseName): boolean {
  const names = [name, `${namespace}_${name}`];
  const tracking = textAt(live, "metadata", "annotations", TRACKING_ANNOTATION);
  if (tracking) return names.includes(tracking.split(":")[0] ?? "");
  const isLabelled = TRACKING_LABELS.some((label) => names.includes(textAt(live, "metadata", "labels", label) ?? ""));
  return isLabelled || live.kind === "CustomResourceDefinition";
}

/** Undefined if the cluster has no such Application, or that has deployed nothing yet. */
export async function readApplication(
  cluster: Cluster,
  application: ReleaseName,
  namespace: string,
  limits: YamlLimits,
): Promise<StoredRelease | undefined> {
  const raw = await cluster.getRaw({ ...APPLICATION, ...application });
  if (raw === undefined) return undefined;
  const { data: status } = statusSchema.safeParse(at(raw, "status") ?? {});
  if (!status) throw new InputError(`the status of the Application ${code(application.name)} cannot be read`);
  const listed = status.resources.filter(({ hook, kind }) => !hook && !matchesAny(cluster.access.excludeKinds, kind));
  const read = await pMap(
    listed,
    async ({ group, version, ...resource }) => {
      const live = await cluster.getRaw({ ...resource, apiVersion: group ? `${group}/${version}` : version });
      if (!isMap(live) || !isTrackedBy(live, application)) return [];
      return toObject(lastApplied(live, toObject(live, namespace, "deployed"), limits), namespace, "deployed");
    },
    { concurrency: 16 },
  );
  const objects = read.flat();
  if (objects.length === 0 && listed.length > 0 && status.operationState) {
    throw new InputError(
      `the Application ${code(application.name)} has synced, but none of its objects is in this cluster`,
    );
  }
  return objects.length > 0 ? { objects, hooks: [], deployedAt: status.operationState?.finishedAt } : undefined;
}
