import type { ObjectRef, Objects } from "../kube/object.ts";
import { titleOf } from "../kube/object.ts";
import type { AwaitedDeploy } from "../model/awaited-deploy.ts";
import { addressOf } from "../model/awaited-deploy.ts";
import { deployerOf } from "../model/deployers/registry.ts";
import type { PredictedRelease } from "../pipeline/prepare.ts";
import type { ReleaseSummary } from "../report/report.ts";
import { NO_EFFECTS } from "./effects.ts";

const MOST_OBJECTS = 10;

/** Undefined unless a cluster was read, and the merge leads to a deploy there. */
export function awaitedDeployOf(
  { release, state, head, scenario }: PredictedRelease,
  { diff = [], effects = NO_EFFECTS }: ReleaseSummary,
): AwaitedDeploy | undefined {
  if (state.source !== "cluster" || (diff.length === 0 && !release.policy.always)) return undefined;
  const refsOf = (objects: Objects, titles: string[]): ObjectRef[] =>
    [...objects.values()]
      .filter((object) => titles.includes(titleOf(object)))
      .slice(0, MOST_OBJECTS)
      .map(({ apiVersion, kind, namespace, name }) => ({ apiVersion, kind, namespace, name }));
  // Two namespaces may hold one name.
  const gone = new Map([...scenario.before].filter(([id]) => !scenario.after.has(id)));
  const keepsNoList = deployerOf(release).state === "last-applied";
  return {
    ...addressOf(release),
    afterRevision: state.stored?.latest?.revision,
    supplied: head.release.source.supplied.map(({ path }) => path),
    deleted: refsOf(gone, effects.deleted),
    applied: keepsNoList ? refsOf(scenario.rendered, [...effects.created, ...effects.changed]) : [],
  };
}
