import { objectDifferences } from "../../kube/difference.ts";
import { groupBy, isEmpty } from "../../kube/json.ts";
import { isNoise } from "../../kube/noise.ts";
import type { KubeObject } from "../../kube/object.ts";
import type { Reference } from "../../kube/references.ts";
import { dataOf, holdsKeys } from "../../kube/references.ts";
import { deployerOf } from "../../model/deployers/registry.ts";
import { code, listed, sentences } from "../../text/phrases.ts";
import { newerGenerations } from "../model/generations.ts";
import { referencesTo } from "../model/graph.ts";
import { possibleMaker } from "../model/makers.ts";
import { holderOf, neighboursNeeding, writerOf } from "../model/neighbours.ts";
import type { Scenario } from "../model/scenario.ts";
import { named } from "../model/wording.ts";
import type { Observation, Results } from "../rule.ts";
import { judgeMove } from "./moves.ts";

export const LOSSES: Record<string, string> = {
  PersistentVolumeClaim: "Its volume, with the data, can go with it.",
  PersistentVolume: "Its data can go with it.",
  Namespace: "Everything in it goes with it.",
  CustomResourceDefinition: "Every object of its kind goes with it.",
  StatefulSet: "Its pods stop, and nothing picks up their claims.",
};
/** Nothing outside the chart depends on the name of these, so an equal one under a new name is no loss. */
const RENAMED_FREELY =
  /^(ConfigMap|Secret|(Cluster)?Role(Binding)?|PodDisruptionBudget|NetworkPolicy|HorizontalPodAutoscaler|\w+Monitor|PrometheusRule)$/;

/** The name less a last word such as a revision, a version or a hash. */
const stem = (name: string): string => name.replace(/([-.][a-z]*\d[a-z\d]*)+$|-generated$/, "");
const sameContent = (a: KubeObject, b: KubeObject): boolean =>
  objectDifferences(a, b).every(({ path, certain }) => !certain || path[0] === "metadata" || isNoise(path));

interface Successor {
  object: KubeObject;
  /** It takes the old one's place under a generated name. */
  isNextGeneration: boolean;
}

function successorOf(gone: KubeObject, created: KubeObject[], rivals: KubeObject[]): Successor | undefined {
  const sameSource = (object: KubeObject): boolean => object.source !== undefined && object.source === gone.source;
  const isGenerated = (object: KubeObject): boolean =>
    stem(object.name) === stem(gone.name) ||
    (stem(object.name) !== object.name && gone.name.replace(/-[^-]+$/, "") === stem(object.name));
  const next = created.find(isGenerated);
  const only = rivals.filter(sameSource).length === 1 ? created.filter(sameSource) : [];
  const object =
    next ?? created.find((candidate) => sameContent(gone, candidate)) ?? (only.length === 1 ? only[0] : undefined);
  return object && { object, isNextGeneration: next !== undefined };
}

function remedyFor(loss: string | undefined, isRequired: boolean, mark: string | undefined): string {
  if (loss && mark) return `Keep it in the chart, or annotate it ${code(mark)} and deploy that first.`;
  if (loss) return "Keep it in the chart, or deploy without pruning.";
  if (isRequired) return "Keep it in the chart, or remove the references with it.";
  return "Check that nothing outside the chart uses it.";
}

/** What still requires the object, here or in another release. An operator may write it anew for the others. */
function usersOf(scenario: Scenario, gone: KubeObject): string[] {
  const own = referencesTo(scenario, gone.id).flatMap(({ required, from }) => (required ? named(from) : []));
  const others = neighboursNeeding(scenario, gone);
  const reference: Reference = { from: gone, target: gone, targetId: gone.id, path: [], required: true, via: "other" };
  if (writerOf(scenario, gone.id)) return [];
  return others.length > 0 && !possibleMaker(scenario, reference) ? [...own, ...others] : own;
}

