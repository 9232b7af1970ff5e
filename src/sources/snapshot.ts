// Stored and live state as one file that is safe to commit: a hidden value becomes a number, equal for equal values.

import * as z from "zod";
import { Hidden } from "../kube/hidden.ts";
import { isMap, type Json, type JsonMap, mapAt, mapValues, newMap } from "../kube/json.ts";
import { isBuiltIn, type KubeObject, MalformedObject, toObject } from "../kube/object.ts";
import { type FieldSet, writeSet } from "../kube/ownership.ts";
import { sketchSchema } from "../model/sketch.ts";
import { code } from "../text/phrases.ts";
import { InputError } from "./errors.ts";
import { type ClusterFacts, type Live, requireObjects, type StoredRelease, type UserValue } from "./state.ts";

const KIND = "ChartDriftSnapshot";
const VERSION = 1;

const pathsSchema = z.array(z.array(z.string()));
const objectsSchema = z.array(z.object({ source: z.string().optional(), object: z.custom<JsonMap>(isMap) }));
const snapshotSchema = z.object({
  kind: z.literal(KIND),
  version: z.literal(VERSION),
  takenAt: z.iso.datetime(),
  release: z.object({
    name: z.string(),
    namespace: z.string(),
    revision: z.number().optional(),
    latest: z
      .object({ revision: z.number(), status: z.string(), applyMethod: z.enum(["csa", "ssa"]).optional() })
      .optional(),
    userValuePaths: pathsSchema.optional(),
    /** One for each of the paths. */
    userValueSketches: z.array(sketchSchema).optional(),
    recurringPaths: pathsSchema.optional(),
    renewedPaths: pathsSchema.optional(),
    defaultPaths: pathsSchema.optional(),
    deployedAt: z.string().optional(),
    previousAt: z.string().optional(),
    isRollback: z.boolean().optional(),
  }),
  cluster: z.object({ kubeVersion: z.string(), apis: z.array(z.string()) }),
  stored: objectsSchema,
  hooks: objectsSchema,
  live: objectsSchema,
  absent: z.array(z.string()),
  listed: z.array(z.string()).optional(),
});

export interface Snapshot {
  takenAt: string;
  name: string;
  namespace: string;
  stored: StoredRelease;
  live: Live;
  cluster: ClusterFacts;
}

/** A custom resource's list keys are values, so who holds its list items is left out. */
function withoutListKeys({ member, children }: FieldSet): FieldSet | undefined {
  const kept = [...children].flatMap(([element, child]) => {
    const fields = element.startsWith("f:") ? withoutListKeys(child) : undefined;
    return fields ? [[element, fields] as const] : [];
  });
  return kept.length > 0 || children.size === 0 ? { member, children: new Map(kept) } : undefined;
}

type ValueFields = Pick<
  z.infer<typeof snapshotSchema>["release"],
  "userValuePaths" | "userValueSketches" | "recurringPaths" | "renewedPaths" | "defaultPaths"
>;

/** No fingerprint is written, since a guess could be tested against it. */
function writeValues(userValues: UserValue[] | undefined, defaults: UserValue[] | undefined): ValueFields {
  return {
    userValuePaths: userValues?.map(({ path }) => path),
    userValueSketches: userValues?.map(({ sketch }) => (sketch === undefined ? "text" : sketch)),
    recurringPaths: userValues?.filter(({ recurs }) => recurs).map(({ path }) => path),
    renewedPaths: userValues?.filter(({ isRenewed }) => isRenewed).map(({ path }) => path),
    defaultPaths: defaults?.map(({ path }) => path),
  };
}

function readValues(fields: ValueFields): Pick<StoredRelease, "userValues" | "defaults"> {
  const recurring = new Set(fields.recurringPaths?.map((path) => JSON.stringify(path)));
  const renewed = new Set(fields.renewedPaths?.map((path) => JSON.stringify(path)));
  const userValues = fields.userValuePaths?.map((path, index) => ({
    path,
    sketch: fields.userValueSketches?.[index],
    recurs: recurring.has(JSON.stringify(path)),
    isRenewed: renewed.has(JSON.stringify(path)),
  }));
  return { userValues, defaults: fields.defaultPaths?.map((path) => ({ path })) };
}

