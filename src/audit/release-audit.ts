import { objectDifferences } from "../kube/difference.ts";
import { Hidden } from "../kube/hidden.ts";
import { leavesOf } from "../kube/json.ts";
import { idOf, type KubeObject } from "../kube/object.ts";
import { formatPath, stepName } from "../kube/path.ts";
import { deployerOf } from "../model/deployers/registry.ts";
import type { Release } from "../model/release.ts";
import type { Unchecked } from "../model/unchecked.ts";
import { addAdoptions } from "../pipeline/adopt.ts";
import { sortResults, toFinding } from "../pipeline/findings.ts";
import type { PredictedRelease, PreparedRelease } from "../pipeline/prepare.ts";
import { prepareRelease, throwFaults } from "../pipeline/prepare.ts";
import type { Run } from "../pipeline/run.ts";
import { summaryOf } from "../pipeline/summary.ts";
import type { Sources } from "../producers/output.ts";
import type { Catalog } from "../releases/catalog.ts";
import { chartFetcher } from "../releases/outside.ts";
import type { Finding, ReleaseSummary } from "../report/report.ts";
import { valuesNamed } from "../rules/model/lost-values.ts";
import type { Scenario } from "../rules/model/scenario.ts";
import { keyIn, named } from "../rules/model/wording.ts";
import { pendingDeletion } from "../rules/pending-deletion/rule.ts";
import type { Observation, Rule } from "../rules/rule.ts";
import type { State } from "../sources/release-state.ts";
import { code, listed, sentences } from "../text/phrases.ts";
import { Layers } from "../values/layers.ts";
import { likelySource } from "../values/likely-source.ts";
import type { Target } from "./commands.ts";
import type { Drift } from "./drift.ts";
import { driftIn, withLostValues } from "./drift.ts";
import { DRIFT_RULES, LIVE_RULES } from "./rules.ts";
import type { LocatedDrift } from "./ways-out.ts";
import { findingInOwnWords } from "./wording.ts";

export interface AuditItem {
  finding: Finding;
  /** For a shadow or a collision: the difference that makes it, if one does. */
  drift?: LocatedDrift;
  /** For a shadow or a collision: whether the next deploy ends it. */
  isCleared?: boolean;
}

export interface ReleaseAudit {
  target: Target;
  summary?: ReleaseSummary;
  items: AuditItem[];
  unchecked: Unchecked[];
  /** Where to look for workloads that belong to no release. */
  state?: Pick<State, "cluster" | "live">;
  storedIds?: string[];
}

const placeKey = ({ object, path = [] }: Pick<Observation, "object" | "path">): string =>
  `${object && idOf(object)} ${formatPath(path)}`;

function placeOf(drift: Drift, sources: Sources, layers: Layers | undefined): string {
  const source =
    layers && drift.class === "differs" && drift.source !== "autoscaler"
      ? likelySource(layers, drift.chart, drift.path.slice(-3).map(stepName))
      : undefined;
  if (source) return `${code(source.file.path)}, most likely at ${code(source.path.join("."))}`;
  const template = sources.fileOf(drift.object);
  return template ? code(template.path) : "the chart";
}

function isRollingOut({
  status: { generation = 0, observedGeneration, replicas, updatedReplicas = 0 } = {},
  kind,
}: KubeObject): boolean {
  return (
    /^(Deployment|StatefulSet)$/.test(kind) &&
    observedGeneration !== undefined &&
    (observedGeneration < generation || updatedReplicas < (replicas ?? 0))
  );
}

/** Rendered fields whose live counterpart could be compared. */
function fieldsCompared({ rendered, before, installed }: Scenario): number {
  let total = 0;
  for (const [id, object] of rendered) {
    const live = before.get(id);
    if (!live) continue;
    const unknown = objectDifferences(live, installed(object))
      .filter(({ certain }) => !certain)
      .flatMap(({ after }) => [...leavesOf(after)]);
    const secret =
      object.kind === "Secret"
        ? [...leavesOf(object.body)].filter((leaf) => leaf instanceof Hidden && leaf.secrecy === "secret")
        : [];
    total +=
      [...leavesOf(object.body)].length -
      new Set([...unknown.filter((leaf) => leaf instanceof Hidden), ...secret]).size;
  }
  return total;
}

type ToFinding = (rule: Rule, observation: Observation) => Finding;

/** Shadows and collisions are wrong right now, so they are judged on the live objects. */
function wrongNow(
  scenario: Scenario,
  drifts: LocatedDrift[],
  report: ToFinding,
): Pick<ReleaseAudit, "items" | "unchecked"> {
  const byPlace = new Map(drifts.map((drift) => [placeKey(drift), drift]));
  const rendered = new Map([...scenario.deployed.stored, ...scenario.rendered]);
  const now: Scenario = { ...scenario, after: scenario.before, hooks: [], rendered };
  const items: AuditItem[] = [];
  const unchecked: Unchecked[] = [];
  for (const rule of LIVE_RULES) {
    const live = sortResults(rule, rule.check?.(now));
    const next = sortResults(rule, rule.check?.(scenario));
    unchecked.push(...live.unchecked);
    for (const [identity, seen] of live.seen) {
      items.push({
        finding: report(rule, seen),
        drift: byPlace.get(placeKey(seen)),
        isCleared: !next.seen.has(identity),
      });
    }
  }
  return { items, unchecked };
}

