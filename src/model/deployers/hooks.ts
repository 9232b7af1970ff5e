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
  /** Otherwise it is applied over that object, and not refused because of it. */
  patchesLeftover?: boolean;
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

const itemsOf = (object: KubeObject, annotation: string): string[] =>
  settingOf(object, annotation)
    .split(",")
    .map((item) => item.trim());

const ARGO_HOOK = "argocd.argoproj.io/hook";
const ARGO_TYPES = ["PreSync", "Sync", "PostSync", "SyncFail", "Skip"];
const ARGO_PHASES: [HookRun["phase"], string[]][] = [
  ["before", ["PreSync", "pre-install", "pre-upgrade"]],
  ["with", ["Sync"]],
  ["after", ["PostSync", "post-install", "post-upgrade"]],
];

/** Helm's events count only where Argo CD's own annotation names none that it knows. */
function argoHookTypes(hook: KubeObject): string[] {
  const own = itemsOf(hook, ARGO_HOOK).filter((type) => ARGO_TYPES.includes(type));
  return own.length > 0 ? own : hookEvents(hook);
}

export function isArgoHook(object: KubeObject): boolean {
  if (at(object.body, "metadata", "annotations", ARGO_HOOK) !== undefined) return true;
  return hookEvents(object).length > 0 && settingOf(object, "helm.sh/hook") !== "crd-install";
}

export const isSkippedByArgo = (hook: KubeObject): boolean => argoHookTypes(hook).join() === "Skip";

/** Argo CD cannot tell an install from an upgrade, so it runs the hooks of both on every sync. */
export function argoHookRun(hook: KubeObject): HookRun | undefined {
  const types = argoHookTypes(hook);
  const phase = ARGO_PHASES.find(([, names]) => names.some((name) => types.includes(name)))?.[0];
  if (!phase) return undefined;
  const wave = settingOf(hook, "argocd.argoproj.io/sync-wave") || settingOf(hook, "helm.sh/hook-weight");
  const policies = [
    ...itemsOf(hook, "argocd.argoproj.io/hook-delete-policy"),
    ...itemsOf(hook, "helm.sh/hook-delete-policy"),
  ];
  const states = (...names: string[]): boolean => names.some((name) => policies.includes(name));
  const deletesLeftover =
    states("BeforeHookCreation", "before-hook-creation", "HookSucceeded", "hook-succeeded") ||
    !states("HookFailed", "hook-failed");
  const replacesLeftover = deletesLeftover || at(hook.body, "metadata", "name") === undefined;
  // It cleans up only when the whole sync is done.
  return { phase, weight: weightIn(wave), replacesLeftover, patchesLeftover: true, deletesLeftover, cleansUp: false };
}
