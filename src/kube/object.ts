import * as z from "zod";
import { conceal, type Provenance } from "./conceal.ts";
import { at, isMap, type Json, type JsonMap, mapAt, mapValues, newMap, textAt } from "./json.ts";
import { fieldFromOpenApi, openApiSchema } from "./openapi.ts";
import { type Manager, managedFieldsSchema } from "./ownership.ts";
import { builtInKind, type FieldEntry, groupOf, type Shape, shapeOf } from "./shape.ts";

export interface ObjectRef {
  apiVersion: string;
  kind: string;
  /** Empty for a built-in kind that has none. */
  namespace: string;
  name: string;
}

const statusSchema = z.object({
  phase: z.string().optional(),
  startTime: z.string().optional(),
  generation: z.number().optional(),
  observedGeneration: z.number().optional(),
  replicas: z.number().optional(),
  updatedReplicas: z.number().optional(),
  /** Of a CustomResourceDefinition. */
  storedVersions: z.array(z.string()).nullish(),
  /** Of a ResourceQuota. */
  used: z.record(z.string(), z.string()).optional(),
});

export interface KubeObject extends ObjectRef {
  /** Group, kind, namespace and name: the version is no part of an object's identity. */
  id: string;
  shape: Shape;
  /** Concealed, and without status or the server's bookkeeping. */
  body: JsonMap;
  /** The template that rendered it, as Helm names it. */
  source?: string;
  /** The same for objects that came from identical text. */
  document?: object;
  managers?: Manager[];
  status?: z.infer<typeof statusSchema>;
  /** For a CustomResourceDefinition: the schema of each `apiVersion/Kind` that it defines. */
  defines?: Record<string, FieldEntry>;
  /** The same schemas as they were written, to validate by. */
  schemas?: ReadonlyMap<string, unknown>;
}

export type Objects = ReadonlyMap<string, KubeObject>;

/** The group `extensions` served the very objects of the groups that took its place. */
function storedGroupOf({ apiVersion, kind }: ObjectRef): string {
  const group = groupOf(apiVersion);
  if (group !== "extensions") return group;
  if (kind === "PodSecurityPolicy") return "policy";
  return kind === "Ingress" || kind === "NetworkPolicy" ? "networking.k8s.io" : "apps";
}

export const idOf = (ref: ObjectRef): string => `${storedGroupOf(ref)}/${ref.kind}/${ref.namespace}/${ref.name}`;
export const titleOf = (ref: Pick<ObjectRef, "kind" | "name">): string => `${ref.kind}/${ref.name}`;
export const apiOf = (ref: ObjectRef): string => `${ref.apiVersion}/${ref.kind}`;
export const isBuiltIn = (ref: ObjectRef): boolean => builtInKind(ref.apiVersion, ref.kind) !== undefined;
export const indexById = (objects: Iterable<KubeObject>): Map<string, KubeObject> =>
  new Map(Array.from(objects, (object) => [object.id, object]));

export function annotation(object: KubeObject, name: string): string | undefined {
  return textAt(object.body, "metadata", "annotations", name);
}

/** The moments at which a hook runs; empty for an ordinary object. */
export function hookEvents(object: KubeObject): string[] {
  const events = annotation(object, "helm.sh/hook") ?? "";
  return events.split(",").flatMap((event) => event.trim() || []);
}

export class MalformedObject extends Error {}

const nameSchema = z.union([z.string(), z.number(), z.boolean()]).transform(String).nullish();
const headerSchema = z.object({
  apiVersion: z.string().min(1),
  kind: z.string().min(1),
  metadata: z.object({
    name: nameSchema,
    generateName: nameSchema,
    namespace: nameSchema,
    managedFields: managedFieldsSchema.nullish(),
  }),
});

const definitionSchema = z.object({
  group: z.string(),
  names: z.object({ kind: z.string() }),
  versions: z.array(z.object({ name: z.string(), schema: z.object({ openAPIV3Schema: z.unknown() }).optional() })),
});

function schemasIn(spec: Json | undefined): Map<string, unknown> {
  const definition = definitionSchema.safeParse(spec).data;
  if (!definition) return new Map();
  const { group, names, versions } = definition;
  return new Map(versions.map(({ name, schema }) => [`${group}/${name}/${names.kind}`, schema?.openAPIV3Schema]));
}

/** Schemas can run to megabytes, so each is converted only when an object of its kind asks for it. */
function definitionsIn(schemas: Map<string, unknown>): Record<string, FieldEntry> {
  const defines: Record<string, FieldEntry> = {};
  for (const [api, schema] of schemas) {
    let entry: FieldEntry | undefined;
    const get = (): FieldEntry => (entry ??= fieldFromOpenApi(openApiSchema.safeParse(schema).data ?? {}));
    Object.defineProperty(defines, api, { get, enumerable: true });
  }
  return defines;
}

const BOOKKEEPING = /^(managedFields|resourceVersion|generation|uid|creationTimestamp|selfLink|namespace|deletion\w+)$/;

export function toObject(raw: Json, defaultNamespace: string, provenance: Provenance): KubeObject {
  const header = headerSchema.safeParse(raw);
  if (!header.success || !isMap(raw)) {
    const field = header.error?.issues[0]?.path.slice(0, 2).join(".");
    throw new MalformedObject(field ? `an object has no valid ${field}` : "a document is not a Kubernetes object");
  }
  const { apiVersion, kind, metadata } = header.data;
  const name = metadata.name || metadata.generateName || "";
  const namespaced = builtInKind(apiVersion, kind)?.namespaced ?? true;
  const ref = { apiVersion, kind, name, namespace: namespaced ? metadata.namespace || defaultNamespace : "" };
  const shape = shapeOf(apiVersion, kind);
  const content = newMap(raw, {
    metadata: mapValues(mapAt(raw, "metadata"), (value, key) => (BOOKKEEPING.test(key) ? undefined : value)),
  });
  delete content.status;
  let body: JsonMap | undefined;
  const object: KubeObject = {
    ...ref,
    id: idOf(ref),
    shape,
    // Most stored objects are rendered again word for word, and then nobody looks inside them.
    get body(): JsonMap {
      body ??= conceal(content, shape, provenance);
      return body;
    },
  };
  if (metadata.managedFields?.length) object.managers = metadata.managedFields;
  if (isMap(raw.status) && isBuiltIn(ref)) {
    object.status = statusSchema.safeParse({ ...raw.status, generation: at(raw, "metadata", "generation") }).data;
  }
  if (kind === "CustomResourceDefinition") {
    const schemas = schemasIn(raw.spec);
    object.schemas = schemas;
    object.defines = definitionsIn(schemas);
  }
  return object;
}
