// GitHub does not charge for a request that it answers with "not modified".

import { createHash } from "node:crypto";
import { deflateRawSync, inflateRawSync } from "node:zlib";
import { LRUCache } from "lru-cache";
import { MIB } from "../config/operator.ts";

/** The most that GitHub gives. */
export const PAGE_SIZE = 100;

interface Answer {
  /** Undefined where it was what `etagFor` gives, and so can be worked out for any token. */
  etag?: string;
  headers: Record<string, string>;
  packed: Uint8Array;
}

export type Send = (headers: Headers) => Promise<Response>;

/**
 * GitHub's tags hang on the token, and a token lasts an hour. It does not document how, so this is used only for an
 * answer whose own tag bore it out.
 */
function etagFor(request: Headers, body: Buffer): string {
  const hash = createHash("sha256").update(`${request.get("accept")}:${request.get("authorization")}:`);
  return `"${hash.update(body).digest("hex")}"`;
}

/** Such a page keeps its tag when another comes after it, and the stored links would not lead there. */
function isFullLastPage(url: string, body: Buffer, link = ""): boolean {
  const size = Number(new URL(url).searchParams.get("per_page"));
  if (size !== PAGE_SIZE || link.includes('rel="next"')) return false;
  const items: unknown = JSON.parse(body.toString());
  return Array.isArray(items) && items.length === size;
}

/** Octokit's paging reads the address from the response. */
function responseFrom(url: string, body: Buffer, headers: Answer["headers"]): Response {
  return Object.defineProperty(new Response(body, { headers }), "url", { value: url });
}

/** A copy, since zlib's result is a view of 16 KiB, however short it is. */
const pack = (body: Buffer): Uint8Array => new Uint8Array(deflateRawSync(body));

/** The last answer to each GET, to ask with next time. */
export class Answers {
  readonly #known = new LRUCache<string, Answer>({
    maxSize: 64 * MIB,
    sizeCalculation: ({ packed }) => packed.length + 600,
  });

  async get(scope: string, url: string, headers: Headers, send: Send): Promise<Response> {
    const key = `${scope} ${url}`;
    const known = this.#known.get(key);
    const earlier = known && { ...known, body: inflateRawSync(known.packed) };
    if (earlier) headers.set("if-none-match", earlier.etag ?? etagFor(headers, earlier.body));
    const response = await send(headers);
    if (earlier && response.status === 304) return responseFrom(url, earlier.body, earlier.headers);

    const etag = response.headers.get("etag");
    if (!etag || response.status !== 200) return response;
    const body = Buffer.from(await response.arrayBuffer());
    const kept = Object.fromEntries(
      [...response.headers].filter(([name]) => name === "content-type" || name === "link"),
    );
    const isForeseen = etag.endsWith(etagFor(headers, body));
    if (isFullLastPage(url, body, kept.link)) this.#known.delete(key);
    else this.#known.set(key, { etag: isForeseen ? undefined : etag, headers: kept, packed: pack(body) });
    return responseFrom(url, body, kept);
  }
}
