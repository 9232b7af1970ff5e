import type { Difference } from "../kube/difference.ts";
import { withPlainNames } from "../kube/generated.ts";
import { Hidden } from "../kube/hidden.ts";
import { parseImage } from "../kube/image.ts";
import { at, compare, leafHolds, leavesOf, listAt, mapsAt, numberAt } from "../kube/json.ts";
import { isChecksumAnnotation, isNoise } from "../kube/noise.ts";
import type { KubeObject, Objects } from "../kube/object.ts";
import { titleOf } from "../kube/object.ts";
import { formatPath, stepName } from "../kube/path.ts";
import { holdsKeys, referencesOf } from "../kube/references.ts";
import { podOf } from "../kube/workload.ts";
import { hasChart } from "../model/release.ts";
import { hasStandIn, withNamedStandIns } from "../model/stand-in.ts";
import type { Effects, Finding, ImageChange, ReleaseSummary, Restart } from "../report/report.ts";
import { isAbout } from "../report/report.ts";
import { newerGenerations, replacedGenerations } from "../rules/model/generations.ts";
import { startsNoSync } from "../rules/model/held-back.ts";
import { holdsBackEveryPod, isReloaded, isRestartedByScript } from "../rules/model/restarts.ts";
import type { Scenario } from "../rules/model/scenario.ts";
import { changesTo, remembered } from "../rules/model/scenario.ts";
import { hookRunIn, leftoverOf } from "../upgrade/hooks.ts";

// What the next deploy does to the cluster.

const RESTARTING = /^(Deployment|StatefulSet|DaemonSet|Rollout)$/;

const CAUSES: [fields: RegExp, word: string][] = [
  [/^env(From)?$/, "env"],
  [/^volume(s|Mounts)$/, "volumes"],
  [/Probe$/, "probes"],
  [/^(args|command)$/, "command"],
];

function causeOf({ path }: Difference): string {
  const [section, field, item, detail] = path.slice(2).map(stepName);
  if (section === "metadata") {
    if (field === "annotations" && isChecksumAnnotation(item ?? "")) return "configuration";
    return isNoise(path) ? "version labels" : (field ?? "metadata");
  }
  const name = (/^(initC|c)ontainers$/.test(field ?? "") ? (detail ?? "containers") : field) ?? "template";
  return CAUSES.find(([fields]) => fields.test(name))?.[1] ?? name;
}

function majorOf(tag = ""): number | undefined {
  // A longer number is a date or a build's.
  const major = /^v?(\d{1,3}(?=\.\d)|\d{1,2}(?=-[a-z]|$))/.exec(tag)?.[1];
  return major === undefined ? undefined : Number(major);
}

function imageChange({ path, before, after }: Difference): ImageChange[] {
  if (path.at(-1) !== "image" || typeof before !== "string" || typeof after !== "string") return [];
  const [old, next] = [majorOf(parseImage(before).tag), majorOf(parseImage(after).tag)];
  const isMajor = old !== undefined && next !== undefined && old !== next;
  return [
    {
      container: stepName(path.at(-2)),
      isInit: path.at(-3) === "initContainers",
      from: withNamedStandIns(before),
      to: withNamedStandIns(after),
      isMajor,
    },
  ];
}

function hasVolume(workload: KubeObject): boolean {
  const claims = mapsAt(podOf(workload)?.spec, "volumes").filter((volume) => volume.persistentVolumeClaim);
  return claims.length + listAt(workload.body, "spec", "volumeClaimTemplates").length > 0;
}

/** Reloader restarts a workload whose template stays. */
function isRestartedByReloader(scenario: Scenario, workload: KubeObject): boolean {
  return referencesOf(workload).some(
    ({ target, targetId }) =>
      isReloaded(workload, target, scenario) &&
      changesTo(scenario, targetId).some(({ path, certain }) => certain && path[0] === "data"),
  );
}

const generatedNames = remembered((scenario) => {
  return new Set([...replacedGenerations(scenario)].flatMap(({ before, after }) => [before.name, after.name]));
});

/** A checksum of a whole ConfigMap or Secret takes in its labels too. */
const changesOnlyLabelsOfSettings = remembered((scenario) => {
  const settings = [...scenario.before.values(), ...scenario.rendered.values()].filter(holdsKeys);
  if (settings.some(({ id }) => scenario.before.has(id) !== scenario.after.has(id))) return false;
  const changes = settings.flatMap(({ id }) => changesTo(scenario, id)).filter(({ certain }) => certain);
  return changes.length > 0 && changes.every(({ path }) => isNoise(path));
});

/** Only the hash in the name of a ConfigMap or Secret changes. */
function isNewGeneration(scenario: Scenario, { before = null, after = null }: Difference): boolean {
  const names = generatedNames(scenario);
  return names.size > 0 && compare(withPlainNames(before, names), withPlainNames(after, names)) === "same";
}

const isLookedUp = (value: unknown): boolean => value instanceof Hidden && value.instability?.isLookedUp === true;

const keepsItsSecrets = remembered(({ rendered, regenerated }) => {
  const secrets = [...rendered.values()].filter(({ kind }) => kind === "Secret");
  return regenerated.length === 0 && secrets.some(({ body }) => [...leavesOf(body)].some(isLookedUp));
});

