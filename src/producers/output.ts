// One side of a release, as every producer gives it.

import { matchesLabelSelector } from "../kube/label-selector.ts";
import type { KubeObject, Objects } from "../kube/object.ts";
import { deployerOf } from "../model/deployers/registry.ts";
import type { Release } from "../model/release.ts";
import type { Unchecked } from "../model/unchecked.ts";
import type { Receipt } from "../report/report.ts";
import type { Chart } from "../sources/chart/assemble.ts";
import type { StoredRelease } from "../sources/state.ts";
import type { LayeredValues } from "../values/layer.ts";

/** The objects as the prediction takes it. */
export interface Manifest {
  objects: KubeObject[];
  hooks: KubeObject[];
  /** Stored objects whose presence in the real render hangs on `lookup`. */
  uncertain: Set<string>;
  /** Something that could not be read may hold more objects. */
  isPartial?: boolean;
}

export interface Masking {
  /** A render that stands in for the `deployed` one had other generated names than the `next`. */
  role: "deployed" | "next";
  stored?: Objects;
}

export const withHooks = ({ objects, hooks }: Omit<Manifest, "uncertain">): KubeObject[] => [...objects, ...hooks];

export function manifestOf(release: Release, all: KubeObject[], uncertain: KubeObject[] = []): Manifest {
  const { isHook } = deployerOf(release);
  const selector = release.source.options.kubectl?.selector;
  return {
    objects: all.filter((object) => !isHook(object) && matchesLabelSelector(object, selector)),
    hooks: release.source.options.skipsHooks ? [] : all.filter(isHook),
    uncertain: new Set(uncertain.map(({ id }) => id)),
  };
}

/** The templates in which values that we cannot see may decide more than single fields. */
export type BlindSpot = "everywhere" | ReadonlySet<string>;

/** A stored manifest need not say which template gave an object. */
export function liesIn(spot: BlindSpot, { source }: KubeObject): boolean {
  return spot === "everywhere" || (source === undefined ? spot.size > 0 : spot.has(source));
}

export interface SourceFile {
  path: string;
  content: Buffer | string;
  /** False for a template of a fetched chart. */
  isInRepository: boolean;
}

/** What the objects were made from. It is kept after they are dropped. */
export interface Sources {
  fileOf(object: Pick<KubeObject, "source">): SourceFile | undefined;
  /** Whether it comes from a chart that the repository only uses, even if that chart no longer has its template. */
  isFetched?(object: Pick<KubeObject, "source">): boolean;
  /** A chart's values, layer by layer. */
  values?: LayeredValues;
}

/** A part of a release whose objects are not known. */
export interface UnreadPart {
  path: string;
  reason: string;
  /** Differs wherever its objects may. It is never shown. */
  identity: string;
}

export interface Output {
  /** With the values that it was found to be supplied. */
  release: Release;
  /** The charts that it was rendered from. */
  charts?: Chart[];
  /** Hooks and all. */
  objects: KubeObject[];
  /** The same with other stand-ins, where there are any. */
  variant?: KubeObject[];
  sources: Sources;
  caveats: Unchecked[];
  unreadParts?: UnreadPart[];
  /** The deploy passes values that no file holds. */
  hasSuppliedValues: boolean;
  /** The objects, with whatever differs from one render to the next unknown. */
  manifest(masking: Masking): Manifest;
  blindSpot(stored: StoredRelease): BlindSpot;
  /** Whether a stored object in the blind spot can be among the real objects. */
  mayStillHold(object: KubeObject): boolean;
  /** Whether a stored object that is not among these may still be applied, or is judged as another release. */
  cannotSpeakFor?(object: KubeObject): boolean;
  receipt(): Promise<Pick<Receipt, "chart" | "valuesFiles" | "helm">>;
}
