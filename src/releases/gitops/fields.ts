// Definitions as users type them: a number where text is meant, or a key with nothing after it.

import * as z from "zod";
import type { JsonMap, Maybe } from "../../kube/json.ts";
import { isMap, mapAt } from "../../kube/json.ts";
import type { Gap } from "../../model/gap.ts";
import { code } from "../../text/phrases.ts";

export const looseText = z.union([z.string(), z.number(), z.boolean()]).transform(String);

export function optionally<Schema extends z.ZodType>(schema: Schema): z.ZodType<z.output<Schema> | undefined> {
  return schema.nullish().transform((value) => value ?? undefined);
}

export function listOf<Schema extends z.ZodType>(schema: Schema): z.ZodType<z.output<Schema>[]> {
  return z
    .array(schema)
    .nullish()
    .transform((items) => items ?? []);
}

export const anyMap = z.custom<JsonMap>(isMap);

/** Names the field and never its value. */
export function whyInvalid({ issues }: z.ZodError): string {
  return `its ${code(issues[0]?.path.join(".") ?? "")} is missing or of the wrong type`;
}

/** A gap for each field that the tool's reader here has never heard of. `known` is a list of names, by space. */
export function unknownFields(node: Maybe, known: string, file: string): Gap[] {
  const names = known.split(/\s+/);
  const unknown = Object.keys(mapAt(node)).filter((key) => !names.includes(key));
  return unknown.map((key) => ({ reason: `its field ${code(key)} is not known`, inputs: [file] }));
}
