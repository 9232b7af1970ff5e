import { isEmpty, leafHolds, mapsAt, textAt } from "../kube/json.ts";
import type { KubeObject } from "../kube/object.ts";
import { annotation } from "../kube/object.ts";
import type { Reference } from "../kube/references.ts";
import { dataOf, holdsKeys, isAutoscaler, isRoute, mustExist } from "../kube/references.ts";
import type { Unchecked } from "../model/unchecked.ts";
import { code, listed, sentences } from "../text/phrases.ts";
import { danglingBindings } from "./model/bindings.ts";
import type { Absence } from "./model/graph.ts";
import { isOldReference, ownReferences, resolve } from "./model/graph.ts";
import { possibleMaker } from "./model/makers.ts";
import type { Neighbour } from "./model/neighbours.ts";
import { holderOf, neighbourNamed } from "./model/neighbours.ts";
import { unmatchedNames } from "./model/random-names.ts";
import type { RunningContainer, Scenario } from "./model/scenario.ts";
import { containersAfter } from "./model/scenario.ts";
import { named, whereIn } from "./model/wording.ts";
import type { Observation, Results, Rule } from "./rule.ts";

const WHY: Record<Absence, string> = {
  never: "which will not exist",
  deleted: "which will not exist",
  "after-hooks": "which the upgrade creates only after its hooks",
  "later-hook": "which a later hook creates",
  "hook-not-run": "a hook that this deploy does not run",
  "hook-cleans-up": "a hook that is deleted once it succeeds",
};

const WAYS_OUT: Partial<Record<Absence, string>> = {
  "after-hooks": "Make it a hook of a lower weight, add it in an earlier deploy, or run this hook after the upgrade.",
  "later-hook": "Give it a lower `helm.sh/hook-weight` than the hook that needs it.",
  "hook-not-run": "Add `pre-upgrade` to its `helm.sh/hook`, or make it an ordinary object.",
  "hook-cleans-up": "Drop `hook-succeeded` from its delete policy, or make it an ordinary object.",
};

/** Argo CD's own hooks have annotations of their own. */
const WAYS_OUT_OF_SYNC: typeof WAYS_OUT = {
  "after-hooks": "Make it a `PreSync` hook of an earlier wave, add it in an earlier deploy, or run this hook later.",
  "later-hook": "Give it a lower `argocd.argoproj.io/sync-wave` than the hook that needs it.",
  "hook-not-run": "Add `PreSync` to its `argocd.argoproj.io/hook`, or make it an ordinary object.",
  "hook-cleans-up": "Drop `HookSucceeded` from its delete policy, or make it an ordinary object.",
};

function wayOut({ from, target }: Reference, why: Absence | undefined): string {
  const usual = holdsKeys(target)
    ? "Add it, correct the name, or mark the reference `optional`."
    : "Add it, or correct the name.";
  const waysOut = annotation(from, "argocd.argoproj.io/hook") ? WAYS_OUT_OF_SYNC : WAYS_OUT;
  return (why && waysOut[why]) ?? usual;
}

function lacking(
  reference: Reference,
  missing: string,
  { why, isCertain = true }: { why?: Absence; isCertain?: boolean },
): Observation {
  const { from, target, key, path } = reference;
  const effect = isAutoscaler(from)
    ? `${named(from)} scales nothing: it names`
    : `New pods of ${named(from)} will not start: they need`;
  return {
    object: from,
    path,
    key: key ?? target.name,
    variant: reference.targetId,
    severity: isCertain ? "error" : "warning",
    statement: why === undefined ? [false] : [true, target.kind, WHY[why], isCertain],
    message: sentences(`${effect} ${missing}.`, !isCertain && "Only a copy that is in the cluster already would do."),
    remedy: wayOut(reference, why),
  };
}

function judgeKey(scenario: Scenario, reference: Reference, found: KubeObject): Observation | Unchecked | undefined {
  const { target, targetId, key } = reference;
  if (key === undefined || key in dataOf(found)) return undefined;
  const rendered = scenario.rendered.get(targetId);
  if (rendered && key in dataOf(rendered) && found !== scenario.after.get(targetId)) {
    const missing = `key ${code(key)}, which the upgrade adds to ${named(target)} only after its hooks`;
    return lacking(reference, missing, { why: "after-hooks" });
  }
  const maker = possibleMaker(scenario, reference);
  if (maker) return notChecked(reference, `${named(maker)} may write it`);
  if (found.kind === "Secret" && isEmpty(dataOf(found)))
    return notChecked(reference, "it is empty, so something else may fill it");
  return lacking(reference, `key ${code(key)}, which ${named(target)} will not have`, {});
}

