// Two renders of one chart show what cannot be trusted in it: what is random, and what `lookup` would fill in.

import { Hidden } from "../kube/hidden.ts";
import type { Json, JsonMap, Maybe } from "../kube/json.ts";
import { at, compare, groupBy, isLeaf, isMap, listAt, mapAt, mapValues, newMap } from "../kube/json.ts";
import type { KubeObject, Objects } from "../kube/object.ts";
import { idOf, indexById } from "../kube/object.ts";
import { deployerOf } from "../model/deployers/registry.ts";
import { locate } from "../sources/chart/assemble.ts";
import type { Rendering } from "./render.ts";
import { mayGate, PROBE_KEY } from "./template-source.ts";

/** A render as the prediction takes it. */
export interface Manifest {
  objects: KubeObject[];
  hooks: KubeObject[];
  /** Stored objects whose presence in the real render hangs on `lookup`. */
  uncertain: Set<string>;
}

export interface Masking {
  /** A render that stands in for the `deployed` one had other generated names than the `next`. */
  role: "deployed" | "next";
  stored?: Objects;
}

export const withHooks = ({ objects, hooks }: Omit<Manifest, "uncertain">): KubeObject[] => [...objects, ...hooks];

export function namesakeIn(list: Json[], item: Json): Maybe {
  const name = at(item, "name");
  return name === undefined ? undefined : list.find((other) => compare(at(other, "name"), name) === "same");
}

function maskList(first: Json[], second: Json[], stored: Json[]): Json[] {
  if (first.length === second.length) {
    return first.map((item, index) => maskDifferences(item, second[index], namesakeIn(stored, item)));
  }
  const onlyWithLookup = stored.filter((item) => namesakeIn(second, item) && !namesakeIn(first, item));
  const masked = first.map((item) => maskDifferences(item, namesakeIn(second, item) ?? item, namesakeIn(stored, item)));
  return [...masked, ...onlyWithLookup];
}

/** The first render, with every value unknown that the second does not repeat. */
function maskDifferences(first: Json, second: Maybe, stored: Maybe): Json {
  if (compare(first, second) === "same") return first;
  if (isMap(second) && (isMap(first) || first === null)) {
    // The probe's own key shows that the whole map is copied from the cluster.
    const copied = mapValues(mapAt(stored), (value, key) => {
      if (!(key in second || PROBE_KEY in second)) return undefined;
      return isLeaf(value) ? Hidden.unknown() : value;
    });
    const own = mapValues(mapAt(first), (value, key) => maskDifferences(value, second[key], at(stored, key)));
    return newMap(copied, own);
  }
  if (Array.isArray(first) && Array.isArray(second)) return maskList(first, second, listAt(stored));
  return isLeaf(first) || first === null ? Hidden.unknown() : first;
}

/** The words that two generated names share, and a fixed ending in place of the rest. */
function generatedName(first: string, second: string, { role }: Masking): string {
  const words = first.split("-");
  const others = second.split("-");
  const firstDifferent = words.findIndex((word, index) => word !== others[index]);
  return [...words.slice(0, Math.max(0, firstDifferent)), role === "deployed" ? "0" : "generated"].join("-");
}

/** Each object's counterpart in another render of the same chart: by name, or else by template, kind and order. */
export function twinsOf(objects: KubeObject[], others: KubeObject[]): Map<KubeObject, KubeObject | undefined> {
  const ids = new Set(objects.map(({ id }) => id));
  const othersById = indexById(others);
  const familyOf = ({ source, kind }: KubeObject): string => `${source} ${kind}`;
  const renamed = others.filter(({ id }) => !ids.has(id));
  const unmatched = groupBy(renamed, familyOf);
  return new Map(
    objects.map((object) => [object, othersById.get(object.id) ?? unmatched.get(familyOf(object))?.shift()]),
  );
}

export function withNameAndBody(object: KubeObject, name: string, body: JsonMap): KubeObject {
  const named = newMap(body, { metadata: newMap(mapAt(body, "metadata"), { name }) });
  return { ...object, name, id: idOf({ ...object, name }), body: named, document: undefined };
}

function maskObjects({ objects, probe }: Rendering, masking: Masking): KubeObject[] {
  if (!probe) return objects;
  const twins = twinsOf(objects, probe);
  return objects.map((object) => {
    const twin = twins.get(object);
    if (!twin || twin.body === object.body) return object;
    const name = twin.name === object.name ? object.name : generatedName(object.name, twin.name, masking);
    const body = maskDifferences(object.body, twin.body, masking.stored?.get(object.id)?.body);
    return withNameAndBody(object, name, mapAt(body));
  });
}

function hangingOnLookup(rendering: Rendering, masked: KubeObject[], stored: Objects): KubeObject[] {
  const { request, traits, release, probe = masked } = rendering;
  if (!traits.usesLookup) return [];
  const rendered = indexById(masked);
  const probed = indexById(probe);
  const onlyWithoutLookup = rendering.objects.filter(({ id }) => stored.has(id) && !probed.has(id));
  if (!deployerOf(release).render.asUpgrade) return onlyWithoutLookup;

  const onlyWithLookup = probe.filter(({ id }) => !rendered.has(id));
  const mayAppear = ({ id, kind, source }: KubeObject): boolean => {
    const isProbed = (other: KubeObject): boolean =>
      other.id === id || (other.kind === kind && other.name.includes(PROBE_KEY));
    if (onlyWithLookup.some(isProbed)) return true;
    if (!source || masked.some((other) => other.source === source && other.kind === kind)) return false;
    const template = locate(request.chart, source);
    return template !== undefined && mayGate(template.content.toString(), kind);
  };
  const missing = [...stored.values()].filter(({ id }) => !rendered.has(id));
  return [...missing.filter(mayAppear), ...onlyWithoutLookup];
}

export function maskUnstableFields(rendering: Rendering, masking: Masking): Manifest {
  const { isHook } = deployerOf(rendering.release);
  const masked = maskObjects(rendering, masking);
  const uncertain = hangingOnLookup(rendering, masked, masking.stored ?? new Map());
  return {
    objects: masked.filter((object) => !isHook(object)),
    hooks: rendering.release.source.options.skipsHooks ? [] : masked.filter(isHook),
    uncertain: new Set(uncertain.map(({ id }) => id)),
  };
}
