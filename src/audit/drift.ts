import type { RepositoryConfig } from "../config/repository.ts";
import type { Difference } from "../kube/difference.ts";
import { objectDifferences, surelyDiffer } from "../kube/difference.ts";
import type { Maybe } from "../kube/json.ts";
import { at, isMap } from "../kube/json.ts";
import { isNoise } from "../kube/noise.ts";
import type { KubeObject } from "../kube/object.ts";
import type { Manager } from "../kube/ownership.ts";
import { isHelm, otherWriter, ownersOf } from "../kube/ownership.ts";
import type { Path } from "../kube/path.ts";
import { formatPath, stepName, valueAt } from "../kube/path.ts";
import { compareQuantities } from "../kube/quantity.ts";
import { autoscalerOf } from "../kube/workload.ts";
import { belongsTo } from "../model/deployers/helm.ts";
import { INJECTED, type WriterKind, writerKind } from "../model/field-managers.ts";
import { isIgnored } from "../rules/model/ignored.ts";
import type { LostValues } from "../rules/model/lost-values.ts";
import { lostHandEdit } from "../rules/model/lost-values.ts";
import type { Scenario } from "../rules/model/scenario.ts";

export type AccidentalSource = "autoscaler" | "webhook" | "scheduler" | "expansion" | "undersized";

/** One place where the cluster and the chart disagree. An empty path is a whole object. */
export interface Drift {
  class: "pending-deletion" | "cluster-only" | "chart-only" | "differs";
  object: KubeObject;
  path: Path;
  live: Maybe;
  chart: Maybe;
  /** `commit`: the cluster still has what was deployed, and the chart has moved on. */
  cause: "commit" | "cluster";
  writer?: Pick<Manager, "name" | "time">;
  writerKind: WriterKind;
  /** Inferred from the field and its surroundings, not observed. */
  source?: AccidentalSource;
  nextDeploy: "reconciles" | "keeps" | "fails";
  /** The deploy fails on it, and `--force-conflicts` would get past that. */
  isConflict?: boolean;
  /** Its cause is no commit, but these values of the stored release, which the deploy does not pass. */
  lost?: LostValues;
}

const SERVER_MARKS =
  /^metadata\.(finalizers|ownerReferences)|^secrets\b|^spec\.(volumeName|finalizers)$|(controller-uid|job-name|kubernetes\.io\/metadata\.name|last-applied-configuration|deployment\.kubernetes\.io\/revision|deprecated\.daemonset\.template\.generation)"?\]?$|annotations\["(pv|volume(\.beta)?)\.kubernetes\.io\//;
const SCHEDULING = /\.(tolerations|nodeName|priority|preemptionPolicy|schedulerName|nodeSelector)\b/;

/** Entries that someone must have added, as against fields that the server may have defaulted. */
function isEntry(path: Path): boolean {
  return typeof path.at(-1) === "object" || /^(data|binaryData|labels|annotations)$/.test(stepName(path.at(-2)));
}

function inferSource(
  scenario: Scenario,
  live: KubeObject,
  { path, before, after }: Difference,
  writer: Manager | undefined,
): AccidentalSource | undefined {
  const name = formatPath(path);
  if (name === "spec.replicas") {
    const isScaled = writer ? writer.subresource === "scale" && writerKind(writer.name, {}) === "controller" : false;
    return isScaled || (!writer && autoscalerOf(live, scenario.before.values())) ? "autoscaler" : undefined;
  }
  if (live.kind === "PersistentVolumeClaim" && name === "spec.resources.requests.storage") {
    return compareQuantities(before, after) === 1 ? "expansion" : "undersized";
  }
  if (after !== undefined || (writer && writerKind(writer.name, {}) === "person")) return undefined;
  if (!writer && SCHEDULING.test(name)) return "scheduler";
  // A webhook's change is recorded under the name of whoever sent the object, or of nobody.
  const isUnexplained = !writer && live.managers !== undefined && !/^(data|binaryData)\b/.test(name);
  return isEntry(path) && (INJECTED.test(stepName(path.at(-1))) || isUnexplained) ? "webhook" : undefined;
}

