import { createServer, type IncomingMessage, type Server } from "node:http";
import type { Logger } from "pino";
import * as z from "zod";
import { MIB } from "../config/operator.ts";
import type { GitHubApp } from "../github/app.ts";
import type { Metrics } from "./metrics.ts";

export const WEBHOOK_PATH = "/api/github/webhooks";

export interface Routes {
  app: GitHubApp;
  metrics: Metrics;
  log: Logger;
  webhookMiB: number;
  isReady(): boolean;
}

type Answer = [status: number, text: string];

const headersSchema = z.object({
  "x-github-event": z.string(),
  "x-github-delivery": z.string().max(100),
  "x-hub-signature-256": z.string(),
});

async function readBody(request: IncomingMessage, maxBytes: number): Promise<string | undefined> {
  if (Number(request.headers["content-length"]) > maxBytes) return undefined;
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of request.iterator({ destroyOnReturn: false })) {
    size += chunk.length;
    if (size > maxBytes) return undefined;
    chunks.push(chunk);
  }
  return Buffer.concat(chunks).toString();
}

async function receive(request: IncomingMessage, { app, log, webhookMiB, isReady }: Routes): Promise<Answer> {
  const { data: headers } = headersSchema.safeParse(request.headers);
  if (!headers) return [400, "GitHub's headers are missing"];
  const payload = await readBody(request, webhookMiB * MIB);
  if (payload === undefined) return [413, `the body is larger than the limit of ${webhookMiB} MiB (webhookMiB)`];
  const { "x-github-event": name, "x-github-delivery": id, "x-hub-signature-256": signature } = headers;
  const { webhooks } = app.probot;
  if (!(await webhooks.verify(payload, signature).catch(() => false))) return [401, "the signature does not match"];
  if (!isReady()) return [503, "not ready"];
  try {
    await webhooks.verifyAndReceive({ id, name, payload, signature });
    log.debug({ delivery: id, event: name }, "received");
    return [202, "accepted"];
  } catch {
    log.error({ delivery: id, event: name }, "the event could not be queued");
    return [500, "the event could not be queued"];
  }
}

async function answer(request: IncomingMessage, routes: Routes): Promise<Answer> {
  switch (`${request.method} ${request.url?.split("?")[0]}`) {
    case `POST ${WEBHOOK_PATH}`:
      return receive(request, routes);
    case "GET /healthz":
      return [200, "ok"];
    case "GET /readyz":
      return routes.isReady() ? [200, "ok"] : [503, "not ready"];
    case "GET /metrics":
      return [200, await routes.metrics.registry.metrics()];
    default:
      return [404, "not found"];
  }
}

export function httpServer(routes: Routes): Server {
  return createServer({ requestTimeout: 30_000 }, async (request, response) => {
    const [status, text] = await answer(request, routes).catch((): Answer => [500, "internal error"]);
    response
      .writeHead(status, {
        "content-type": "text/plain; charset=utf-8",
        ...(status === 413 && { connection: "close" }),
      })
      .end(`${text}\n`);
  });
}
