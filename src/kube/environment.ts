import { Hidden, type Sameness } from "./hidden.ts";
import { at, compare, groupBy, type Json, type JsonMap, type Maybe, mapAt, mapsAt, newMap, textAt } from "./json.ts";
import { oncePer } from "./memo.ts";
import type { KubeObject, ObjectRef } from "./object.ts";
import { idOf } from "./object.ts";
import { type Container, coreRef } from "./workload.ts";

/** An object is present, confirmed absent, or could not be read. */
export type Lookup = (ref: ObjectRef) => KubeObject | "absent" | "unknown";

/** One place that gives a variable a value. */
export interface Layer {
  name: string;
  /** True for an entry of `env`, false for a key that arrives through `envFrom`. */
  inline: boolean;
  value: Json;
  /** The ConfigMap or Secret key behind the value, if there is one. */
  source?: ObjectRef & { key: string };
  /** An optional key of a source that could not be read: it may not apply at all. */
  doubtful?: boolean;
}

export interface Environment {
  /** Each variable's layers, in the kubelet's order: the last one wins. */
  variables: Map<string, [Layer, ...Layer[]]>;
  /** `envFrom` sources whose keys are not known. */
  unreadSources: ObjectRef[];
}

// `binaryData` gives no variables.
const variablesIn = oncePer(({ body }: KubeObject): JsonMap => newMap(mapAt(body, "data"), mapAt(body, "stringData")));

function sourceOf(holder: Maybe, suffix: string, namespace: string): { ref: ObjectRef; selector: Maybe } | undefined {
  const kind = at(holder, `secret${suffix}`) ? "Secret" : "ConfigMap";
  const selector = at(holder, `secret${suffix}`) ?? at(holder, `configMap${suffix}`);
  return selector ? { ref: coreRef(kind, String(at(selector, "name") ?? ""), namespace), selector } : undefined;
}

export function envFromRef(entry: JsonMap, namespace: string): ObjectRef | undefined {
  return sourceOf(entry, "Ref", namespace)?.ref;
}

function inlineLayer(entry: JsonMap, namespace: string, lookup: Lookup): Layer | undefined {
  const name = textAt(entry, "name");
  if (name === undefined) return undefined;
  const from = sourceOf(entry.valueFrom, "KeyRef", namespace);
  if (!from) {
    // The kubelet fills in field references and `$(NAME)` as the pod starts.
    const isComputed = entry.value instanceof Hidden && entry.value.test((text) => /\$\(\w+\)/.test(text));
    const computed = entry.valueFrom ?? (isComputed ? entry.value : undefined);
    return { name, inline: true, value: computed ? { computed } : (entry.value ?? "") };
  }
  const key = textAt(from.selector, "key") ?? "";
  const object = lookup(from.ref);
  const value = typeof object === "string" ? undefined : variablesIn(object)[key];
  const optional = at(from.selector, "optional") === true;
  if (value === undefined && optional && object !== "unknown") return undefined;
  const doubtful = optional && object === "unknown";
  return { name, inline: true, value: value ?? Hidden.unknown(), source: { ...from.ref, key }, doubtful };
}

export function environmentOf(container: Container, namespace: string, lookup: Lookup): Environment {
  const layers: Layer[] = [];
  const unreadSources: ObjectRef[] = [];
  for (const entry of mapsAt(container.spec, "envFrom")) {
    const ref = envFromRef(entry, namespace);
    const object = ref ? lookup(ref) : "absent";
    if (ref && object === "unknown") unreadSources.push(ref);
    if (!ref || typeof object === "string") continue;
    for (const [key, value] of Object.entries(variablesIn(object))) {
      layers.push({
        name: `${textAt(entry, "prefix") ?? ""}${key}`,
        inline: false,
        value: value ?? "",
        source: { ...ref, key },
      });
    }
  }
  for (const entry of mapsAt(container.spec, "env")) {
    const layer = inlineLayer(entry, namespace, lookup);
    if (layer) layers.push(layer);
  }
  return { variables: groupBy(layers, (layer) => layer.name), unreadSources };
}

export function winnerOf(environment: Environment | undefined, name: string): Layer | undefined {
  return environment?.variables.get(name)?.at(-1);
}

export function sameSource({ source: a }: Layer, { source: b }: Layer): boolean {
  return a !== undefined && b !== undefined && (a === b || (a.key === b.key && idOf(a) === idOf(b)));
}

/** A Secret in the cluster gets no verdict: one would let a pull request guess at its values. */
export function agreement(a: Layer, b: Layer): Sameness {
  const values = [a.value, b.value];
  if (values.some((value) => value instanceof Hidden && value.secrecy === "stored-secret")) return "unknown";
  const verdict = compare(a.value, b.value);
  return verdict === "different" && values.some((value) => at(value, "computed")) ? "unknown" : verdict;
}
