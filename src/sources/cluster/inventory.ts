// A Flux Kustomization lists what it has applied in its status.

import * as z from "zod";
import type { JsonMap } from "../../kube/json.ts";
import { at, textAt } from "../../kube/json.ts";
import type { ObjectRef } from "../../kube/object.ts";
import type { YamlLimits } from "../../kube/yaml.ts";
import { definesReleases } from "../../model/definitions.ts";
import type { ReleaseName } from "../../model/deployers/deployer.ts";
import type { Release } from "../../model/release.ts";
import { code } from "../../text/phrases.ts";
import { InputError } from "../errors.ts";
import type { StoredRelease } from "../state.ts";
import { apiVersionOf, existingAmong, isExcluded, lastAppliedOrLive } from "./applied.ts";
import type { Cluster } from "./cluster.ts";

const GROUP = "kustomize.toolkit.fluxcd.io";
/** Namespace, name, group and kind. */
const ENTRY_ID = /^([^_]*)_(.+)_([^_]*)_([^_]+)$/;

const entrySchema = z.object({ id: z.string().regex(ENTRY_ID), v: z.string() }).transform(({ id, v }): ObjectRef => {
  const [, namespace = "", name = "", group = "", kind = ""] = ENTRY_ID.exec(id) ?? [];
  // Two underscores stand for a colon, which the names of roles may have.
  return { apiVersion: apiVersionOf(group, v), kind, namespace, name: name.replaceAll("__", ":") };
});
const inventorySchema = z.object({ entries: z.array(entrySchema).nullish() });

/** Flux prunes nothing that another Kustomization has labelled since. */
function isLabelledBy(live: JsonMap, owner: ReleaseName): boolean {
  const fields = ["name", "namespace"] as const;
  return fields.every(
    (field) => (textAt(live, "metadata", "labels", `${GROUP}/${field}`) ?? owner[field]) === owner[field],
  );
}

/** Undefined if the cluster has no such Kustomization, or that has applied nothing yet. */
export async function readInventory(
  cluster: Cluster,
  kustomization: ReleaseName,
  release: Release,
  limits: YamlLimits,
): Promise<StoredRelease | undefined> {
  const raw = await cluster.getRaw({ apiVersion: `${GROUP}/v1`, kind: "Kustomization", ...kustomization });
  const stated = at(raw, "status", "inventory");
  if (stated === undefined) return undefined;
  const title = `the Kustomization ${code(kustomization.name)}`;
  const { data: inventory } = inventorySchema.safeParse(stated);
  if (!inventory) throw new InputError(`the inventory of ${title} cannot be read`);
  // The definitions that are followed have records of their own.
  const isFollowed = (ref: ObjectRef): boolean => release.source.manifests?.own !== undefined && definesReleases(ref);
  const listed = (inventory.entries ?? []).filter((ref) => !isFollowed(ref) && !isExcluded(cluster, ref));
  const existing = await existingAmong(cluster, listed);
  if (existing.length === 0 && listed.length > 0 && at(raw, "spec", "kubeConfig") !== undefined) {
    throw new InputError(`${title} applies to another cluster, and none of its objects is in this one`);
  }
  const own = existing.filter((live) => isLabelledBy(live, kustomization));
  return { objects: own.map((live) => lastAppliedOrLive(live, release, limits)), hooks: [] };
}
