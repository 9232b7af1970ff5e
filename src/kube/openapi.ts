import * as z from "zod";
import type { FieldDetail, FieldEntry } from "./shape.ts";

/** The part of an OpenAPI schema that decides how a field is typed and merged. */
export const openApiSchema = z.object({
  $ref: z.string().optional(),
  type: z.string().optional(),
  default: z.unknown().optional(),
  enum: z.array(z.unknown()).optional(),
  get allOf() {
    return z.array(openApiSchema).optional();
  },
  get items() {
    return openApiSchema.optional();
  },
  get properties() {
    return z.record(z.string(), openApiSchema).optional();
  },
  get additionalProperties() {
    return z.union([z.boolean(), openApiSchema]).optional();
  },
  "x-kubernetes-list-type": z.string().optional(),
  "x-kubernetes-list-map-keys": z.array(z.string()).optional(),
  "x-kubernetes-map-type": z.string().optional(),
  "x-kubernetes-patch-strategy": z.string().optional(),
  "x-kubernetes-patch-merge-key": z.string().optional(),
  "x-kubernetes-preserve-unknown-fields": z.boolean().optional(),
  "x-kubernetes-int-or-string": z.boolean().optional(),
});
type OpenApiSchema = z.infer<typeof openApiSchema>;
type Resolve = (pointer: string) => FieldEntry;

const SCALARS = new Set(["string", "integer", "number", "boolean"]);

function structure(schema: OpenApiSchema, resolve: Resolve): FieldDetail {
  const pointer = schema.$ref ?? schema.allOf?.find((part) => part.$ref)?.$ref;
  if (pointer) return { type: String(resolve(pointer)) };
  if (schema.items) return { list: fieldFromOpenApi(schema.items, resolve) };
  if (schema.properties) {
    const fields = Object.entries(schema.properties).map(([name, field]) => [name, fieldFromOpenApi(field, resolve)]);
    return { fields: Object.fromEntries(fields), open: schema["x-kubernetes-preserve-unknown-fields"] };
  }
  if (typeof schema.additionalProperties === "object") {
    return { map: fieldFromOpenApi(schema.additionalProperties, resolve) };
  }
  if (schema.type === "object" && schema["x-kubernetes-preserve-unknown-fields"]) return { fields: {}, open: true };
  if (schema["x-kubernetes-int-or-string"]) return { type: "intOrString" };
  return { type: schema.type && SCALARS.has(schema.type) ? schema.type : "any" };
}

export function fieldFromOpenApi(schema: OpenApiSchema, resolve: Resolve = () => "any"): FieldEntry {
  // For built-in kinds a zero default only mirrors Go's zero value.
  const fallback = z.union([z.string().min(1), z.number(), z.literal(true)]).safeParse(schema.default).data;
  const detail: FieldDetail = {
    ...structure(schema, resolve),
    keys: schema["x-kubernetes-list-map-keys"],
    set: schema["x-kubernetes-list-type"] === "set" || undefined,
    atomic: schema["x-kubernetes-map-type"] === "atomic" || undefined,
    patch: schema["x-kubernetes-patch-strategy"],
    mergeKey: schema["x-kubernetes-patch-merge-key"],
    default: fallback || undefined,
    oneOf: z.array(z.string()).min(1).safeParse(schema.enum).data,
  };
  const stated = Object.entries(detail).filter(([, value]) => value !== undefined);
  return stated.length === 1 && detail.type ? detail.type : Object.fromEntries(stated);
}
