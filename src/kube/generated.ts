// Kustomize ends the name of a generated ConfigMap or Secret in a hash of its content.

import { Hidden } from "./hidden.ts";
import type { Json } from "./json.ts";
import { isMap, mapAt, mapValues } from "./json.ts";
import type { KubeObject, ObjectRef } from "./object.ts";
import { idOf } from "./object.ts";
import { holdsKeys } from "./references.ts";

/** Hexadecimal, with `0`, `1`, `3`, `a` and `e` spelled as consonants. */
const HASH = /-[245-9bcdfghkmt]{10}$/;

export const isGenerated = (ref: ObjectRef): boolean => holdsKeys(ref) && HASH.test(ref.name);
export const withoutHash = (name: string): string => name.replace(HASH, "");

/** The same for every generation of an object. */
export const generatorOf = (ref: ObjectRef): string => idOf({ ...ref, name: withoutHash(ref.name) });

/** Wherever one of the names stands, it loses its hash. */
export function withPlainNames(node: Json, names: ReadonlySet<string>): Json {
  if (Array.isArray(node)) return node.map((item) => withPlainNames(item, names));
  if (isMap(node)) return mapValues(node, (value) => withPlainNames(value, names));
  if (typeof node === "string") return names.has(node) ? withoutHash(node) : node;
  const name = node instanceof Hidden && node.test((text) => names.has(text)) && node.disclose("engine");
  return name && node instanceof Hidden ? new Hidden(withoutHash(String(name)), node.secrecy) : node;
}

/** The objects as if no hash were added to those that `others` has a generation of, so that the two compare key by key. */
export function withoutHashes(objects: KubeObject[], others = objects): KubeObject[] {
  const generators = new Set(others.filter(isGenerated).map(generatorOf));
  const taken = new Set([...objects, ...others].map(({ id }) => id));
  const renamed = objects.filter(
    (object) => isGenerated(object) && generators.has(generatorOf(object)) && !taken.has(generatorOf(object)),
  );
  const names = new Set(renamed.map(({ name }) => name));
  // Two objects that would get one name are no generations of each other.
  if (names.size === 0 || new Set(renamed.map(generatorOf)).size < renamed.length) return objects;
  return objects.map((object) => {
    const name = renamed.includes(object) ? withoutHash(object.name) : object.name;
    const body = mapAt(withPlainNames(object.body, names));
    return { ...object, name, id: idOf({ ...object, name }), body, document: undefined };
  });
}
