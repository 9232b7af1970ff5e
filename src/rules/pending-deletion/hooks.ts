// A hook is deleted before it is made again, whatever it holds.

import type { KubeObject } from "../../kube/object.ts";
import { deployerOf } from "../../model/deployers/registry.ts";
import { hookRunIn, leftoverOf } from "../../upgrade/hooks.ts";
import { referencesTo } from "../model/graph.ts";
import type { Scenario } from "../model/scenario.ts";
import { named } from "../model/wording.ts";
import type { Results } from "../rule.ts";
import { LOSSES } from "./objects.ts";

/** Whether only other hooks use it, so that it holds nothing which must last. */
function isScratch(scenario: Scenario, hook: KubeObject): boolean {
  const { hooks, rendered, release } = scenario;
  const users =
    hook.kind === "Namespace"
      ? [...rendered.values(), ...hooks].filter(({ namespace }) => namespace === hook.name)
      : referencesTo(scenario, hook.id).map(({ from }) => from);
  const holdsRecord = hook.kind === "Namespace" && hook.name === release.id.namespace;
  return !holdsRecord && users.length > 0 && users.every(deployerOf(release).isHook);
}

export function* recreatedHooks(scenario: Scenario): Results {
  const { deployed, before, release } = scenario;
  const { title, hooks } = deployerOf(release);
  for (const hook of scenario.hooks) {
    // An ordinary object that becomes a hook is told of as deleted.
    if (!/^(PersistentVolume(Claim)?|Namespace)$/.test(hook.kind) || deployed.stored.has(hook.id)) continue;
    if (!hooks.runOf(hook, "upgrade")?.deletesLeftover || isScratch(scenario, hook)) continue;
    const isNow = hookRunIn(deployed, hook) !== undefined && leftoverOf(hook.id, deployed, before) !== undefined;
    const deploy = release.policy.deployer === "argocd" ? "sync" : "deploy";
    const when = isNow ? `in this ${deploy} and every ${deploy} after it` : `in every ${deploy} after this one`;
    yield {
      object: hook,
      variant: "hook",
      severity: isNow ? "error" : "warning",
      statement: ["hook", LOSSES[hook.kind], isNow],
      message: `${named(hook)} is a hook, so ${title} deletes it before making it again, ${when}. ${LOSSES[hook.kind]}`,
      remedy: "Do not let this hook run on upgrades, or create the object outside the release.",
    };
  }
}
