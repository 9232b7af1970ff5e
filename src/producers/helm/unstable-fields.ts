// Two renders of one chart show what cannot be trusted in it: what is random, and what `lookup` would fill in.

import { Hidden } from "../../kube/hidden.ts";
import type { Json, Maybe } from "../../kube/json.ts";
import { at, compare, isLeaf, isMap, listAt, mapAt, mapValues, newMap } from "../../kube/json.ts";
import type { KubeObject, Objects } from "../../kube/object.ts";
import { indexById } from "../../kube/object.ts";
import { deployerOf } from "../../model/deployers/registry.ts";
import type { Rendering } from "../../render/render.ts";
import { mayGate, PROBE_KEY } from "../../render/template-source.ts";
import { locate } from "../../sources/chart/assemble.ts";
import { namesakeIn, twinsOf, withNameAndBody } from "../as-deployed/twins.ts";
import type { Manifest, Masking } from "../output.ts";
import { manifestOf } from "../output.ts";
import { instabilityOf } from "./instability.ts";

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
      return isLeaf(value) ? Hidden.unknown(instabilityOf(null, PROBE_KEY)) : value;
    });
    const own = mapValues(mapAt(first), (value, key) => maskDifferences(value, second[key], at(stored, key)));
    return newMap(copied, own);
  }
  if (Array.isArray(first) && Array.isArray(second)) return maskList(first, second, listAt(stored));
  return isLeaf(first) || first === null ? Hidden.unknown(instabilityOf(first, second)) : first;
}

/** The words that two generated names share, and a fixed ending in place of the rest. */
export function generatedName(first: string, second: string, { role }: Masking): string {
  const words = first.split("-");
  const others = second.split("-");
  const firstDifferent = words.findIndex((word, index) => word !== others[index]);
  return [...words.slice(0, Math.max(0, firstDifferent)), role === "deployed" ? "0" : "generated"].join("-");
}

export function maskObjects({ objects, probe }: Pick<Rendering, "objects" | "probe">, masking: Masking): KubeObject[] {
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
  const masked = maskObjects(rendering, masking);
  const uncertain = hangingOnLookup(rendering, masked, masking.stored ?? new Map());
  return manifestOf(rendering.release, masked, uncertain);
}