function judge(scenario: Scenario, gone: KubeObject, successor: Successor | undefined): Observation | undefined {
  const { keep } = deployerOf(scenario.release);
  const references = referencesTo(scenario, gone.id);
  const users = usersOf(scenario, gone);
  const deletes = `The upgrade deletes ${named(gone)}`;
  const notice = {
    object: gone,
    severity: "notice",
    remedy: "Nothing, if that is intended.",
    needsNoFix: true,
  } as const;
  if (successor && users.length === 0) {
    const { object, isNextGeneration } = successor;
    if (isNextGeneration && /^(Job|Pod)$/.test(gone.kind)) return undefined;
    const lostKeys = holdsKeys(gone) && Object.keys(dataOf(gone)).some((key) => !(key in dataOf(object)));
    if (RENAMED_FREELY.test(gone.kind) && !lostKeys && (isNextGeneration || sameContent(gone, object))) {
      return { ...notice, statement: ["replaced"], message: `${named(gone)} is replaced by ${named(object)}.` };
    }
  }
  const isNeededElsewhere = neighboursNeeding(scenario, gone).length > 0;
  if (holdsKeys(gone) && !isNeededElsewhere && Object.values(dataOf(gone)).every(isEmpty)) {
    return { ...notice, statement: ["empty"], message: `${deletes}, which is empty.` };
  }
  const loss = LOSSES[gone.kind];
  const isHookNow = scenario.hooks.some((hook) => hook.id === gone.id);
  const how = isHookNow
    ? ": it is now a hook, and hooks are no part of the release"
    : successor
      ? ` and creates ${named(successor.object)} anew`
      : "";
  const remark = keep.remark(scenario.release.source.options);
  return {
    object: gone,
    severity: loss || users.length > 0 ? "error" : "warning",
    statement: ["object", loss, isHookNow, successor !== undefined, users.length > 0, references.length > 0, remark],
    message: sentences(
      `${deletes}${how}.`,
      loss,
      users.length > 0 && `It is still required by ${listed(users)}.`,
      users.length === 0 &&
        references.length > 0 &&
        `It is still named by ${listed(references.map(({ from }) => named(from)))}.`,
      remark,
    ),
    remedy: remedyFor(loss, users.length > 0, keep.annotation),
    measure: new Set(users).size,
  };
}

export function* deletedObjects(scenario: Scenario): Results {
  const { before, after, rendered, uncertain, baseline } = scenario;
  const family = (object: KubeObject): string => `${object.kind} ${object.namespace}`;
  const gone = [...before.values()]
    .filter((object) => !after.has(object.id))
    .map((object) => ({ ...object, source: scenario.deployed.stored.get(object.id)?.source }));
  const rivals = groupBy(gone, family);
  const created = groupBy(
    [...rendered.keys()].flatMap((id) => (before.has(id) ? [] : (after.get(id) ?? []))),
    family,
  );
  for (const object of gone) {
    const { release } = scenario;
    const users = usersOf(scenario, object);
    if (newerGenerations(scenario).has(object.id) && users.length === 0) continue;
    const to = holderOf(scenario, object.id);
    if (to) {
      yield judgeMove({
        object,
        from: release,
        to,
        users,
        loss: object.kind === "StatefulSet" ? undefined : LOSSES[object.kind],
        mark: deployerOf(release).keep.annotation,
      });
      continue;
    }
    const candidates: KubeObject[] = created.get(family(object)) ?? [];
    const successor = successorOf(object, candidates, rivals.get(family(object)) ?? []);
    if (successor) candidates.splice(candidates.indexOf(successor.object), 1);
    const observation = judge(scenario, object, successor);
    if (observation) yield observation;
  }
  for (const id of uncertain) {
    const object = before.get(id);
    if (!object) continue;
    yield {
      what: `whether ${named(object)} is deleted`,
      reason: "its presence hangs on `lookup`, which sees nothing offline",
    };
    if (baseline && !baseline.uncertain.has(id) && baseline.after.has(id)) {
      const message = `The upgrade may delete ${named(object)}: whether it is rendered now hangs on ${code("lookup")}.`;
      yield { object, severity: "warning", message, remedy: "Try `helm upgrade --dry-run=server` before merging." };
    }
  }
}
