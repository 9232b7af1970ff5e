import { createHash } from "node:crypto";
import * as z from "zod";
import { append } from "../../kube/json.ts";
import type { RemoteChart } from "../../model/object-sources.ts";
import { code } from "../../text/phrases.ts";
import { ChartError, InputError, TransientError } from "../errors.ts";
import type { Login } from "./http.ts";
import { basicAuthorization, bodyOf, request } from "./http.ts";
import { REFRESH_TOKEN } from "./registry-login.ts";
import { isFullVersion } from "./version.ts";

const SMALL = { name: "registry answers", mib: 8 };
const tokenSchema = z.object({ token: z.string().optional(), access_token: z.string().optional() });
const tagsSchema = z.object({ tags: z.array(z.string()).nullable() });
const manifestSchema = z.object({
  layers: z.array(z.object({ mediaType: z.string(), digest: z.string().regex(/^sha256:[\da-f]{64}$/) })),
});
const MOST_TAG_PAGES = 50;
const DIGEST = /(?:^|@)(sha(?:256|512):[\da-f]+)$/;

export const isDigest = (version: string): boolean => DIGEST.test(version);

/** A tag cannot hold `+`, so Helm writes `_` for it. */
function versionOfTag(tag: string): string {
  const version = tag.replace("_", "+");
  return isFullVersion(version) ? version : tag;
}

/** A tag or a digest may stand in the name, as in `web:1.0.0@sha256:…`. A digest wins over a tag. */
export function withPlainName(chart: RemoteChart): RemoteChart {
  const [, name = chart.name, inName = chart.version] = /^([^:@]+)[:@](.+)$/.exec(chart.name) ?? [];
  const digest = DIGEST.exec(inName)?.[1] ?? DIGEST.exec(chart.version)?.[1];
  return { ...chart, name, version: digest ?? versionOfTag(inName) };
}

function hasDigest(content: Buffer, digest: string): boolean {
  const [algorithm = "", expected] = digest.split(":");
  return createHash(algorithm).update(content).digest("hex") === expected;
}

/** Asked only once the registry wants a login. */
export type LoginSource = (host: string) => Promise<Login | undefined>;

/** Pulls one chart from an OCI registry. */
export class OciChart {
  readonly #base: string;
  readonly #loginFor: LoginSource;
  #authorization: Record<string, string> = {};
  #loginFault: unknown;

  constructor(reference: string, plainHttp: boolean, loginFor: LoginSource) {
    const [host = "", ...path] = reference.replace("oci://", "").split("/");
    this.#base = `${plainHttp ? "http" : "https"}://${host === "docker.io" ? "registry-1.docker.io" : host}/v2/${path.join("/")}/`;
    this.#loginFor = loginFor;
  }

  #mismatch(): TransientError {
    return new TransientError(`the download from ${code(this.#base)} does not match its digest`);
  }

  async #json<Schema extends z.ZodType>(
    response: Response,
    schema: Schema,
    digest?: string,
  ): Promise<z.output<Schema>> {
    if (this.#loginFault && (response.status === 401 || response.status === 403)) throw this.#loginFault;
    const body = await bodyOf(response, SMALL);
    if (digest && !hasDigest(body, digest)) throw this.#mismatch();
    try {
      return schema.parse(JSON.parse(body.toString()));
    } catch {
      throw new InputError(`${code(this.#base)} does not answer like an OCI registry`);
    }
  }

  async get(path: string, accept = "application/vnd.oci.image.manifest.v1+json"): Promise<Response> {
    const url = new URL(path, this.#base);
    if (url.origin !== new URL(this.#base).origin) throw new InputError(`${code(this.#base)} points at another host`);
    const send = (): Promise<Response> => request(url.href, { accept, ...this.#authorization });
    const response = await send();
    if (response.status !== 401) return response;
    await response.body?.cancel();
    this.#authorization = await this.#answer(response.headers.get("www-authenticate") ?? "");
    return send();
  }

  async #answer(challenge: string): Promise<Record<string, string>> {
    const isBearer = /^Bearer /i.test(challenge);
    // A public chart needs a token too, but no login: a broken helper is a fault only if the registry then refuses.
    const login = await this.#loginFor(new URL(this.#base).host).catch((error: unknown) => {
      this.#loginFault = error;
      return undefined;
    });
    if (!isBearer) return basicAuthorization(login);
    const { realm = "", ...query } = Object.fromEntries(
      [...challenge.matchAll(/(realm|service|scope)="([^"]*)"/g)].map(([, name = "", value = ""]) => [name, value]),
    );
    const refresh = {
      ...query,
      grant_type: "refresh_token",
      client_id: "chart-drift",
      refresh_token: login?.password ?? "",
    };
    const response =
      login?.username === REFRESH_TOKEN
        ? await request(realm, {}, new URLSearchParams(refresh))
        : await request(
            `${realm}${realm.includes("?") ? "&" : "?"}${new URLSearchParams(query)}`,
            basicAuthorization(login),
          );
    const granted = await this.#json(response, tokenSchema);
    return { authorization: `Bearer ${granted.token ?? granted.access_token}` };
  }

  async versions(): Promise<string[]> {
    const tags: string[] = [];
    let next: string | undefined = "tags/list";
    for (let page = 0; next && page < MOST_TAG_PAGES; page++) {
      const response = await this.get(next);
      next = /<([^>]+)>; *rel="?next/.exec(response.headers.get("link") ?? "")?.[1];
      append(tags, (await this.#json(response, tagsSchema)).tags ?? []);
    }
    return tags.map(versionOfTag);
  }

  /** `version` may also be any other tag, or a digest. */
  async pull(version: string, mib: number): Promise<Buffer> {
    const digest = DIGEST.exec(version)?.[1];
    const manifest = await this.get(`manifests/${digest ?? encodeURIComponent(version.replace("+", "_"))}`);
    const { layers } = await this.#json(manifest, manifestSchema, digest);
    const layer = layers.find(({ mediaType }) => /helm\.chart\.content|^application\/tar\+gzip$/.test(mediaType));
    if (!layer) throw new ChartError(`${code(this.#base)} holds no chart at ${code(version)}`);
    const archive = await bodyOf(await this.get(`blobs/${layer.digest}`), { name: "chartMiB", mib });
    if (!hasDigest(archive, layer.digest)) throw this.#mismatch();
    return archive;
  }
}
