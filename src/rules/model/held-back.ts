// Changes that an automated sync of Argo CD does not see, and so does not deploy.

import type { Difference } from "../../kube/difference.ts";
import { objectDifferences } from "../../kube/difference.ts";
import { compare } from "../../kube/json.ts";
import type { KubeObject } from "../../kube/object.ts";
import { indexById } from "../../kube/object.ts";
import { deployerOf } from "../../model/deployers/registry.ts";
import { hookRunIn } from "../../upgrade/hooks.ts";
import type { Results } from "../rule.ts";
import { isIgnored } from "./ignored.ts";
import type { Scenario } from "./scenario.ts";
import { changesTo } from "./scenario.ts";
import { field, named } from "./wording.ts";

/** A replaced object has no copy of what was applied, so only a server-side comparison sees that a field has left. */
function isUnseenRemoval({ release, deployed }: Scenario, current: KubeObject, { after }: Difference): boolean {
  const { replaces, methodFor } = deployerOf(release).merge;
  const isReplaced = replaces?.(current, release.source.options) ?? false;
  return after === undefined && isReplaced && methodFor(current, deployed.apply) === "client";
}

/** Argo CD starts a sync only for a difference that it compares, and hooks are none. */
export function startsNoSync(scenario: Scenario): boolean {
  const { release, rendered, before, after } = scenario;
  const { argocd, prunes } = release.source.options;
  if (!argocd?.isAutomated) return false;
  if (prunes === "always" && [...before.keys()].some((id) => !after.has(id))) return false;
  return [...rendered.keys()].every((id) => {
    const current = before.get(id);
    if (!current) return false;
    return changesTo(scenario, id).every(
      (change) => isIgnored(release, current, change.path) || isUnseenRemoval(scenario, current, change),
    );
  });
}

function* ignoredChanges({ release, rendered, before }: Scenario, baseline: Scenario, why: string): Results {
  const remedy = "If it should be deployed, change the live object, or stop ignoring the field.";
  for (const [id, object] of rendered) {
    const [old, current] = [baseline.rendered.get(id), before.get(id)];
    if (!old || !current || old === object) continue;
    for (const { path, certain } of objectDifferences(old, object)) {
      if (!certain || !isIgnored(release, current, path)) continue;
      const message = `The change to ${field(path)} of ${named(object)} is not deployed: it is among the \`ignoreDifferences\`, ${why}.`;
      yield { object, path, severity: "notice", statement: ["ignored", why], message, remedy };
    }
  }
}

function* unseenRemovals(scenario: Scenario, baseline: Scenario): Results {
  for (const [id, object] of scenario.rendered) {
    const [old, current] = [baseline.rendered.get(id), scenario.before.get(id)];
    const removal =
      old && current && objectDifferences(old, object).find((it) => isUnseenRemoval(scenario, current, it));
    if (!removal) continue;
    const message = `The removal of ${field(removal.path)} from ${named(object)} waits for the next sync: under \`Replace=true\`, Argo CD does not see it.`;
    yield { object, severity: "warning", statement: ["unseen"], message, remedy: "Sync by hand after the merge." };
  }
}

function* changedHooks({ hooks, deployed }: Scenario, baseline: Scenario): Results {
  const former = indexById(baseline.hooks);
  for (const hook of hooks.filter((it) => hookRunIn(deployed, it))) {
    const old = former.get(hook.id);
    // A hook with a generated name is another one in every render.
    const isChanged = old ? compare(old.body, hook.body) === "different" : hooks.length > former.size;
    if (!isChanged) continue;
    const message = `The hook ${named(hook)} waits for the next sync: Argo CD starts none for a change to hooks alone.`;
    yield {
      object: hook,
      severity: "notice",
      statement: ["hook"],
      message,
      remedy: "Sync by hand if it should run now.",
    };
  }
}

export function* heldBackChanges(scenario: Scenario): Results {
  const { baseline, release } = scenario;
  const { argocd, keepsIgnored, ignoredDifferences } = release.source.options;
  if (!baseline || !argocd) return;
  const isIdle = startsNoSync(scenario);
  if (isIdle) yield* [...changedHooks(scenario, baseline), ...unseenRemovals(scenario, baseline)];
  if (ignoredDifferences.length === 0) return;
  if (keepsIgnored) yield* ignoredChanges(scenario, baseline, "which a sync respects");
  else if (isIdle) yield* ignoredChanges(scenario, baseline, "and so starts no sync");
}
