import { at, scalarOf } from "../../kube/json.ts";
import type { KubeObject } from "../../kube/object.ts";
import { hookEvents } from "../../kube/object.ts";

export type Operation = "install" | "upgrade";

/** What a deploy does with one hook. */
export interface HookRun {
  /** Relative to the release's ordinary objects. */
  phase: "before" | "with" | "after";
  weight: number;
  /** The last run's object does not stand in its way. */
  replacesLeftover: boolean;
  /** The last run's object is deleted first. */
  deletesLeftover: boolean;
  /** It is deleted once its phase has succeeded. */
  cleansUp: boolean;
}

function settingOf({ body }: KubeObject, annotation: string): string {
  return String(scalarOf(at(body, "metadata", "annotations", annotation)) ?? "");
}

const weightIn = (text: string): number => (/^[+-]?\d+$/.test(text) ? Number(text) : 0);

export function helmHookRun(hook: KubeObject, operation: Operation): HookRun | undefined {
  const events = hookEvents(hook);
  const isBefore = events.includes(`pre-${operation}`);
  if (!isBefore && !events.includes(`post-${operation}`)) return undefined;
  const policy = settingOf(hook, "helm.sh/hook-delete-policy");
  const deletesLeftover = policy === "" || policy.includes("before-hook-creation");
  return {
    phase: isBefore ? "before" : "after",
    weight: weightIn(settingOf(hook, "helm.sh/hook-weight")),
    replacesLeftover: deletesLeftover,
    deletesLeftover,
    cleansUp: policy.includes("hook-succeeded"),
  };
}

/** Argo CD cannot tell an install from an upgrade, so it runs the hooks of both on every sync. */
export function argoHookRun(hook: KubeObject): HookRun | undefined {
  const events = settingOf(hook, "argocd.argoproj.io/hook") || hookEvents(hook).join();
  const phases = [
    ["before", /PreSync|pre-(install|upgrade)/],
    ["with", /\bSync\b/],
    ["after", /PostSync|post-(install|upgrade)/],
  ] as const;
  const phase = phases.find(([, pattern]) => pattern.test(events))?.[0];
  if (!phase) return undefined;
  const wave = settingOf(hook, "argocd.argoproj.io/sync-wave") || settingOf(hook, "helm.sh/hook-weight");
  const policy =
    settingOf(hook, "argocd.argoproj.io/hook-delete-policy") + settingOf(hook, "helm.sh/hook-delete-policy");
  const deletesLeftover = /^$|BeforeHookCreation|before-hook-creation/.test(policy);
  // It applies over a leftover, and cleans up only when the whole sync is done.
  return { phase, weight: weightIn(wave), replacesLeftover: true, deletesLeftover, cleansUp: false };
}
