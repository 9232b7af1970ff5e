import type { Intent } from "../../config/repository.ts";
import type { Maybe } from "../../kube/json.ts";
import { EMPTY, fingerprint, groupBy, isLeaf, isMap, mapAt, newMap } from "../../kube/json.ts";
import type { KubeObject } from "../../kube/object.ts";
import { indexById } from "../../kube/object.ts";
import type { Path } from "../../kube/path.ts";
import { formatPath, valueAt } from "../../kube/path.ts";
import type { Variant } from "../model/change.ts";
import { appliesTo, selectFields } from "./intent.ts";
import { comparableChanges, roleOf } from "./variants.ts";

// Cuts an environment down to the fields that the comparison needs, so that hundreds of them fit in memory.

/** Paths, by the role of the object. An empty path is the whole object. */
export class Places {
  readonly #byRole = new Map<string, Map<string, Path>>();

  add(role: string, path: Path): void {
    const paths = this.#byRole.get(role) ?? new Map<string, Path>();
    this.#byRole.set(role, paths.set(formatPath(path), path));
  }

  addAll(other: Places): void {
    for (const [role, paths] of other.#byRole) for (const path of paths.values()) this.add(role, path);
  }

  pathsIn(role: string): Path[] {
    return [...(this.#byRole.get(role)?.values() ?? [])];
  }

  covers(role: string, path: Path): boolean {
    const own = this.#byRole.get(role);
    return own !== undefined && (own.has("") || own.has(formatPath(path)));
  }
}

/** What this environment's change, and the intents, give reason to compare. */
export function placesOf(variant: Variant, intent: readonly Intent[]): Places {
  const { release, head } = variant;
  const places = new Places();
  for (const { object, path } of comparableChanges(variant)) places.add(roleOf(object, release), path);
  for (const rule of intent.filter((it) => it.same && appliesTo(it, release))) {
    for (const { object } of selectFields(head.values(), rule.object)) places.add(roleOf(object, release), []);
  }
  return places;
}

function excerpt(node: Maybe, paths: Path[]): Maybe {
  if (node === undefined || node === null || isLeaf(node) || paths.some((path) => path.length === 0)) return node;
  const parts = [...groupBy(paths, ([step]) => fingerprint(step)).values()].flatMap((group) => {
    const [step = ""] = group[0];
    const value = excerpt(
      valueAt(node, [step]),
      group.map((path) => path.slice(1)),
    );
    if (value === undefined) return [];
    return typeof step === "string" ? { [step]: value } : newMap(step, mapAt(value));
  });
  return Array.isArray(node) ? parts : newMap(...parts.filter(isMap));
}

export function excerptOf(variant: Variant, places: Places): Variant {
  const cut = (object: KubeObject): KubeObject => {
    const { apiVersion, kind, namespace, name, id, shape, source } = object;
    const paths = places.pathsIn(roleOf(object, variant.release));
    const body = paths.length > 0 ? mapAt(excerpt(object.body, paths)) : EMPTY;
    // A name is a slice of its document's text, and would keep all of that alive.
    return { shape, body, ...structuredClone({ apiVersion, kind, namespace, name, id, source }) };
  };
  const head = indexById([...variant.head.values()].map(cut));
  const isUnread = (object: KubeObject): boolean => head.get(object.id)?.body === EMPTY;
  const base = [...variant.base.values()].map((object) => (isUnread(object) && head.get(object.id)) || cut(object));
  return { ...variant, base: indexById(base), head };
}

/** Whether an excerpt of these `own` places holds all that is `wanted` of its objects. */
export function holdsAll({ head, release }: Variant, own: Places, wanted: Places): boolean {
  return [...head.values()].every((object) => {
    const role = roleOf(object, release);
    return wanted.pathsIn(role).every((path) => own.covers(role, path));
  });
}
