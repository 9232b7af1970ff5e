// What stops an upgrade at its hooks. They are no part of the release, so they are created rather than patched.

import { surelyDiffer } from "../kube/difference.ts";
import type { Maybe } from "../kube/json.ts";
import { at, mapAt } from "../kube/json.ts";
import type { KubeObject, Objects } from "../kube/object.ts";
import type { HookRun, Operation } from "../model/deployers/hooks.ts";
import { DEPLOYERS } from "../model/deployers/registry.ts";
import type { ApplyMethod } from "../model/options.ts";
import { admit } from "./admit.ts";
import type { Deployed } from "./deployed.ts";
import { immutableChanges } from "./immutable.ts";
import type { Doubt, Refusal } from "./refusal.ts";
import { serverApply } from "./server-apply.ts";

/** What is in a hook's place when the upgrade starts. */
export interface Leftover {
  object: KubeObject;
  /** Set where it was not seen in the cluster, and only the last deploy speaks for it. */
  doubt?: Doubt;
}

export function leftoverOf(id: string, deployed: Deployed, before: Objects): Leftover | undefined {
  const live = before.get(id);
  if (live) return { object: live };
  const last = deployed.storedHooks?.find((hook) => hook.id === id);
  if (!last || (deployed.live && !deployed.unread?.(id))) return undefined;
  const { runOf } = DEPLOYERS[deployed.deployer].hooks;
  const run = runOf(last, "upgrade") ?? runOf(last, "install");
  const expires = at(last.body, "spec", "ttlSecondsAfterFinished") !== undefined;
  return run && !run.cleansUp && !expires ? { object: last, doubt: "unread-hook" } : undefined;
}

/** An upgrade from nothing is an install. */
export const operationOf = ({ stored }: Deployed): Operation => (stored.size === 0 ? "install" : "upgrade");

export function hookRunIn(deployed: Deployed, hook: KubeObject): HookRun | undefined {
  return DEPLOYERS[deployed.deployer].hooks.runOf(hook, operationOf(deployed));
}

/** A hook is applied without force, and without taking over what an earlier Helm wrote client-side. */
function conflictsWith({ body, shape }: KubeObject, leftover: KubeObject): boolean {
  const managers = leftover.managers?.map((it) =>
    it.operation === "Apply" ? it : { ...it, name: `earlier ${it.name}` },
  );
  return (
    managers !== undefined &&
    serverApply(leftover.body, body, shape, managers).refusals.some(
      ({ reason, doubt }) => reason === "conflict" && !doubt,
    )
  );
}

/** `created` is the hook as the server would store it. */
export function* leftoverRefusals(
  hook: KubeObject,
  created: KubeObject,
  leftover: Leftover,
  method: ApplyMethod,
): Generator<Refusal> {
  const { doubt } = leftover;
  const hasFrozenChange = (): boolean => {
    // The server adds a selector and labels to a Job, which an apply leaves alone.
    const podSpec = (object: KubeObject): Maybe => mapAt(admit(object.body, object.shape), "spec", "template", "spec");
    if (created.kind === "Job") return surelyDiffer(podSpec(leftover.object), podSpec(created));
    return [...immutableChanges(leftover.object, created.body, () => true)].some((refusal) => !refusal.doubt);
  };
  if (method !== "client" && !hasFrozenChange() && !conflictsWith(hook, leftover.object)) return;
  const detail = "is a hook whose last object is still there, and its delete policy lacks `before-hook-creation`";
  yield { reason: "leftover-hook", object: created, path: [], detail, doubt };
}
