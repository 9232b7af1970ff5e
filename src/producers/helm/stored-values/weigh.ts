// Predicts both ways: with the stray values of the stored release passed again, and without them.

import { objectDifferences } from "../../../kube/difference.ts";
import { Hidden } from "../../../kube/hidden.ts";
import { leavesOf } from "../../../kube/json.ts";
import { isNoise } from "../../../kube/noise.ts";
import type { KubeObject } from "../../../kube/object.ts";
import { indexById } from "../../../kube/object.ts";
import { deployerOf } from "../../../model/deployers/registry.ts";
import type { Release } from "../../../model/release.ts";
import type { Rendering } from "../../../render/render.ts";
import type { LostValues } from "../../../rules/model/lost-values.ts";
import { ChartError } from "../../../sources/errors.ts";
import type { StoredRelease } from "../../../sources/state.ts";
import { manifestsOf } from "../../as-deployed/manifests.ts";
import type { Manifest } from "../../output.ts";
import { outputOf } from "../output.ts";
import type { Stray } from "./classify.ts";

type Side = "base" | "head";
type Result = Rendering | ChartError;
type Consequences = Pick<LostValues, "deleted" | "created" | "changed" | "stopsRender">;
/** Each side's objects as they would be deployed. A side that does not render has none. */
type Way = Partial<Record<Side, Manifest>>;

export interface Weighing {
  strays: Stray[];
  isCommandKnown: boolean;
  release: Release;
  /** Its Secrets' values must be unknown, so that a lost one counts as a change. */
  stored: StoredRelease;
  renderKeeping(kept: Stray[]): Promise<{ base?: Result; head: Result }>;
}

export interface Weighed {
  /** The committed chart does not render without these. */
  demanded: Stray[];
  lost: Partial<Record<Side, LostValues>>;
  /** The chart does not take stand-ins for them, so nothing shows what hangs on them. */
  isUntried?: boolean;
}

/** Each costs a render of both sides. Past so many, all are named together. */
const MOST_TRIED_ALONE = 8;

async function wayOf({ renderKeeping, stored }: Weighing, kept: Stray[]): Promise<Way> {
  const renders = await renderKeeping(kept);
  const base = renders.base instanceof ChartError ? undefined : renders.base;
  const head = renders.head instanceof ChartError ? undefined : renders.head;
  const either = head ?? base;
  if (!either) return {};
  const { proposed } = manifestsOf(outputOf(either), base && outputOf(base), stored, stored);
  return { base: base && proposed.base, head: head && proposed.head };
}

function changesBetween(kept: KubeObject, dropped: KubeObject): Consequences["changed"] {
  return objectDifferences(kept, dropped).flatMap((difference) => {
    // A random field is unknown either way.
    const isUnknown = [...leavesOf(difference.after)].some((leaf) => leaf instanceof Hidden && !leaf.known);
    return isNoise(difference.path) || (isUnknown && !difference.certain) ? [] : { ...difference, object: dropped };
  });
}

/** Undefined where the two ways agree. */
function consequencesOf(release: Release, kept?: Manifest, dropped?: Manifest): Consequences | undefined {
  if (!kept) return undefined;
  if (!dropped) return { deleted: [], created: [], changed: [], stopsRender: true };
  const [before, after] = [indexById(kept.objects), indexById(dropped.objects)];
  const stays = (object: KubeObject): boolean => deployerOf(release).keep.applies(object, release.source.options);
  const deleted = kept.objects.filter((object) => !after.has(object.id) && !stays(object));
  const created = dropped.objects.filter(({ id }) => !before.has(id));
  const old = indexById([...kept.objects, ...kept.hooks]);
  const changed = [...dropped.objects, ...dropped.hooks].flatMap((object) => {
    const twin = old.get(object.id);
    return twin ? changesBetween(twin, object) : [];
  });
  if (deleted.length + created.length + changed.length === 0) return undefined;
  return { deleted, created, changed, stopsRender: false };
}

function lostValuesOf(strays: Stray[], consequences: Consequences, isCertain: boolean): LostValues {
  const byHand = strays.find(({ origin }) => origin !== "earlier-commit");
  const paths = strays.map(({ value }) => value.path);
  return { ...consequences, paths, origin: byHand?.origin ?? "earlier-commit", isCertain };
}

export async function weighStrays(weighing: Weighing): Promise<Weighed> {
  const { strays, release, isCommandKnown } = weighing;
  const [all, none] = await Promise.all([wayOf(weighing, strays), wayOf(weighing, [])]);
  if (!all.base && !all.head) return { demanded: [], lost: {}, isUntried: true };
  const sides = ["base", "head"] as const;
  if (sides.every((side) => !consequencesOf(release, all[side], none[side]))) return { demanded: [], lost: {} };

  const committed = all.base ? "base" : "head";
  const without = new Map<Stray, Way>();
  for (const stray of strays.length <= MOST_TRIED_ALONE ? strays : []) {
    const others = strays.filter((it) => it !== stray);
    without.set(stray, await wayOf(weighing, others));
  }
  const demanded = [...without].flatMap(([stray, way]) => (way[committed] ? [] : stray));
  const dropped = demanded.length > 0 ? await wayOf(weighing, demanded) : none;
  const rest = strays.filter((stray) => !demanded.includes(stray));
  const lostOn = (side: Side): LostValues | undefined => {
    const consequences = consequencesOf(release, all[side], dropped[side]);
    if (!consequences) return undefined;
    const mattering = rest.filter(
      (it) => without.has(it) && consequencesOf(release, all[side], without.get(it)?.[side]),
    );
    return lostValuesOf(mattering.length > 0 ? mattering : rest, consequences, isCommandKnown);
  };
  return { demanded: dropped[committed] ? demanded : strays, lost: { base: lostOn("base"), head: lostOn("head") } };
}
