import pMap from "p-map";
import type { Intent } from "../config/repository.ts";
import { withoutHashes } from "../kube/generated.ts";
import { append, groupBy } from "../kube/json.ts";
import type { KubeObject, Objects } from "../kube/object.ts";
import { indexById } from "../kube/object.ts";
import { hasManifests } from "../model/manifests.ts";
import type { Release } from "../model/release.ts";
import { applicationOf, chartKey, groupOfRelease, hasChart, releaseKey, releaseTitle } from "../model/release.ts";
import type { Judged } from "../pipeline/findings.ts";
import { toFinding } from "../pipeline/findings.ts";
import type { PredictedRelease } from "../pipeline/prepare.ts";
import { problemFrom, scopeOf } from "../pipeline/problems.ts";
import type { Run } from "../pipeline/run.ts";
import { RELEASES_AT_ONCE } from "../pipeline/run.ts";
import type { Sources } from "../producers/output.ts";
import { produce } from "../producers/registry.ts";
import type { Pair } from "../releases/pairing.ts";
import type { RenderContext } from "../render/plan.ts";
import type { NotChecked } from "../report/report.ts";
import type { Fleet, Variant } from "../rules/model/change.ts";
import { RULES } from "../rules/registry.ts";
import { excerptOf, holdsAll, Places, placesOf } from "../rules/variant-drift/excerpt.ts";
import { appliesTo } from "../rules/variant-drift/intent.ts";
import { comparableChanges } from "../rules/variant-drift/variants.ts";
import type { Tree } from "../sources/git/tree.ts";
import { code } from "../text/phrases.ts";
import type { ValuesFile } from "../values/layer.ts";
import type { Comparison } from "./comparison.ts";

export interface FleetResults {
  judged: Judged[];
  notChecked: NotChecked[];
}

/** What is kept of a reviewed release, to compare it with its other environments. */
export interface FleetMember {
  /** An excerpt of `places`. */
  variant: Variant;
  places: Places;
  isComparable: boolean;
  /** The two sides as they were rendered, with what the deploy supplies. */
  sides: Record<"base" | "head", Release>;
  context: RenderContext;
  sources: Sources;
}

/** Each environment has an overlay of its own, so plain objects go by their release's name alone. */
const fleetKey = (release: Release): string =>
  `${hasChart(release) && chartKey(release)}\n${applicationOf(release.id)}`;

/** A hash in a name differs between environments wherever a key does. */
function comparable(release: Release, objects: KubeObject[]): Objects {
  return indexById(hasManifests(release) ? withoutHashes(objects) : objects);
}

export function fleetMemberOf(predicted: PredictedRelease, intent: readonly Intent[]): FleetMember | undefined {
  const { release, base, head, manifests, context } = predicted;
  if (!base) return undefined;
  const isChanged = ({ content, path }: ValuesFile): boolean =>
    !base.sources.values?.values.some((old) => old.path === path && old.content.equals(content));
  const changedFiles = (head.sources.values?.values ?? []).filter(isChanged).map(({ path }) => path);
  const whole = {
    release,
    base: comparable(release, manifests.base.objects),
    head: comparable(release, manifests.head.objects),
    changedFiles,
  };
  const places = placesOf(whole, intent);
  return {
    variant: excerptOf(whole, places),
    places,
    isComparable: intent.some((it) => it.same && appliesTo(it, release)) || comparableChanges(whole).length > 0,
    sides: { base: base.release, head: head.release },
    context,
    sources: head.sources,
  };
}

function nearestFirst(others: Release[], variants: Variant[]): Release[] {
  const groups = new Set(variants.map(({ release }) => groupOfRelease(release)));
  const nearness = (release: Release): number => Number(groups.has(groupOfRelease(release)));
  return others.toSorted((a, b) => nearness(b) - nearness(a));
}

