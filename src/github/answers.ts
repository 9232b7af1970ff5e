// GitHub does not charge for a request that it answers with "not modified".

import { deflateRawSync, inflateRawSync } from "node:zlib";
import { LRUCache } from "lru-cache";
import { MIB } from "../config/operator.ts";

interface Answer {
  etag: string;
  headers: Record<string, string>;
  packed: Buffer;
}

export type Send = (headers: Headers) => Promise<Response>;

/** The last answer to each GET, to ask with next time. */
export class Answers {
  readonly #known = new LRUCache<string, Answer>({
    maxSize: 64 * MIB,
    sizeCalculation: ({ packed }) => packed.length + 600,
  });

  async get(key: string, headers: Headers, send: Send): Promise<Response> {
    const known = this.#known.get(key);
    if (known) headers.set("if-none-match", known.etag);
    const response = await send(headers);
    if (known && response.status === 304) return new Response(inflateRawSync(known.packed), { headers: known.headers });

    const etag = response.headers.get("etag");
    if (!etag || response.status !== 200) return response;
    const body = Buffer.from(await response.arrayBuffer());
    const kept = Object.fromEntries(
      [...response.headers].filter(([name]) => name === "content-type" || name === "link"),
    );
    this.#known.set(key, { etag, headers: kept, packed: deflateRawSync(body) });
    return new Response(body, { headers: kept });
  }
}