function notChecked({ target }: Reference, reason: string): Unchecked {
  return {
    what: `whether ${named(target)} exists${holdsKeys(target) ? " with the keys that are needed" : ""}`,
    reason,
  };
}

function judgeNeighbours(reference: Reference, holder: Neighbour): Observation | Unchecked | undefined {
  const { target, targetId, key } = reference;
  const keys = holder.holds.get(targetId) ?? [];
  if (key === undefined || keys.includes(key)) return undefined;
  if (keys.length === 0) return notChecked(reference, "it is empty, so something else may fill it");
  return lacking(reference, `key ${code(key)}, which ${named(target)} of ${neighbourNamed(holder)} will not have`, {});
}

function judge(scenario: Scenario, reference: Reference): Observation | Unchecked | undefined {
  const resolution = resolve(scenario, reference);
  const holder = scenario.rendered.has(reference.targetId) ? undefined : holderOf(scenario, reference.targetId);
  const isLive = resolution.state === "found" && (reference.key ?? "") in dataOf(resolution.object);
  if (holder && !isLive) return judgeNeighbours(reference, holder);
  if (resolution.state === "found") return judgeKey(scenario, reference, resolution.object);
  // Pods that run already prove their account and their claims.
  const isProven = !holdsKeys(reference.target) && isOldReference(scenario, reference);
  if (resolution.state === "unknown") return isProven ? undefined : notChecked(reference, resolution.reason);
  const isOwn = resolution.why !== "never" && resolution.why !== "deleted";
  const maker = isOwn ? undefined : possibleMaker(scenario, reference);
  if (maker) return notChecked(reference, `${named(maker)} may write it`);
  return lacking(reference, `${named(reference.target)}, ${WHY[resolution.why]}`, resolution);
}

/** The kubelet expands `$(NAME)` from what is defined above it, and leaves any other as text. */
function* usedTooEarly({ workload, container, environment }: RunningContainer): Results {
  const entries = mapsAt(container.spec, "env");
  const names = entries.map((entry) => textAt(entry, "name") ?? "");
  for (const [index, { name = "", value }] of entries.entries()) {
    if (!leafHolds(value, (text) => text.includes("$("))) continue;
    const isDefinedAbove = (other: string): boolean =>
      names.indexOf(other) <= index || (environment.variables.get(other)?.some(({ inline }) => !inline) ?? false);
    const isUsed = (other: string): boolean =>
      leafHolds(value, (text) => text.replaceAll("$$", "").includes(`$(${other})`));
    const late = names.filter((other) => !isDefinedAbove(other) && isUsed(other));
    if (late.length === 0) continue;
    const [unread] = environment.unreadSources;
    yield {
      object: workload,
      path: [...container.path, "env", { name }],
      key: String(name),
      variant: "order",
      severity: unread ? "warning" : "error",
      statement: ["order", unread !== undefined],
      message: sentences(
        `${code(String(name))} in ${whereIn({ workload, container })} keeps ${listed(late.map((other) => code(`$(${other})`)))} as text: that is defined further down.`,
        unread && `It works only if ${named(unread)} defines it too.`,
      ),
      remedy: "Move the definition above the entry that uses it.",
    };
  }
}

export const missingReference: Rule = {
  name: "missing-reference",
  errorsMean: "stalls",
  finds:
    "A required ConfigMap, Secret, key, ServiceAccount, claim or autoscaler target that will not exist when it is needed, hooks' order included; an account or Role that a binding names; a name that is random on each side of a reference; `$(VAR)` above its definition.",
  severity: "Error. Warning where the cluster, which was not read, may have it.",
  example: "A pre-upgrade Job reads a Secret that the same upgrade creates.",
  remedy: "Add it before the deploy, correct the name, or mark the reference `optional`.",
  *check(scenario) {
    for (const reference of ownReferences(scenario)) {
      const result = mustExist(reference) && !isRoute(reference.from) && judge(scenario, reference);
      if (result) yield result;
    }
    for (const container of containersAfter(scenario)) yield* usedTooEarly(container);
    yield* danglingBindings(scenario);
    yield* unmatchedNames(scenario.randomNames, "reference");
  },
};