async function steadyObjects(run: Run, tree: Tree, release: Release, context: RenderContext): Promise<Objects> {
  const output = await produce(run, { tree, release }, context);
  return comparable(release, output.manifest({ role: "next" }).objects);
}

/** A member is rendered again only where others changed a field that it did not. */
async function completed(run: Run, { base, head }: Comparison, member: FleetMember, wanted: Places): Promise<Variant> {
  const { variant, places, sides, context } = member;
  if (holdsAll(variant, places, wanted)) return variant;
  const [before, after] = await Promise.all([
    steadyObjects(run, base.tree, sides.base, context),
    steadyObjects(run, head.tree, sides.head, context),
  ]);
  return excerptOf({ ...variant, base: before, head: after }, wanted);
}

/** The application's touched environments, and its untouched ones as they render today. */
async function variantsOf(
  run: Run,
  comparison: Comparison,
  members: [FleetMember, ...FleetMember[]],
  untouched: Release[],
): Promise<{ variants: Variant[]; notChecked: NotChecked[] }> {
  const { peerRenders } = run.engine.limits;
  const [{ variant: reviewed, context }] = members;
  const wanted = new Places();
  for (const { places } of members) wanted.addAll(places);
  const notChecked: NotChecked[] = [];
  const skip = ({ id }: Release, reason: string): [] => {
    notChecked.push({ ...scopeOf(reviewed.release), what: `the comparison with ${code(releaseTitle(id))}`, reason });
    return [];
  };
  const renderPeer = async (release: Release, index: number): Promise<Variant | []> => {
    if (index >= peerRenders)
      return skip(release, `only ${peerRenders} untouched environments are rendered (peerRenders)`);
    const objects = await steadyObjects(run, comparison.head.tree, release, context);
    return excerptOf({ release, base: objects, head: objects, changedFiles: [] }, wanted);
  };
  const orSkipped = (release: Release, variant: Promise<Variant | []>): Promise<Variant | []> =>
    variant.catch((error: unknown) => skip(release, problemFrom(error).message));

  const options = { concurrency: RELEASES_AT_ONCE };
  const own = await pMap(
    members,
    (it) => orSkipped(it.variant.release, completed(run, comparison, it, wanted)),
    options,
  );
  const peers = await pMap(
    nearestFirst(untouched, own.flat()),
    (it, index) => orSkipped(it, renderPeer(it, index)),
    options,
  );
  return { variants: [...own, ...peers].flat(), notChecked };
}

function* judgeFleet(fleet: Fleet, members: [FleetMember, ...FleetMember[]]): Generator<Judged> {
  for (const rule of RULES) {
    for (const found of rule.compare?.(fleet) ?? []) {
      const { variant, sources } =
        members.find((it) => releaseKey(it.variant.release) === found.releaseKey) ?? members[0];
      const path = variant.changedFiles.at(-1);
      yield toFinding(rule, { ...found, file: path ? { path } : undefined }, "introduced", variant.release, sources);
    }
  }
}

/** Compares each reviewed application with its other environments, which are rendered only if that could show something. */
export async function compareFleets(
  run: Run,
  comparison: Comparison,
  reviewed: FleetMember[],
  pairs: Pair[],
): Promise<FleetResults> {
  const { intent, rules } = comparison.policy.config;
  const results: FleetResults = { judged: [], notChecked: [] };
  if (rules["variant-drift"] === "off") return results;
  const untouched = groupBy(
    pairs.flatMap(({ head, isTouched }) => (isTouched ? [] : head)),
    fleetKey,
  );
  for (const [key, members] of groupBy(reviewed, ({ variant }) => fleetKey(variant.release))) {
    const others = untouched.get(key) ?? [];
    if (members.length + others.length < 2 || !members.some(({ isComparable }) => isComparable)) continue;
    const { variants, notChecked } = await variantsOf(run, comparison, members, others);
    append(results.judged, judgeFleet({ variants, intent }, members));
    append(results.notChecked, notChecked);
  }
  return results;
}
