import type { Release } from "../config/release.ts";
import { objectDifferences } from "../kube/difference.ts";
import { Hidden } from "../kube/hidden.ts";
import { leavesOf } from "../kube/json.ts";
import { idOf, indexById, type KubeObject, titleOf } from "../kube/object.ts";
import { formatPath, stepName } from "../kube/path.ts";
import type { Target } from "../report/commands.ts";
import { type Finding, type ReleaseSummary, WHOLE_RELEASE } from "../report/report.ts";
import type { LocatedDrift } from "../report/ways-out.ts";
import { envCollision } from "../rules/env-collision.ts";
import { envShadow } from "../rules/env-shadow.ts";
import { pendingDeletion } from "../rules/pending-deletion.ts";
import { RULES } from "../rules/registry.ts";
import type { Observation, Unchecked } from "../rules/rule.ts";
import { type Drift, driftIn } from "../rules/support/drift.ts";
import type { Scenario } from "../rules/support/scenario.ts";
import { keyIn } from "../rules/support/wording.ts";
import { locate } from "../sources/chart/assemble.ts";
import { code, listed } from "../text/phrases.ts";
import { readState, renderContext, type State, withLive } from "./deployed.ts";
import type { Run } from "./engine.ts";
import { sortResults, toFinding } from "./findings.ts";
import { Layers, uncommittedValues } from "./layers.ts";
import { type Rendering, renderRelease } from "./render.ts";
import { Upgrades } from "./scenarios.ts";
import { settle } from "./settle.ts";
import { chartFetcher, type Side } from "./side.ts";
import { summaryOf } from "./summary.ts";
import { likelySource } from "./value-sources.ts";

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
  cluster?: State["cluster"];
  liveFile?: KubeObject[];
  storedIds?: string[];
}

const placeKey = ({ object, path = [] }: Pick<Observation, "object" | "path">): string =>
  `${object && idOf(object)} ${formatPath(path)}`;

