// Two renders of one chart show what cannot be trusted in it: what is random, and what `lookup` would fill in.
import { Hidden } from "../kube/hidden.ts";
import {
  at,
  compare,
  groupBy,
  isLeaf,
  isMap,
  type Json,
  listAt,
  type Maybe,
  mapAt,
  mapValues,
  newMap,
} from "../kube/json.ts";
import { annotation, hookEvents, idOf, indexById, type KubeObject, type Objects } from "../kube/object.ts";
import { locate } from "../sources/chart/assemble.ts";
import { mayGate, PROBE_KEY } from "../sources/helm/templates.ts";
import type { Rendering } from "./render.ts";

export interface Settled {
  objects: KubeObject[];
  hooks: KubeObject[];
  /** Stored objects whose presence in the real render hangs on `lookup`. */
  uncertain: Set<string>;
}

function blurList(first: Json[], second: Json[], stored: Json[]): Json[] {
  const namesake = (list: Json[], item: Json): Maybe =>
    list.find((other) => at(other, "name") !== undefined && compare(at(other, "name"), at(item, "name")) === "same");
  if (first.length === second.length)
    return first.map((item, index) => blur(item, second[index], namesake(stored, item)));
  const onlyWithLookup = stored.filter((item) => namesake(second, item) && !namesake(first, item));
  return [
    ...first.map((item) => blur(item, namesake(second, item) ?? item, namesake(stored, item))),
    ...onlyWithLookup,
  ];
}

function blur(first: Json, second: Maybe, stored: Maybe): Json {
  if (compare(first, second) === "same") return first;
  if (isMap(second) && (isMap(first) || first === null)) {
    // The probe's own key shows that the whole map is copied from the cluster.
    const kept = mapValues(mapAt(stored), (value, key) =>
      key in second || PROBE_KEY in second ? (isLeaf(value) ? Hidden.unknown() : value) : undefined,
    );
    return newMap(
      kept,
      mapValues(mapAt(first), (value, key) => blur(value, second[key], at(stored, key))),
    );
  }
  if (Array.isArray(first) && Array.isArray(second)) return blurList(first, second, listAt(stored));
  return isLeaf(first) || first === null ? Hidden.unknown() : first;
}

/** The words that two generated names share, and a fixed ending in place of the rest. */
function generatedName(a: string, b: string, ending: string): string {
  const others = b.split("-");
  const words = a.split("-");
  return [
    ...words.slice(
      0,
      Math.max(
        0,
        words.findIndex((word, index) => word !== others[index]),
      ),
    ),
    ending,
  ].join("-");
}

function steadied({ objects, probe }: Rendering, stored: Objects, ending: string): KubeObject[] {
  if (!probe) return objects;
  const [first, second] = [indexById(objects), indexById(probe)];
  const familyOf = ({ source, kind }: KubeObject): string => `${source} ${kind}`;
  const unmatched = groupBy(
    probe.filter(({ id }) => !first.has(id)),
    familyOf,
  );
  return objects.map((object) => {
    const twin = second.get(object.id) ?? unmatched.get(familyOf(object))?.shift();
    if (!twin || twin.body === object.body) return object;
    const name = twin.name === object.name ? object.name : generatedName(object.name, twin.name, ending);
    const body = mapAt(blur(object.body, twin.body, stored.get(object.id)?.body));
    const named = newMap(body, { metadata: newMap(mapAt(body, "metadata"), { name }) });
    return { ...object, name, id: idOf({ ...object, name }), body: named, document: undefined };
  });
}

function isHook(object: KubeObject, deployer: string): boolean {
  return (
    hookEvents(object).length > 0 ||
    (deployer === "argocd" && annotation(object, "argocd.argoproj.io/hook") !== undefined)
  );
}

/** `isEarlier` marks a render that stands in for the deployed one, whose generated names were other ones. */
export function settle(rendering: Rendering, stored: Objects, isEarlier = false): Settled {
  const { request, probe = [], traits } = rendering;
  const { deployer } = request.release;
  const all = steadied(rendering, stored, isEarlier ? "0" : "generated");
  const rendered = indexById(all);
  const onlyWithLookup = probe.filter(({ id }) => !rendered.has(id));
  const hangsOnLookup = ({ id, kind, source }: KubeObject): boolean => {
    if (onlyWithLookup.some((other) => other.id === id || (other.kind === kind && other.name.includes(PROBE_KEY))))
      return true;
    const template =
      source && !all.some((other) => other.source === source && other.kind === kind)
        ? locate(request.chart, source)
        : undefined;
    return template !== undefined && mayGate(template.content.toString(), kind);
  };
  const probed = indexById(rendering.probe ?? all);
  const onlyWithoutLookup = traits.usesLookup
    ? rendering.objects.filter(({ id }) => stored.has(id) && !probed.has(id))
    : [];
  const missing =
    traits.usesLookup && deployer === "helm" ? [...stored.values()].filter(({ id }) => !rendered.has(id)) : [];
  return {
    objects: all.filter((object) => !isHook(object, deployer)),
    hooks: all.filter((object) => isHook(object, deployer)),
    uncertain: new Set([...missing.filter(hangsOnLookup), ...onlyWithoutLookup].map(({ id }) => id)),
  };
}
