import { open } from "node:fs/promises";
import * as z from "zod";
import type { ObjectRef } from "../kube/object.ts";
import { code } from "../text/phrases.ts";
import { InputError } from "./errors.ts";
import { unreadableFile } from "./text.ts";

export interface Write {
  object: ObjectRef;
  manager: string;
  /** As managedFields give it, in whole seconds. */
  time: string;
}

const eventSchema = z.object({
  stage: z.string(),
  verb: z.string(),
  requestURI: z.string(),
  userAgent: z.string().default(""),
  user: z.object({ username: z.string() }),
  impersonatedUser: z.object({ username: z.string() }).optional(),
  objectRef: z
    .object({ resource: z.string(), namespace: z.string().default(""), name: z.string().default("") })
    .optional(),
  responseStatus: z.object({ code: z.number() }).optional(),
  requestReceivedTimestamp: z.string(),
  stageTimestamp: z.string(),
});
type AuditEvent = z.infer<typeof eventSchema>;

function parseEvent(line: string): AuditEvent | undefined {
  try {
    return eventSchema.parse(JSON.parse(line.trim()));
  } catch {
    return undefined;
  }
}

function made(event: AuditEvent, { object, manager, time }: Write): boolean {
  const { objectRef, requestURI, userAgent } = event;
  const query = new URLSearchParams(requestURI.split("?")[1]);
  const stamp = Date.parse(time);
  return (
    objectRef?.name === object.name &&
    [object.namespace, ""].includes(objectRef.namespace) &&
    objectRef.resource.startsWith(object.kind.toLowerCase().replace(/y$/, "")) &&
    !query.has("dryRun") &&
    (query.get("fieldManager") ?? userAgent.split("/")[0]) === manager &&
    Date.parse(event.requestReceivedTimestamp) < stamp + 1000 &&
    Date.parse(event.stageTimestamp) >= stamp
  );
}

/** Streams an API server's audit log, and names the users behind each write that it holds. */
export async function usersBehind(
  path: string,
  writes: Write[],
): Promise<{ users: Map<Write, Set<string>>; skippedLines: number }> {
  const users = new Map<Write, Set<string>>();
  let [events, skippedLines] = [0, 0];
  try {
    const file = await open(path);
    for await (const line of file.readLines()) {
      const event = parseEvent(line);
      if (event) events++;
      else if (line.trim()) skippedLines++;
      if (
        event?.stage !== "ResponseComplete" ||
        !/^(create|update|patch)$/.test(event.verb) ||
        (event.responseStatus?.code ?? 500) >= 300
      )
        continue;
      const name = event.impersonatedUser
        ? `${event.user.username} as ${event.impersonatedUser.username}`
        : event.user.username;
      for (const write of writes.filter((candidate) => made(event, candidate)))
        users.set(write, (users.get(write) ?? new Set<string>()).add(name));
    }
  } catch (error) {
    throw unreadableFile(path, error);
  }
  if (events === 0) throw new InputError(`${code(path)} holds no audit events; it should have one JSON event a line`);
  return { users, skippedLines };
}