/** The value comes from `lookup`, or is the checksum of a Secret whose values do. */
function isKept(scenario: Scenario, { path, after, certain }: Difference): boolean {
  if (certain) return false;
  const unknown = [...leavesOf(after)].filter((leaf) => leaf instanceof Hidden && !leaf.known);
  if (unknown.length === 0) return false;
  const isChecksum = path.at(-2) === "annotations" && isChecksumAnnotation(stepName(path.at(-1)));
  return unknown.every(isLookedUp) || (isChecksum && keepsItsSecrets(scenario));
}

function areOnBaseToo({ baseline }: Scenario, id: string, changes: Difference[]): boolean {
  const onBase = baseline ? changesTo(baseline, id).filter(({ certain }) => !certain) : [];
  return changes.every(({ path }) => onBase.some((it) => formatPath(it.path) === formatPath(path)));
}

/** `rendered` still has its stand-ins. */
function restartOf(scenario: Scenario, rendered: KubeObject): Restart[] {
  const after = scenario.after.get(rendered.id);
  if (!after || !RESTARTING.test(after.kind) || !scenario.before.has(after.id)) return [];
  if (numberAt(after.body, "spec", "replicas") === 0 || holdsBackEveryPod(after)) return [];
  const changes = changesTo(scenario, after.id)
    .filter(({ path }) => path[0] === "spec" && path[1] === "template")
    .filter((change) => !isKept(scenario, change));
  const sure = changes.filter(({ certain }) => certain);
  const restart = (causes: string[], certain: boolean): Restart[] => [
    {
      workload: withNamedStandIns(titleOf(after)),
      certain,
      onEveryDeploy: (!certain && areOnBaseToo(scenario, after.id, changes)) || undefined,
      images: sure.flatMap(imageChange),
      causes: [...new Set(causes)],
      hasVolume: hasVolume(after),
    },
  ];

  // Version labels follow from any new chart, so they are named only where nothing else changes.
  const causes = sure
    .filter((change) => causeOf(change) !== "configuration" || !changesOnlyLabelsOfSettings(scenario))
    .map((change) => (isNewGeneration(scenario, change) ? "configuration" : causeOf(change)))
    .filter((cause) => cause !== "version labels");
  if (sure.length > 0) return restart(causes.length > 0 ? causes : ["version labels"], true);
  if (isRestartedByReloader(scenario, after)) return restart(["configuration, through Reloader"], true);
  if (isRestartedByScript(after, scenario)) return restart(["its script"], true);
  if (changes.length > 0) return restart(changes.map(causeOf), false);
  const isSupplied = [...leavesOf(at(rendered.body, "spec", "template"))].some((leaf) => leafHolds(leaf, hasStandIn));
  return isSupplied ? restart([hasChart(scenario.release) ? "supplied values" : "variables"], false) : [];
}

const replicasIn = (objects: Objects, id: string): number | undefined =>
  numberAt(objects.get(id)?.body, "spec", "replicas");

export const NO_EFFECTS: Effects = {
  fails: false,
  restarts: [],
  stopped: [],
  created: [],
  changed: [],
  deleted: [],
  hooks: [],
};

/** Other hooks come and go by design, but a claim's data does not come back. */
function recreatedBy(scenario: Scenario): KubeObject[] {
  const { rendered, recreated, hooks, deployed, before } = scenario;
  const isRemade = (hook: KubeObject): boolean =>
    hook.kind === "PersistentVolumeClaim" &&
    hookRunIn(deployed, hook)?.deletesLeftover === true &&
    leftoverOf(hook.id, deployed, before) !== undefined;
  const all = [...[...rendered.values()].filter(({ id }) => recreated.has(id)), ...hooks.filter(isRemade)];
  return all.length > 0 && startsNoSync(scenario) ? [] : all;
}

export function effectsOf(scenario: Scenario, rendered: KubeObject[]): Effects {
  const { before, after, deployed, hooks } = scenario;
  const own = [...scenario.rendered.values()];
  const restarts = rendered.flatMap((object) => restartOf(scenario, object));
  const recreated = recreatedBy(scenario);
  const isPruned = !scenario.release.source.options.argocd?.prunesOnlyByHand;
  const isChanged = (object: KubeObject): boolean =>
    recreated.includes(object) ||
    restarts.some(({ workload, certain }) => certain && workload === titleOf(object)) ||
    changesTo(scenario, object.id).some(({ certain, path }) => certain && !isNoise(path));
  const titles = (objects: KubeObject[]): string[] => objects.map(titleOf).map(withNamedStandIns);
  const generations = new Set([...replacedGenerations(scenario)].map((pair) => pair.after.id));
  const newer = newerGenerations(scenario);
  return {
    fails: false,
    restarts,
    stopped: titles(own.filter(({ id }) => replicasIn(after, id) === 0 && (replicasIn(before, id) ?? 0) > 0)),
    created: titles(own.filter(({ id }) => !before.has(id) && after.has(id) && !generations.has(id))),
    changed: titles(own.filter((object) => generations.has(object.id) || isChanged(object))),
    deleted: titles([...before.values()].filter(({ id }) => isPruned && !after.has(id) && !newer.has(id))),
    ...(recreated.length > 0 && { recreated: titles(recreated) }),
    hooks: titles(hooks.filter((hook) => podOf(hook) && hookRunIn(deployed, hook))),
  };
}

/** A failure that is ignored or accepted is taken to be dealt with before the deploy. */
export function withFailure(release: ReleaseSummary, findings: Finding[]): ReleaseSummary {
  const fails = findings.some(
    (it) => it.atDeploy === "fails" && it.origin !== "resolved" && !it.acknowledged && isAbout(it, release),
  );
  return fails ? { ...release, effects: { ...NO_EFFECTS, fails } } : release;
}