function* fieldDrift(
  scenario: Scenario,
  live: KubeObject,
  rendered: KubeObject,
  writers: RepositoryConfig["writers"],
): Generator<Drift> {
  const stored = scenario.deployed.stored.get(live.id);
  const deployed = stored && scenario.installed(stored).body;
  const after = scenario.after.get(live.id);
  const refused = scenario.refusals.filter(({ object, doubt }) => object === after && !doubt);
  for (const difference of objectDifferences(live, scenario.installed(rendered))) {
    const { path, before: actual, after: wanted, certain } = difference;
    const name = formatPath(path);
    const last = valueAt(deployed, path);
    const cause = surelyDiffer(last, actual) ? "cluster" : "commit";
    if (!certain || (cause === "commit" && isNoise(path)) || (last === undefined && SERVER_MARKS.test(name))) continue;
    if (isIgnored(scenario.release, live, path)) continue;
    const other = otherWriter(live.managers, path);
    const source =
      cause === "cluster" || live.kind === "PersistentVolumeClaim"
        ? inferSource(scenario, live, difference, other)
        : undefined;
    const isStated = (side: KubeObject | undefined): boolean =>
      valueAt(side?.body, path) !== undefined ||
      (path[0] === "data" && at(side?.body, "stringData", stepName(path[1])) !== undefined);
    const isUnasked =
      cause === "cluster" &&
      actual !== undefined &&
      !isStated(rendered) &&
      !isStated(stored) &&
      !isMap(wanted) &&
      !Array.isArray(wanted);
    // What neither a chart nor another writer set is a server default.
    const mayBeDefault = !other && !source && !isEntry(path) && (wanted === undefined || live.managers !== undefined);
    if (isUnasked && mayBeDefault && !/^metadata\./.test(name)) continue;
    if (actual === undefined && !isStated(rendered)) continue;
    let kind: Drift["class"] = "differs";
    if (actual === undefined) kind = "chart-only";
    else if (wanted === undefined) kind = last === undefined ? "cluster-only" : "pending-deletion";
    else if (isUnasked) kind = "cluster-only";
    const writer = cause === "cluster" ? (other ?? ownersOf(live.managers, path).find(isHelm)) : undefined;
    const obstacles = refused.filter((refusal) => name.startsWith(formatPath(refusal.path)));
    const isAutomatic = source !== undefined && source !== "undersized" && source !== "expansion";
    yield {
      class: kind,
      object: { ...live, source: rendered.source },
      path,
      live: actual,
      chart: wanted,
      cause,
      writer: writer && { name: writer.name, time: writer.time },
      writerKind:
        isAutomatic && (source !== "webhook" || INJECTED.test(name))
          ? "controller"
          : writer
            ? writerKind(writer.name, writers)
            : "unknown",
      source,
      nextDeploy:
        obstacles.length > 0 ? "fails" : surelyDiffer(valueAt(after?.body, path), actual) ? "reconciles" : "keeps",
      isConflict: obstacles.length > 0 && obstacles.every(({ reason }) => reason === "conflict"),
    };
  }
}

export function* driftIn(scenario: Scenario, writers: RepositoryConfig["writers"]): Generator<Drift> {
  const { rendered, before, after, deployed, uncertain } = scenario;
  const whole = { path: [], live: undefined, chart: undefined, writerKind: "unknown" as const };
  for (const [id, object] of rendered) {
    const live = before.get(id);
    const wasDeployed = deployed.stored.has(id);
    if (live) yield* fieldDrift(scenario, live, object, writers);
    // A finished Job is often removed, and one named after the revision is new every time.
    else if (object.kind !== "Job")
      yield {
        ...whole,
        class: "chart-only",
        object,
        cause: wasDeployed ? "cluster" : "commit",
        nextDeploy: "reconciles",
      };
  }
  for (const [id, object] of before) {
    if (rendered.has(id) || uncertain.has(id)) continue;
    const nextDeploy = after.has(id) ? "keeps" : "reconciles";
    if (deployed.stored.has(id)) yield { ...whole, class: "pending-deletion", object, cause: "commit", nextDeploy };
    else if (belongsTo(object, deployed.release) && !at(object.body, "metadata", "ownerReferences")) {
      yield { ...whole, class: "cluster-only", object, cause: "cluster", nextDeploy };
    }
  }
}

/** Marks a difference that a one-off `--set` or a rollback made. */
export function withLostValues(drift: Drift, scenario: Scenario): Drift {
  const lost = lostHandEdit(scenario.lost);
  if (!lost || drift.cause !== "commit") return drift;
  const isSameObject = ({ id }: KubeObject): boolean => id === drift.object.id;
  const isSameField = ({ object, path }: LostValues["changed"][number]): boolean =>
    isSameObject(object) && formatPath(path) === formatPath(drift.path);
  const isCaused = [...lost.deleted, ...lost.created].some(isSameObject) || lost.changed.some(isSameField);
  return isCaused ? { ...drift, lost } : drift;
}