function placeOf(drift: Drift, { request }: Rendering, layers: Layers | undefined): string {
  const source =
    layers && drift.class === "differs" && drift.source !== "autoscaler"
      ? likelySource(layers, drift.chart, drift.path.slice(-3).map(stepName))
      : undefined;
  if (source) return `${code(source.file.path)}, most likely at ${code(source.path.join("."))}`;
  const template = drift.object.source && locate(request.chart, drift.object.source);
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

function auditItems(
  scenario: Scenario,
  drifts: LocatedDrift[],
  rendering: Rendering,
): { items: AuditItem[]; unchecked: Unchecked[] } {
  const finding = (rule: (typeof RULES)[number], observation: Observation): Finding =>
    toFinding(rule, observation, "existing", scenario.release, rendering.request).finding;
  const byPlace = new Map(drifts.map((drift) => [placeKey(drift), drift]));
  const items: AuditItem[] = [];
  const unchecked: Unchecked[] = [];
  // Shadows are wrong right now, so they are judged on the live objects.
  const now: Scenario = {
    ...scenario,
    after: scenario.before,
    hooks: [],
    rendered: new Map([...scenario.deployed.stored, ...scenario.rendered]),
  };
  for (const rule of [envCollision, envShadow]) {
    const [live, next] = [sortResults(rule, rule.check?.(now)), sortResults(rule, rule.check?.(scenario))];
    unchecked.push(...live.unchecked);
    for (const [identity, seen] of live.seen)
      items.push({
        finding: finding(rule, seen),
        drift: byPlace.get(placeKey(seen)),
        isCleared: !next.seen.has(identity),
      });
  }
  const deletions = new Map(
    [...sortResults(pendingDeletion, pendingDeletion.check?.(scenario)).seen.values()].map((seen) => [
      placeKey(seen),
      seen,
    ]),
  );
  for (const drift of drifts) {
    const { object, path, writer, writerKind, nextDeploy } = drift;
    const rule = RULES.find(({ name }) => name === drift.class) ?? pendingDeletion;
    const deletion = rule === pendingDeletion ? deletions.get(placeKey(drift)) : undefined;
    // A Job of an earlier revision that makes way for the next one is routine.
    if (rule === pendingDeletion && path.length === 0 && !deletion && nextDeploy === "reconciles") continue;
    const severity = writerKind === "controller" ? "notice" : "warning";
    const described: Observation = {
      object,
      path,
      key: keyIn(path),
      writer: writer?.name,
      severity,
      message: rule.describe?.(drift) ?? "",
      remedy: rule.remedy,
    };
    items.push({ finding: finding(rule, deletion ?? described), drift });
  }
  return { items, unchecked };
}

export async function auditRelease(
  run: Run,
  side: Side,
  configured: Release,
  namesContexts: boolean,
): Promise<ReleaseAudit> {
  const release = { ...configured, apply: run.overrides.apply ?? configured.apply };
  const target = { release, context: namesContexts ? (run.overrides.cluster ?? release.deployed?.cluster) : undefined };
  const skipped = (reason: string): ReleaseAudit => ({
    target,
    items: [],
    unchecked: [{ what: WHOLE_RELEASE, reason }],
  });
  const fetchChart = chartFetcher(run, side);
  const stored = await readState(run, release, side.tree, fetchChart);
  if (stored.facts && !stored.stored)
    return skipped(
      `the cluster has no release ${code(release.name)} in ${code(release.namespace)}: it is not installed yet, or the name is mistyped`,
    );
  if (!stored.stored || !(stored.cluster || stored.live))
    return skipped(
      "an audit needs the stored release and the live objects, from a cluster, a snapshot, or `--manifest` with `--live`",
    );
  const { latest, revision, objects, userValuePaths = [] } = stored.stored;
  if (latest?.status.startsWith("pending"))
    return skipped(`revision ${latest.revision} is ${code(latest.status)}, and a deploy in progress is no drift`);

  // With the deployed revision's number, a chart that has not changed renders what was deployed.
  const context = renderContext(stored, fetchChart);
  const rendering = await renderRelease(run, side.tree, release, {
    ...context,
    revision: revision ?? context.revision,
  });
  const settled = settle(rendering, indexById(objects));
  const state = await withLive(stored, settled.objects, []);
  const upgrades = new Upgrades(release, state, stored.stored, settled.objects);
  const scenario = upgrades.to(settled, { intent: [] });

  const rolling = [...scenario.before.values()].filter(
    (object) => scenario.rendered.has(object.id) && isRollingOut(object),
  );
  const isSettling = ({ object, path, writerKind }: Drift): boolean =>
    rolling.some(({ id }) => id === object.id) && formatPath(path) === "spec.replicas" && writerKind !== "person";
  const found = [...driftIn(scenario, side.config.writers)].filter(
    (drift) => !isSettling(drift) && !scenario.deployed.unread?.(drift.object.id),
  );
  const layers = found.length > 0 ? Layers.read(rendering.request, run.engine.limits) : undefined;
  const { items, unchecked } = auditItems(
    scenario,
    found.map((drift) => ({ ...drift, place: placeOf(drift, rendering, layers) })),
    rendering,
  );
  const unread = settled.objects.filter(({ id }) => scenario.deployed.unread?.(id));
  const names = (list: KubeObject[]): string => listed(list.map((object) => code(titleOf(object))));
  return {
    target,
    summary: {
      ...summaryOf(release, state),
      fieldsCompared: fieldsCompared({ ...scenario, before: scenario.deployed.live ?? new Map() }),
    },
    items,
    unchecked: [
      ...state.caveats,
      ...upgrades.caveats([]),
      ...rendering.caveats,
      ...uncommittedValues(userValuePaths, [rendering.request], run.engine.limits),
      ...unchecked,
      ...(unread.length > 0 ? [{ what: names(unread), reason: "the live side does not cover that" }] : []),
      ...(rolling.length > 0
        ? [{ what: `the pods of ${names(rolling)}`, reason: "the rollout is unfinished, which is no drift" }]
        : []),
    ],
    cluster: state.cluster,
    liveFile: state.live?.absent === "all" ? state.live.objects : undefined,
    storedIds: objects.map(({ id }) => id),
  };
}
