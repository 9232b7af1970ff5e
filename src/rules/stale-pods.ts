import { type Layer, winnerOf } from "../kube/environment.ts";
import { at, compare, fingerprint, isEmpty, type Maybe, mapAt, mapsAt, numberAt, textAt } from "../kube/json.ts";
import { idOf, type KubeObject, type ObjectRef } from "../kube/object.ts";
import { stepName, valueAt } from "../kube/path.ts";
import { referencesOf } from "../kube/references.ts";
import { type Pod, podOf } from "../kube/workload.ts";
import { isInline } from "../model/release.ts";
import { code, listed, sentences } from "../text/phrases.ts";
import { changesPods } from "./model/graph.ts";
import type { Need } from "./model/neighbours.ts";
import { needNamed } from "./model/neighbours.ts";
import { isReloaded, isRestartedByScript, isRolledByOperator } from "./model/restarts.ts";
import type { Scenario } from "./model/scenario.ts";
import { changesTo, environmentAt, ownObjects, updatedObjects } from "./model/scenario.ts";
import { named } from "./model/wording.ts";
import type { Results, Rule } from "./rule.ts";

interface Stale {
  source: ObjectRef;
  key: string;
  values: Maybe[];
  /** False for an ordinary mount, whose files do update. */
  frozen: boolean;
}

function changedKeys(scenario: Scenario, source: ObjectRef): Omit<Stale, "frozen">[] {
  return changesTo(scenario, idOf(source))
    .filter(({ path, certain }) => certain && /^(data|binaryData)$/.test(stepName(path[0])))
    .map(({ path, before, after }) => ({ source, key: stepName(path[1]), values: [before, after] }));
}

function* throughEnv(
  scenario: Scenario,
  workload: KubeObject,
  pod: Pod,
  changed: Omit<Stale, "frozen">[],
): Generator<Stale> {
  for (const { name } of pod.containers) {
    const sides = (["before", "after"] as const).map((moment) => environmentAt(scenario, moment, workload.id, name));
    const winners = sides.flatMap((side) =>
      [...(side?.variables.keys() ?? [])].flatMap((variable) => winnerOf(side, variable) ?? []),
    );
    const isMoved = (layer: Layer): boolean =>
      compare(winnerOf(sides[0], layer.name)?.value, winnerOf(sides[1], layer.name)?.value) === "same";
    for (const change of changed) {
      const reads = ({ source }: Layer): boolean => source?.key === change.key && idOf(source) === idOf(change.source);
      if (winners.some((layer) => reads(layer) && !isMoved(layer))) yield { ...change, frozen: true };
    }
  }
}

function* throughVolumes(scenario: Scenario, workload: KubeObject, pod: Pod): Generator<Stale> {
  const mounts = pod.containers.flatMap(({ spec }) => mapsAt(spec, "volumeMounts"));
  for (const { target, key, volume, path } of referencesOf(workload)) {
    if (volume === undefined) continue;
    const spec = valueAt(workload.body, path);
    const holders = [spec, ...mapsAt(spec, "projected", "sources")];
    const items = holders.flatMap((holder) => [
      ...mapsAt(holder, "configMap", "items"),
      ...mapsAt(holder, "secret", "items"),
    ]);
    for (const change of changedKeys(scenario, target).filter((it) => key === undefined || it.key === key)) {
      const file =
        textAt(
          items.find((item) => item.key === change.key),
          "path",
        ) ?? change.key;
      for (const { name, subPath } of mounts) {
        if (name === volume && (!subPath || subPath === file)) yield { ...change, frozen: Boolean(subPath) };
      }
    }
  }
}

/** Why a changed template does not reach every pod, and what makes it. */
function holdBackOf({ kind, body }: KubeObject): [why: string, remedy: string] | undefined {
  const { paused, updateStrategy } = mapAt(body, "spec");
  const partition = numberAt(updateStrategy, "rollingUpdate", "partition") ?? 0;
  if (paused === true) return ["its rollout is paused", "Resume the rollout after the deploy."];
  if (at(updateStrategy, "type") === "OnDelete")
    return ["its update strategy is `OnDelete`", "Delete its pods, one by one, after the deploy."];
  if (kind !== "StatefulSet" || partition === 0) return undefined;
  return [
    `its partition holds back the pods below ordinal ${partition}`,
    "Lower the partition when the other pods should follow.",
  ];
}

