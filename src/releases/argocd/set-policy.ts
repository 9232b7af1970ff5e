// What an ApplicationSet's policy makes of a change to its Applications. It takes both commits to tell.

import type { Release } from "../../model/release.ts";
import { code } from "../../text/phrases.ts";
import type { Catalog } from "../catalog.ts";

/** The Application stays as base made it, and goes on deploying head's files. */
function unchangedApplication(old: Release, next: Release): Release {
  const { definition, manifests } = next.source;
  const isSameFolder =
    manifests?.recipe.kind === "files" && manifests.paths.join() === old.source.manifests?.paths.join();
  const deferral = {
    file: definition.file ?? "",
    reason: `The policy of its ApplicationSet updates no Application that exists, so this change does not reach ${code(definition.object?.name ?? "")}, unless the controller's ${code("--policy")} overrules that`,
    remedy: "Change the Application by hand, or set `applicationsSync` to `create-update`.",
  };
  return {
    ...next,
    id: { ...old.id, environment: next.id.environment },
    inputs: [...new Set([...next.inputs, ...old.inputs])],
    source: {
      ...old.source,
      definition: { ...definition, destination: old.source.definition.destination },
      manifests: isSameFolder ? manifests : old.source.manifests && { ...old.source.manifests, own: undefined },
      deferrals: [...(old.source.deferrals ?? []), deferral],
    },
  };
}

/** Head's release, as its set will leave it. Any other release stays as it is. */
export function underSetPolicy(old: Release, next: Release): Release {
  const [before, after] = [old.source.definition, next.source.definition];
  const isSameApplication = before.applicationSet !== undefined && before.object?.name === after.object?.name;
  const isHeldBack = isSameApplication && after.applicationSet?.updates === false && before.digest !== after.digest;
  return isHeldBack ? unchangedApplication(old, next) : next;
}

/** Whether the set is still there, and leaves an Application that it no longer generates. */
export function isKeptBySet({ source }: Release, head: Catalog): boolean {
  const before = source.definition.applicationSet;
  if (!before || !head.parents.includes(before.key)) return false;
  const policies = [...head.releases.values()].map((it) => it.source.definition.applicationSet);
  return !(policies.find((it) => it?.key === before.key) ?? before).deletes;
}
