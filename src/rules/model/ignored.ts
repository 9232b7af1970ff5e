// Fields that the deployer is told not to compare, or that the cluster keeps by itself.

import type { Maybe } from "../../kube/json.ts";
import { listAt } from "../../kube/json.ts";
import type { KubeObject } from "../../kube/object.ts";
import { ownersOf } from "../../kube/ownership.ts";
import type { Path } from "../../kube/path.ts";
import { valueAt } from "../../kube/path.ts";
import { isIgnoredIn } from "../../model/options.ts";
import type { Release } from "../../model/release.ts";

function startsWithSteps(body: Maybe, path: Path, steps: string[]): boolean {
  return steps.every((name, depth) => {
    const step = path[depth];
    if (typeof step !== "object") return step !== undefined && (name === "*" || name === step);
    const list = listAt(valueAt(body, path.slice(0, depth)));
    return name === "*" || list[Number(name)] === valueAt(body, path.slice(0, depth + 1));
  });
}

/** `kubectl rollout restart` leaves a mark, and a controller fills in the rules of an aggregated role. */
function isRoutine({ kind, body }: KubeObject, path: Path): boolean {
  if (path.at(-1) === "kubectl.kubernetes.io/restartedAt") return true;
  return kind === "ClusterRole" && body.aggregationRule !== undefined && path[0] === "rules";
}

export function isIgnored({ source }: Release, live: KubeObject, path: Path): boolean {
  if (isRoutine(live, path)) return true;
  return source.options.ignoredDifferences.some((rule) => {
    if (!isIgnoredIn(rule, live)) return false;
    const { paths, managers } = rule;
    const isTheirs = ownersOf(live.managers, path).some((manager) => managers.includes(manager.name));
    return isTheirs || paths.some((steps) => startsWithSteps(live.body, path, steps));
  });
}

/** Whether it is the next deploy that undoes an edit: self-heal is quicker, and a sync may spare ignored fields. */
export function isUndoneByDeploy(release: Release, live: KubeObject, path: Path): boolean {
  const { selfHeals, keepsIgnored } = release.source.options;
  if (isRoutine(live, path)) return false;
  return isIgnored(release, live, path) ? !keepsIgnored : !selfHeals;
}