function driftItems(scenario: Scenario, drifts: LocatedDrift[], report: ToFinding): AuditItem[] {
  const predicted = sortResults(pendingDeletion, pendingDeletion.check?.(scenario)).seen.values();
  const deletions = new Map([...predicted].map((seen) => [placeKey(seen), seen]));
  return drifts.flatMap((drift) => {
    const { object, path, writer, writerKind, nextDeploy } = drift;
    const { rule, describe } = DRIFT_RULES[drift.class];
    const deletion = rule === pendingDeletion ? deletions.get(placeKey(drift)) : undefined;
    // A Job of an earlier revision that makes way for the next one is routine.
    if (rule === pendingDeletion && path.length === 0 && !deletion && nextDeploy === "reconciles") return [];
    const healsItself =
      scenario.release.source.options.selfHeals && drift.cause === "cluster" && nextDeploy === "reconciles";
    const described: Observation = {
      object,
      path,
      key: keyIn(path),
      writer: writer?.name,
      severity: writerKind === "controller" || healsItself ? "notice" : "warning",
      message: sentences(
        describe(drift),
        healsItself && `${deployerOf(scenario.release).title} undoes that by itself.`,
      ),
      remedy: rule.remedy,
    };
    return { finding: report(rule, deletion ?? described), drift };
  });
}

function locatedDrifts(
  run: Run,
  { config }: Catalog,
  { scenario, head }: PredictedRelease,
  rolling: KubeObject[],
): LocatedDrift[] {
  const isSettling = ({ object, path, writerKind }: Drift): boolean =>
    rolling.some(({ id }) => id === object.id) && formatPath(path) === "spec.replicas" && writerKind !== "person";
  const found = [...driftIn(scenario, config.writers)].filter(
    (drift) => !isSettling(drift) && !scenario.deployed.unread?.(drift.object.id),
  );
  const { values } = head.sources;
  const layers = values && found.length > 0 ? Layers.read(values, run.engine.limits) : undefined;
  return found.map((drift) => ({ ...withLostValues(drift, scenario), place: placeOf(drift, head.sources, layers) }));
}

function* leftOut({ rendered, deployed, lost }: Scenario, rolling: KubeObject[]): Generator<Unchecked> {
  const names = (objects: KubeObject[]): string => listed(objects.map(named));
  const unread = [...rendered.values()].filter(({ id }) => deployed.unread?.(id));
  if (unread.length > 0) yield { what: names(unread), reason: "the live side does not cover that" };
  const hidden = lost?.isCertain ? lost.changed.filter(({ certain }) => !certain) : [];
  if (lost && hidden.length > 0) {
    const reason = `the next deploy does not pass the deployed ${valuesNamed(lost.paths)}, and what that changes is hidden`;
    yield { what: names(hidden.map(({ object }) => object)), reason, rulesOutSuccess: true };
  }
  if (rolling.length > 0)
    yield { what: `the pods of ${names(rolling)}`, reason: "the rollout is unfinished, which is no drift" };
}

function contextOf({ policy }: Release): string | undefined {
  const source = policy.live ?? policy.stored;
  return source?.kind === "cluster" ? source.name : undefined;
}

export async function auditRelease(
  run: Run,
  catalog: Catalog,
  release: Release,
  { namesContexts }: { namesContexts?: boolean },
): Promise<ReleaseAudit> {
  const target: Target = { release, context: namesContexts ? contextOf(release) : undefined };
  const prepared: PreparedRelease = await prepareRelease(run, {
    purpose: "audit",
    head: { release, tree: catalog.tree },
    policy: catalog,
    fetchChart: chartFetcher(run, catalog),
  });
  throwFaults(prepared);
  if (prepared.outcome === "passed-over") return { target, items: [], unchecked: prepared.unchecked };

  const { scenario, state, head } = prepared;
  const report: ToFinding = (rule, observation) =>
    findingInOwnWords(release, toFinding(rule, observation, "existing", release, head.sources).finding);
  const rolling = [...scenario.before.values()].filter(
    (object) => scenario.rendered.has(object.id) && isRollingOut(object),
  );
  const drifts = locatedDrifts(run, catalog, prepared, rolling);
  const now = wrongNow(scenario, drifts, report);
  const items = driftItems(scenario, drifts, report);
  const byHand = items.filter(({ drift }) => drift?.cause === "cluster" && drift.writerKind !== "controller");
  await addAdoptions(
    prepared,
    byHand.map(({ finding }) => finding),
  );
  for (const { drift, finding } of byHand) {
    if (drift && finding.adopt) drift.place = `${code(finding.adopt.file)}, at ${code(finding.adopt.path)}`;
  }
  return {
    target: { ...target, hasSuppliedValues: head.hasSuppliedValues },
    summary: {
      ...summaryOf(release, state),
      fieldsCompared: fieldsCompared({ ...scenario, before: scenario.deployed.live ?? new Map() }),
    },
    items: [...now.items, ...items],
    unchecked: [...prepared.unchecked, ...now.unchecked, ...leftOut(scenario, rolling)],
    state: { cluster: state.cluster, live: state.cluster ? undefined : state.live },
    storedIds: [...scenario.deployed.stored.keys()],
  };
}
