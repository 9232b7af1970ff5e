import { text } from "node:stream/consumers";
import * as z from "zod";
import { groupBy } from "../kube/json.ts";
import type { GitHubApp } from "./app.ts";

const MOST_PAGES = 10;
const MOST_ATTEMPTS = 3;
const deliveriesSchema = z.array(z.object({ id: z.string(), guid: z.string(), status_code: z.number() }));

/** Has GitHub send again what never reached us. */
export async function redeliverFailed(app: GitHubApp): Promise<void> {
  const deliveries: z.infer<typeof deliveriesSchema> = [];
  let cursor: string | undefined;
  for (let page = 0; page < MOST_PAGES && (page === 0 || cursor); page++) {
    const query = { per_page: 100, cursor, request: { parseSuccessResponseBody: false } };
    const { data, headers } = await app.call((octokit) => octokit.request("GET /app/hook/deliveries", query));
    // The ids are too large for a JavaScript number.
    const body = (await text(z.instanceof(ReadableStream).parse(data))).replace(/("id":\s*)(\d+)/g, '$1"$2"');
    deliveries.push(...deliveriesSchema.parse(JSON.parse(body)));
    const next = /<([^>]+)>; *rel="next"/.exec(headers.link ?? "")?.[1];
    cursor = (next && new URL(next).searchParams.get("cursor")) || undefined;
  }
  for (const tries of groupBy(deliveries, ({ guid }) => guid).values()) {
    const neverArrived = tries.every(({ status_code }) => status_code === 0 || status_code >= 500);
    if (neverArrived && tries.length < MOST_ATTEMPTS)
      await app.call((octokit) => octokit.request(`POST /app/hook/deliveries/${tries[0].id}/attempts`));
  }
}
