// What becomes of a release when a pull request changes what leads to it.

import type { Gap, StatedGap } from "../model/gap.ts";
import type { DeployOptions } from "../model/options.ts";
import type { Release } from "../model/release.ts";
import { releaseKey } from "../model/release.ts";
import { isKeptBySet } from "./argocd/set-policy.ts";
import type { Catalog } from "./catalog.ts";

/** Head may well still define it, behind something that it newly cannot follow. */
export function isOutOfSight({ source }: Release, base: Catalog, head: Catalog): boolean {
  const isNew = (it: StatedGap): boolean =>
    !base.unfollowed.some(
      ({ path, reason, digest }) => path === it.path && reason === it.reason && digest === it.digest,
    );
  const leadsToIt = ({ lineage }: StatedGap): boolean =>
    lineage.every((path) => source.definition.lineage.includes(path));
  return head.unfollowed.some((it) => !it.hidesNoRelease && leadsToIt(it) && isNew(it));
}

/** Its file is still there, as in an archive, but its root no longer leads to it. */
export function isCutOff(old: Release, next: Release, head: Catalog): boolean {
  const [before = [], after = []] = [old, next].map(({ source }) => source.definition.ancestors);
  const [root] = before;
  if (root === undefined || next.source.definition.object === undefined || !head.parents.includes(root)) return false;
  return after.length < before.length && after.join() === before.slice(before.length - after.length).join();
}

/** Otherwise a release may only have left the configuration. */
function hasSameEntries(base: Catalog, head: Catalog): boolean {
  return !head.fault && JSON.stringify(base.config.releases) === JSON.stringify(head.config.releases);
}

const objectNameOf = ({ source }: Release): string | undefined => JSON.stringify(source.definition.object);

const isSameObject = (old: Release, next: Release, head: Catalog): boolean =>
  next.id.environment === old.id.environment && objectNameOf(next) === objectNameOf(old) && !isCutOff(old, next, head);

export function fateOfRemoved(old: Release, base: Catalog, head: Catalog): DeployOptions["onRemoval"] {
  if (!hasSameEntries(base, head)) return "unknown";
  if (head.uninstalled.some((id) => releaseKey({ id }) === releaseKey(old))) return "deleted";
  // A HelmRelease that names its release anew uninstalls the old one, whatever is pruned.
  if (old.source.flux?.helmRelease && [...head.releases.values()].some((next) => isSameObject(old, next, head)))
    return "deleted";
  if (old.source.definition.orphaning?.some((key) => !head.parents.includes(key))) return "kept";
  if (isKeptBySet(old, head)) return "kept";
  // An Application that only names its release anew prunes the old objects as it is set to.
  const livesOn =
    old.policy.deployer === "argocd" && [...head.releases.values()].some((next) => isSameObject(old, next, head));
  return livesOn ? "unknown" : old.source.options.onRemoval;
}

/** Changes to a definition whose effect is no upgrade. */
export function gapsOfMove(old: Release, next: Release): Gap[] {
  const [before, after] = [old.source.definition, next.source.definition];
  if (before.tool !== after.tool || after.file === undefined) return [];
  const movesRecord = old.policy.storageNamespace !== next.policy.storageNamespace;
  const isElsewhere = before.destination !== after.destination || (movesRecord && !next.source.options.uninstallsFirst);
  const isReplaced = old.source.options.onRemoval === "deleted" && objectNameOf(old) !== objectNameOf(next);
  const reasons = [
    isElsewhere && "the release or its record moves to another place, which is not predicted",
    isReplaced && "its definition is renamed, and deleting the old one may take the release's objects with it",
  ];
  return reasons.flatMap((reason) => (reason ? { reason, inputs: [] } : []));
}
