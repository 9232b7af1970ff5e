import type { EnvContract, Intent } from "../../config/repository.ts";
import { type Difference, objectDifferences } from "../../kube/difference.ts";
import { type Environment, environmentOf, type Lookup } from "../../kube/environment.ts";
import { Hidden } from "../../kube/hidden.ts";
import { compare, leavesOf } from "../../kube/json.ts";
import { oncePer } from "../../kube/memo.ts";
import { idOf, type KubeObject, type Objects } from "../../kube/object.ts";
import { valueAt } from "../../kube/path.ts";
import { type Container, podOf } from "../../kube/workload.ts";
import type { Release } from "../../model/release.ts";
import { admit } from "../../upgrade/admit.ts";
import type { Deployed } from "../../upgrade/deployed.ts";
import { hookRunIn } from "../../upgrade/hooks.ts";
import type { Prediction } from "../../upgrade/predict.ts";
import type { LostValues } from "./lost-values.ts";
import type { Neighbourhood } from "./neighbours.ts";
import type { RenderFacts } from "./render-facts.ts";

/** One predicted upgrade, and what is known around it. */
export interface Scenario
  extends Prediction,
    Neighbourhood,
    Pick<RenderFacts, "regenerated" | "mangled" | "randomNames"> {
  release: Release;
  deployed: Deployed;
  /** The render, less its hooks. */
  rendered: Objects;
  hooks: readonly KubeObject[];
  /** The cluster's lists that were read in full, each as `listingOf` names it. */
  listed: ReadonlySet<string>;
  /** Objects that the real deploy may render, or not, depending on `lookup`. */
  uncertain: ReadonlySet<string>;
  /** True for an object that the cluster is known not to have. */
  isAbsent(id: string): boolean;
  /** An object as a fresh install would leave it. */
  installed(object: KubeObject): KubeObject;
  intent: readonly Intent[];
  contract?: EnvContract;
  /** What hangs on stored values that the deploy is not seen to pass. */
  lost?: LostValues;
  /** For head, the upgrade to base. */
  baseline?: Scenario;
}

export type Moment = "before" | "after";

export function lookupIn(scenario: Scenario, moment: Moment): Lookup {
  return (ref) => {
    const id = idOf(ref);
    const hook = scenario.hooks.find((it) => it.id === id);
    const isRewritten = moment === "after" && hook !== undefined && hookRunIn(scenario.deployed, hook) !== undefined;
    const object = isRewritten ? hook : (scenario[moment].get(id) ?? hook);
    if (object) return object;
    if (scenario.uncertain.has(id)) return "unknown";
    const isKnown = scenario.before.has(id) || scenario.rendered.has(id) || scenario.isAbsent(id);
    return isKnown ? "absent" : "unknown";
  };
}

export function remembered<Result>(compute: (scenario: Scenario) => Result): (scenario: Scenario) => Result {
  return oncePer(compute);
}

/** The release's own objects after the upgrade, with the hooks that an upgrade runs. */
export const ownObjects = remembered((scenario): KubeObject[] => [
  ...[...scenario.rendered.keys()].flatMap((id) => scenario.after.get(id) ?? []),
  ...scenario.hooks.filter((hook) => hookRunIn(scenario.deployed, hook)),
]);

/** The release's objects that exist on both sides of the upgrade and may differ. */
export function* updatedObjects(scenario: Scenario): Generator<{ before: KubeObject; after: KubeObject }> {
  for (const id of scenario.rendered.keys()) {
    const [before, after] = [scenario.before.get(id), scenario.after.get(id)];
    if (before && after && before !== after) yield { before, after };
  }
}

export interface RunningContainer {
  workload: KubeObject;
  container: Container;
  environment: Environment;
}

export const containersAfter = remembered((scenario): RunningContainer[] =>
  ownObjects(scenario).flatMap((workload) =>
    (podOf(workload)?.containers ?? []).map((container) => ({
      workload,
      container,
      environment: environmentOf(container, workload.namespace, lookupIn(scenario, "after")),
    })),
  ),
);

export function environmentAt(scenario: Scenario, moment: Moment, id: string, name: string): Environment | undefined {
  const workload = scenario[moment].get(id);
  const container = podOf(workload)?.containers.find((candidate) => candidate.name === name);
  return workload && container && environmentOf(container, workload.namespace, lookupIn(scenario, moment));
}

/** A file of live objects may lack what the server fills in, which is then no change. */
const withDefaults = (object: KubeObject): KubeObject => ({
  ...object,
  body: admit(object.body, object.shape, object.body),
});

/**
 * What the upgrade changes in one object. Where the deployed value is hidden from us, as in a snapshot, base's render
 * stands in for it.
 */
export function changesTo(scenario: Scenario, id: string): Difference[] {
  const [before, after] = [scenario.before.get(id), scenario.after.get(id)];
  if (!before || !after || before === after) return [];
  const base = scenario.baseline?.after.get(id);
  const current = scenario.deployed.live?.has(id) ? withDefaults(before) : before;
  return objectDifferences(current, after).flatMap((difference) => {
    const isUnstable = (): boolean =>
      [...leavesOf(difference.after)].some((leaf) => leaf instanceof Hidden && !leaf.known);
    if (difference.certain || !base || isUnstable()) return difference;
    const verdict = compare(valueAt(base.body, difference.path), difference.after);
    return verdict === "same" ? [] : { ...difference, certain: verdict === "different" };
  });
}
