import { groupBy } from "../kube/json.ts";
import { indexById } from "../kube/object.ts";
import type { Release } from "../model/release.ts";
import { applicationOf, chartKey, groupOfRelease, releaseKey, releaseTitle } from "../model/release.ts";
import type { Judged } from "../pipeline/findings.ts";
import { toFinding } from "../pipeline/findings.ts";
import type { PredictedRelease } from "../pipeline/prepare.ts";
import { problemFrom, scopeOf } from "../pipeline/problems.ts";
import type { Run } from "../pipeline/run.ts";
import type { Pair } from "../releases/pairing.ts";
import { renderRelease } from "../render/render.ts";
import { maskUnstableFields } from "../render/unstable-fields.ts";
import type { NotChecked } from "../report/report.ts";
import type { Fleet, Variant } from "../rules/model/change.ts";
import { RULES } from "../rules/registry.ts";
import { appliesTo } from "../rules/variant-drift/intent.ts";
import { comparableChanges } from "../rules/variant-drift/variants.ts";
import type { Tree } from "../sources/git/tree.ts";
import { code } from "../text/phrases.ts";
import type { ValuesFile } from "../values/layer.ts";
import type { Comparison } from "./comparison.ts";
import type { ReleaseReview } from "./release-review.ts";

export interface FleetResults {
  judged: Judged[];
  notChecked: NotChecked[];
}

const fleetKey = (release: Release): string => `${chartKey(release)}\n${applicationOf(release.id)}`;

function variantOf({ release, base, head, manifests }: PredictedRelease): Variant[] {
  if (!base) return [];
  const isChanged = ({ content, path }: ValuesFile): boolean =>
    !base.request.values.some((old) => old.path === path && old.content.equals(content));
  const changedFiles = head.request.values.filter(isChanged).map(({ path }) => path);
  return [{ release, base: indexById(manifests.base.objects), head: indexById(manifests.head.objects), changedFiles }];
}

function nearestFirst(others: Release[], variants: Variant[]): Release[] {
  const groups = new Set(variants.map(({ release }) => groupOfRelease(release)));
  const nearness = (release: Release): number => Number(groups.has(groupOfRelease(release)));
  return others.toSorted((a, b) => nearness(b) - nearness(a));
}

/** The untouched environments, as they render today. */
async function renderPeers(
  run: Run,
  tree: Tree,
  peers: Release[],
  { release: reviewed, context }: PredictedRelease,
): Promise<{ variants: Variant[]; notChecked: NotChecked[] }> {
  const { peerRenders } = run.engine.limits;
  const notChecked: NotChecked[] = [];
  const skip = ({ id }: Release, reason: string): [] => {
    notChecked.push({ ...scopeOf(reviewed), what: `the comparison with ${code(releaseTitle(id))}`, reason });
    return [];
  };
  const renderPeer = async (release: Release, index: number): Promise<Variant[]> => {
    if (index >= peerRenders)
      return skip(release, `only ${peerRenders} untouched environments are rendered (peerRenders)`);
    try {
      const rendering = await renderRelease(run, tree, release, context);
      const objects = indexById(maskUnstableFields(rendering, { role: "next" }).objects);
      return [{ release, base: objects, head: objects, changedFiles: [] }];
    } catch (error) {
      return skip(release, problemFrom(error).message);
    }
  };
  return { variants: (await Promise.all(peers.map(renderPeer))).flat(), notChecked };
}

function* judgeFleet(fleet: Fleet, members: [PredictedRelease, ...PredictedRelease[]]): Generator<Judged> {
  for (const rule of RULES) {
    for (const found of rule.compare?.(fleet) ?? []) {
      const { release, head } = members.find((member) => releaseKey(member.release) === found.releaseKey) ?? members[0];
      const path = fleet.variants.find((variant) => variant.release === release)?.changedFiles.at(-1);
      yield toFinding(rule, { ...found, file: path ? { path } : undefined }, "introduced", release, head.request);
    }
  }
}

/** Compares each reviewed application with its other environments, which are rendered only if that could show something. */
export async function compareFleets(
  run: Run,
  comparison: Comparison,
  reviews: ReleaseReview[],
  pairs: Pair[],
): Promise<FleetResults> {
  const { intent, rules } = comparison.policy.config;
  const results: FleetResults = { judged: [], notChecked: [] };
  if (rules["variant-drift"] === "off") return results;
  const untouched = groupBy(
    pairs.flatMap(({ head, isTouched }) => (isTouched ? [] : head)),
    fleetKey,
  );
  const mayDiverge = (variant: Variant): boolean =>
    intent.some((it) => it.same && appliesTo(it, variant.release)) || comparableChanges(variant).length > 0;
  const predictions = reviews.flatMap(({ predicted }) => predicted ?? []);
  for (const [key, members] of groupBy(predictions, ({ release }) => fleetKey(release))) {
    const variants = members.flatMap(variantOf);
    const others = untouched.get(key) ?? [];
    if (variants.length + others.length < 2 || !variants.some(mayDiverge)) continue;
    const peers = await renderPeers(run, comparison.head.tree, nearestFirst(others, variants), members[0]);
    results.judged.push(...judgeFleet({ variants: [...variants, ...peers.variants], intent }, members));
    results.notChecked.push(...peers.notChecked);
  }
  return results;
}
