// There is no database: what must last is kept in the App's own comment or issue, signed so that nobody can edit it.
import { createHmac, timingSafeEqual } from "node:crypto";
import { deflateRawSync, inflateRawSync } from "node:zlib";
import * as z from "zod";

const sealsSchema = z.record(z.string(), z.string());

export const pullMemorySchema = z.object({
  version: z.literal(1),
  /** The commit that the comment speaks of. A command refers to what its author could see. */
  head: z.string(),
  /** Commands up to this comment have been carried out. */
  lastComment: z.number(),
  /** The commit that a maintainer allowed to be checked against private state. */
  approved: z.string().optional(),
  /** The seal of each finding that can be acknowledged, by id. */
  shown: sealsSchema,
  rows: z.record(z.string(), z.array(z.string())),
  acknowledgements: z.array(z.object({ by: z.string(), reason: z.string(), seals: sealsSchema })),
});
export type PullMemory = z.infer<typeof pullMemorySchema>;

export const auditMemorySchema = z.object({
  version: z.literal(1),
  ranAt: z.number(),
  findings: z.record(z.string(), z.string()),
});

/** Stands for a finding's private fingerprint, from which no value can be guessed without the key. */
export function seal(key: string, text: string): string {
  return createHmac("sha256", key).update(text).digest("hex").slice(0, 12);
}

const signature = (key: string, scope: string, payload: string): string =>
  createHmac("sha256", key).update(`${scope}\n${payload}`).digest("base64");

/** `scope` ties it to one pull request or repository. */
export function writeMemory(memory: object, key: string, scope: string): string {
  const payload = deflateRawSync(JSON.stringify(memory)).toString("base64");
  return `<!-- chart-drift-memory ${payload} ${signature(key, scope, payload)} -->`;
}

export function readMemory<Schema extends z.ZodType>(
  body: string | null | undefined,
  schema: Schema,
  key: string,
  scope: string,
): z.output<Schema> | undefined {
  const [, payload = "", signed = ""] =
    /<!-- chart-drift-memory ([\w+/=]+) ([\w+/=]{44}) -->\s*$/.exec(body ?? "") ?? [];
  if (!signed || !timingSafeEqual(Buffer.from(signed), Buffer.from(signature(key, scope, payload)))) return undefined;
  return schema.safeParse(JSON.parse(inflateRawSync(Buffer.from(payload, "base64")).toString())).data;
}
