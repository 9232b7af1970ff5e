import * as z from "zod";
import { Hidden } from "./hidden.ts";
import { isMap, type Json, type JsonMap } from "./json.ts";
import type { Path, Step } from "./path.ts";

/** A set of field paths, as a tree. Children are named as in managedFields: `f:field`, `k:{key}` or `v:value`. */
export interface FieldSet {
  member: boolean;
  children: Map<string, FieldSet>;
}

export interface Manager {
  name: string;
  operation: string;
  subresource?: string;
  time?: string;
  fields: FieldSet;
  /** It is the release's deployer, although it is not Helm. */
  isDeployer?: boolean;
}

export const newSet = (member = false): FieldSet => ({ member, children: new Map() });

const plain = (value: Json): Json => (value instanceof Hidden ? (value.disclose("engine") ?? value.digest()) : value);

export function keyElement(key: JsonMap): string {
  const names = Object.keys(key).sort();
  return `k:{${names.map((name) => `${JSON.stringify(name)}:${JSON.stringify(plain(key[name] ?? null))}`).join()}}`;
}

export const valueElement = (value: Json): string => `v:${JSON.stringify(plain(value))}`;

const elementOf = (step: Step): string => (typeof step === "string" ? `f:${step}` : keyElement(step));

/** Go escapes `<`, `>` and `&` in JSON and JavaScript does not, so keys are written anew. */
function respell(element: string): string {
  if (!/^[kv]:/.test(element)) return element;
  const value: Json = JSON.parse(element.slice(2));
  return element.startsWith("k:") && isMap(value) ? keyElement(value) : valueElement(value);
}

function readSet(fields: JsonMap): FieldSet {
  const entries = Object.entries(fields);
  const set = newSet(entries.length === 0 || "." in fields);
  for (const [element, child] of entries) {
    if (element !== "." && isMap(child)) set.children.set(respell(element), readSet(child));
  }
  return set;
}

export function writeSet(set: FieldSet): JsonMap {
  const children = [...set.children].map(([element, child]) => [element, writeSet(child)]);
  return Object.fromEntries(set.member && children.length > 0 ? [[".", {}], ...children] : children);
}

export const managedFieldsSchema = z.array(
  z
    .object({
      manager: z.string().default("unknown"),
      operation: z.string().default("Update"),
      subresource: z.string().optional(),
      time: z.string().nullish(),
      fieldsV1: z.custom<JsonMap>(isMap).default({}),
    })
    .transform((entry, context): Manager => {
      const { manager, operation, subresource, time, fieldsV1 } = entry;
      try {
        return { name: manager, operation, subresource, time: time ?? undefined, fields: readSet(fieldsV1) };
      } catch {
        context.addIssue("a list key is not JSON");
        return z.NEVER;
      }
    }),
);

export function union(a: FieldSet | undefined, b: FieldSet): FieldSet {
  if (!a) return b;
  const children = new Map(a.children);
  for (const [element, child] of b.children) children.set(element, union(children.get(element), child));
  return { member: a.member || b.member, children };
}

/** Who holds the field, something below it, or an atomic value around it. The latest writer comes first. */
export function ownersOf(managers: readonly Manager[] | undefined, path: Path): Manager[] {
  const holds = ({ fields }: Manager): boolean => {
    let node: FieldSet | undefined = fields;
    for (const step of path) {
      const whole = node !== fields && node.children.size === 0;
      if (whole) return typeof step !== "string";
      node = node.children.get(elementOf(step));
      if (!node) return false;
    }
    return true;
  };
  return (managers ?? []).filter(holds).sort((a, b) => (b.time ?? "").localeCompare(a.time ?? ""));
}

/** Helm writes under the name of its own program; Flux and Argo CD write for it. */
export function isHelm(manager: Pick<Manager, "name" | "isDeployer">): boolean {
  return manager.isDeployer ?? /^helm(\d|-controller|-v?\d.*|\.exe)?$/i.test(manager.name);
}

export function otherWriter(managers: readonly Manager[] | undefined, path: Path): Manager | undefined {
  return ownersOf(managers, path).find((manager) => !isHelm(manager));
}