function* heldBack(scenario: Scenario): Results {
  for (const { after } of updatedObjects(scenario)) {
    const runsPods = podOf(after) && numberAt(after.body, "spec", "replicas") !== 0;
    const holdBack = runsPods && !isRolledByOperator(after) ? holdBackOf(after) : undefined;
    const changes = holdBack
      ? changesTo(scenario, after.id).filter(({ path, certain }) => certain && path[1] === "template")
      : [];
    if (!holdBack || changes.length === 0) continue;
    const [why, remedy] = holdBack;
    // New labels alone, as a chart's version brings them, are nothing that a pod misses.
    const isCosmetic = changes.every(({ path }) => path[2] === "metadata" && path[3] === "labels");
    yield {
      object: after,
      variant: "held-back",
      severity: isCosmetic ? "notice" : "warning",
      statement: [why],
      message: `Running pods of ${named(after)} keep the old template: ${why}.`,
      remedy,
      fingerprint: changes.map((change) => fingerprint(change.after)).join(),
    };
  }
}

/** A neighbour that the change touches may well restart. */
function* inOtherReleases(scenario: Scenario): Results {
  const neighbours = isInline(scenario.release) ? (scenario.neighbours ?? []).filter((it) => !it.isTouched) : [];
  for (const { after: source } of neighbours.length > 0 ? updatedObjects(scenario) : []) {
    const changed = changedKeys(scenario, source).filter(({ values: [, next] }) => next !== undefined);
    const misses = ({ targetId, key, isReadOnce, from }: Need): boolean =>
      isReadOnce === true &&
      targetId === source.id &&
      changed.some((it) => (key ?? it.key) === it.key) &&
      !isRestartedByScript({ ...source, ...from }, scenario);
    const readers = neighbours.flatMap((it) => it.needs.filter(misses).map((need) => needNamed(need, it)));
    if (readers.length === 0) continue;
    yield {
      object: source,
      variant: "other-release",
      severity: "warning",
      statement: [source.kind],
      message: `The pods of ${listed([...new Set(readers)])} miss the change to ${named(source)} until they restart.`,
      remedy: "Restart them after the deploy, with `kubectl rollout restart`.",
      fingerprint: changed.map(({ key, values }) => `${key} ${fingerprint(values[1])}`).join(),
    };
  }
}

export const stalePods: Rule = {
  name: "stale-pods",
  finds:
    "A changed ConfigMap or Secret key whose readers do not restart, or a changed pod template that `OnDelete`, a partition or a paused rollout holds back.",
  severity: "Warning. Notice for an ordinary mount, or if only empty keys or labels change.",
  example: "A key read through `envFrom` changes, and the pod template has no checksum annotation.",
  remedy: "Add a checksum annotation to the pod template, or restart the workload after the deploy.",
  *check(scenario) {
    yield* heldBack(scenario);
    yield* inOtherReleases(scenario);
    for (const workload of ownObjects(scenario)) {
      const pod = podOf(workload);
      if (
        !pod ||
        /Job$/.test(workload.kind) ||
        !scenario.before.has(workload.id) ||
        numberAt(workload.body, "spec", "replicas") === 0
      )
        continue;
      const sources = new Map(referencesOf(workload).map(({ targetId, target }) => [targetId, target]));
      const changed = [...sources.values()].flatMap((source) => changedKeys(scenario, source));
      if (changed.length === 0 || changesPods(scenario, workload) || isRestartedByScript(workload, scenario)) continue;
      const all = [...throughEnv(scenario, workload, pod, changed), ...throughVolumes(scenario, workload, pod)];
      const unreloaded = all.filter(({ source }) => !isReloaded(workload, source, scenario));
      const isFrozen = unreloaded.some(({ frozen }) => frozen);
      const stale = unreloaded.filter(({ frozen }) => frozen === isFrozen);
      if (stale.length === 0) continue;
      const what = `${listed(stale.map(({ key }) => code(key)))} in ${listed(stale.map(({ source }) => named(source)))}`;
      yield {
        object: workload,
        key: new Set(stale.map(({ key }) => key)).size === 1 ? stale[0]?.key : undefined,
        severity: isFrozen && !stale.every(({ values }) => values.every(isEmpty)) ? "warning" : "notice",
        statement: [isFrozen, stale.some(({ source }) => source.kind === "Secret")],
        message: sentences(
          isFrozen
            ? `The pods of ${named(workload)} do not restart, so they miss the change to ${what}.`
            : `The pods of ${named(workload)} do not restart. The change to ${what} reaches their files, which the program must read again.`,
          stale.some(({ source }) => source.kind === "Secret") &&
            "The old credential must stay valid until the old pods are gone.",
        ),
        remedy: "Add a checksum annotation to the pod template, or restart the workload after the deploy.",
        fingerprint: stale.map(({ key, values }) => `${key} ${fingerprint(values[1])}`).join(),
      };
    }
  },
};
