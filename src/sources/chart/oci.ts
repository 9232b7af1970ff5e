import * as z from "zod";
import { code } from "../../text/phrases.ts";
import { ChartError, InputError } from "../errors.ts";
import { basicAuthorization, bodyOf, request } from "./http.ts";

const SMALL = { name: "registry answers", mib: 8 };
const tokenSchema = z.object({ token: z.string().optional(), access_token: z.string().optional() });
const tagsSchema = z.object({ tags: z.array(z.string()).nullable() });
const manifestSchema = z.object({
  layers: z.array(z.object({ mediaType: z.string(), digest: z.string().regex(/^sha256:[\da-f]{64}$/) })),
});
const MOST_TAG_PAGES = 50;

/** Pulls one chart from an OCI registry. */
export class OciChart {
  readonly #base: string;
  readonly #login: Record<string, string>;
  #authorization: Record<string, string> = {};

  constructor(reference: string, plainHttp: boolean, login: Parameters<typeof basicAuthorization>[0]) {
    const [host = "", ...path] = reference.replace("oci://", "").split("/");
    this.#base = `${plainHttp ? "http" : "https"}://${host === "docker.io" ? "registry-1.docker.io" : host}/v2/${path.join("/")}/`;
    this.#login = basicAuthorization(login);
  }

  async #json<Schema extends z.ZodType>(response: Response, schema: Schema): Promise<z.output<Schema>> {
    const body = await bodyOf(response, SMALL);
    try {
      return schema.parse(JSON.parse(body.toString()));
    } catch {
      throw new InputError(`${code(this.#base)} does not answer like an OCI registry`);
    }
  }

  async #get(path: string): Promise<Response> {
    const url = new URL(path, this.#base);
    if (url.origin !== new URL(this.#base).origin) throw new InputError(`${code(this.#base)} points at another host`);
    const send = (): Promise<Response> =>
      request(url.href, { accept: "application/vnd.oci.image.manifest.v1+json", ...this.#authorization });
    const response = await send();
    if (response.status !== 401) return response;
    await response.body?.cancel();
    const challenge = response.headers.get("www-authenticate") ?? "";
    const { realm, ...query } = Object.fromEntries(
      [...challenge.matchAll(/(realm|service|scope)="([^"]*)"/g)].map(([, name, value]) => [name, value]),
    );
    this.#authorization = this.#login;
    if (/^Bearer /i.test(challenge)) {
      const granted = await this.#json(
        await request(`${realm}?${new URLSearchParams(query)}`, this.#login),
        tokenSchema,
      );
      this.#authorization = { authorization: `Bearer ${granted.token ?? granted.access_token}` };
    }
    return send();
  }

  /** A tag cannot hold `+`, so Helm writes `_` for it. */
  async versions(): Promise<string[]> {
    const tags: string[] = [];
    let next: string | undefined = "tags/list";
    for (let page = 0; next && page < MOST_TAG_PAGES; page++) {
      const response = await this.#get(next);
      next = /<([^>]+)>; *rel="?next/.exec(response.headers.get("link") ?? "")?.[1];
      tags.push(...((await this.#json(response, tagsSchema)).tags ?? []));
    }
    return tags.map((tag) => tag.replace("_", "+"));
  }

  async pull(version: string, mib: number): Promise<{ archive: Buffer; sha256: string }> {
    const { layers } = await this.#json(
      await this.#get(`manifests/${encodeURIComponent(version.replace("+", "_")).replace("%3A", ":")}`),
      manifestSchema,
    );
    const layer = layers.find(({ mediaType }) => /helm\.chart\.content|^application\/tar\+gzip$/.test(mediaType));
    if (!layer) throw new ChartError(`${code(this.#base)} holds no chart at ${code(version)}`);
    return {
      archive: await bodyOf(await this.#get(`blobs/${layer.digest}`), { name: "chartMiB", mib }),
      sha256: layer.digest.slice("sha256:".length),
    };
  }
}
