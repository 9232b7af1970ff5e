// Argo CD keeps no Helm record. Its Application lists the objects, and each of them tells what was last applied.

import * as z from "zod";
import type { JsonMap } from "../../kube/json.ts";
import { at, textAt } from "../../kube/json.ts";
import type { YamlLimits } from "../../kube/yaml.ts";
import { TRACKING_ANNOTATION, TRACKING_LABELS } from "../../model/deployers/argocd.ts";
import type { ReleaseName } from "../../model/deployers/deployer.ts";
import type { Release } from "../../model/release.ts";
import { code } from "../../text/phrases.ts";
import { InputError } from "../errors.ts";
import type { StoredRelease } from "../state.ts";
import { apiVersionOf, existingAmong, isExcluded, lastAppliedOrLive } from "./applied.ts";
import type { Cluster } from "./cluster.ts";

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
  release: Release,
  limits: YamlLimits,
): Promise<StoredRelease | undefined> {
  const raw = await cluster.getRaw({ ...APPLICATION, ...application });
  if (raw === undefined) return undefined;
  const { data: status } = statusSchema.safeParse(at(raw, "status") ?? {});
  if (!status) throw new InputError(`the status of the Application ${code(application.name)} cannot be read`);
  const listed = status.resources
    .filter((resource) => !resource.hook && !isExcluded(cluster, resource))
    .map(({ group, version, ...resource }) => ({ ...resource, apiVersion: apiVersionOf(group, version) }));
  const tracked = (await existingAmong(cluster, listed)).filter((live) => isTrackedBy(live, application));
  const objects = tracked.map((live) => lastAppliedOrLive(live, release, limits));
  if (objects.length === 0 && listed.length > 0 && status.operationState) {
    throw new InputError(
      `the Application ${code(application.name)} has synced, but none of its objects is in this cluster`,
    );
  }
  return objects.length > 0 ? { objects, hooks: [], deployedAt: status.operationState?.finishedAt } : undefined;
}
