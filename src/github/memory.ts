// There is no database: what must last is kept in the App's own comment or issue, signed so that nobody can edit it.

import { createHmac, timingSafeEqual } from "node:crypto";
import { deflateRawSync, inflateRawSync } from "node:zlib";
import * as z from "zod";
import { awaitedDeploySchema } from "../model/awaited-deploy.ts";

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
  /** A digest of what the comment says. */
  says: z.string().optional(),
  /** What the comment is to be held against, once the pull request is merged. */
  deploys: z.array(awaitedDeploySchema).optional(),
});
export type PullMemory = z.infer<typeof pullMemorySchema>;

/** What a check was computed from, besides the two commits, and what it left undone. */
export const checkRecordSchema = z.object({
  version: z.literal(1),
  /** In milliseconds, as is `finishedAt`. */
  startedAt: z.number(),
  finishedAt: z.number(),
  refs: z.array(z.object({ repository: z.string().optional(), ref: z.string(), commit: z.string() })),
  readsCluster: z.boolean(),
  /** Part of the review waited for approval. In observe mode the check passes all the same. */
  hasWaited: z.boolean().optional(),
  /** How many runs in a row met a fault that may pass. */
  faults: z.number(),
  /** What the comment should hold, and what takes its place if it is deleted. */
  memory: pullMemorySchema.optional(),
});
export type CheckRecord = z.infer<typeof checkRecordSchema>;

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

const MEMORY = /<!-- chart-drift-memory ([\w+/=]+) ([\w+/=]{44}) -->/g;

export const withoutMemory = (body: string): string => body.replace(MEMORY, "").trimEnd();

export function readMemory<Schema extends z.ZodType>(
  body: string | null | undefined,
  schema: Schema,
  key: string,
  scope: string,
): z.output<Schema> | undefined {
  // People can add text around it, or quote another one.
  const candidates = [...(body ?? "").matchAll(MEMORY)];
  const isGenuine = ([, text = "", signed = ""]: string[]): boolean =>
    timingSafeEqual(Buffer.from(signed), Buffer.from(signature(key, scope, text)));
  const payload = candidates.findLast(isGenuine)?.[1];
  if (!payload) return undefined;
  return schema.safeParse(JSON.parse(inflateRawSync(Buffer.from(payload, "base64")).toString())).data;
}