export function writeSnapshot({ takenAt, name, namespace, stored, live, cluster }: Snapshot): string {
  const tokens = new Map<string, number>();
  const tokenise = (node: Json): Json => {
    if (Array.isArray(node)) return node.map(tokenise);
    if (!(node instanceof Hidden)) return isMap(node) ? mapValues(node, tokenise) : node;
    // Secret data gets no number: even that two of them agree is not told.
    if (node.secrecy === "stored-secret") return { $hidden: "secret" };
    const token = tokens.get(node.digest()) ?? tokens.size + 1;
    tokens.set(node.digest(), token);
    return { $hidden: token };
  };
  const entry = (object: KubeObject): object => {
    const managedFields = object.managers?.flatMap(({ name: manager, fields, ...rest }) => {
      const safe = isBuiltIn(object) ? fields : withoutListKeys(fields);
      return safe ? { manager, ...rest, fieldsV1: writeSet(safe) } : [];
    });
    const body = mapAt(tokenise(object.body));
    const metadata = {
      ...mapAt(body, "metadata"),
      namespace: object.namespace || undefined,
      generation: object.status?.generation,
      managedFields,
    };
    return { source: object.source, object: { ...body, metadata, status: object.status } };
  };
  const { objects, hooks, userValues, defaults, ...record } = stored;
  const sorted = live.objects.toSorted((a, b) => a.id.localeCompare(b.id));
  const head = {
    kind: KIND,
    version: VERSION,
    takenAt,
    release: { name, namespace, ...record, ...writeValues(userValues, defaults) },
    cluster,
    absent: [...live.absent].sort(),
    listed: live.listed?.size ? [...live.listed].sort() : undefined,
  };
  // One object a line keeps the file small, and its history readable.
  const lists = Object.entries({ stored: objects, hooks, live: sorted }).map(
    ([key, list]) => `"${key}":[\n${list.map((object) => JSON.stringify(entry(object))).join(",\n")}\n]`,
  );
  return `${JSON.stringify(head).slice(0, -1)},\n${lists.join(",\n")}}\n`;
}

export const isSnapshot = (text: string): boolean =>
  text.trimStart().startsWith("{") && new RegExp(`"kind":\\s*"${KIND}"`).test(text);

function revive(_key: string, value: unknown): unknown {
  const token = isMap(value) && Object.keys(value).length === 1 ? value.$hidden : undefined;
  if (token === "secret") return new Hidden(undefined, "stored-secret", { filled: true });
  if (typeof token === "number") return new Hidden(undefined, "private", { filled: true, token });
  return isMap(value) ? newMap(value) : value;
}

export function readSnapshot(text: string, file: string): Snapshot {
  const damaged = (why: string): InputError => new InputError(`the snapshot ${code(file)} ${why}`);
  let data: unknown;
  try {
    data = JSON.parse(text, revive);
  } catch {
    throw damaged("is not valid JSON");
  }
  const version = isMap(data) ? data.version : undefined;
  if (typeof version === "number" && version > VERSION)
    throw damaged(`has version ${version}, which needs a newer Chart Drift`);
  const { data: snapshot, error } = snapshotSchema.safeParse(data);
  if (error) throw damaged(`has no valid ${code(error.issues[0]?.path.slice(0, 2).join(".") ?? "")}`);
  const { name, namespace, revision, latest, deployedAt, previousAt, isRollback } = snapshot.release;
  const objects = (entries: z.infer<typeof objectsSchema>): KubeObject[] =>
    entries.map(({ source, object }) => {
      try {
        return { ...toObject(object, namespace, "deployed"), source };
      } catch (fault) {
        throw fault instanceof MalformedObject ? damaged(`is damaged: ${fault.message}`) : fault;
      }
    });
  const stored = {
    ...readValues(snapshot.release),
    revision,
    latest,
    previousAt,
    isRollback,
    deployedAt: deployedAt ?? snapshot.takenAt,
    objects: requireObjects(objects(snapshot.stored), `the snapshot ${code(file)}`),
    hooks: objects(snapshot.hooks),
  };
  const live = { objects: objects(snapshot.live), absent: new Set(snapshot.absent), listed: new Set(snapshot.listed) };
  return { takenAt: snapshot.takenAt, name, namespace, stored, live, cluster: snapshot.cluster };
}
