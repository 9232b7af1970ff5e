import { gzipSync } from "node:zlib";
import { LRUCache } from "lru-cache";
import * as z from "zod";
import type { ChartRepository, Limits } from "../../config/operator.ts";
import { MIB } from "../../config/operator.ts";
import { parseYaml } from "../../kube/yaml.ts";
import type { RemoteChart } from "../../model/object-sources.ts";
import { code } from "../../text/phrases.ts";
import { ChartError, InputError, TransientError, UnapprovedRepository, withoutCredentials } from "../errors.ts";
import { ArchiveCache } from "./archive-cache.ts";
import type { Login } from "./http.ts";
import { basicAuthorization, bodyOf, request } from "./http.ts";
import type { LoginSource } from "./oci.ts";
import { isDigest, OciChart, withPlainName } from "./oci.ts";
import { registryLogin } from "./registry-login.ts";
import { bestVersion, isFullVersion } from "./version.ts";

const entrySchema = z.object({ version: z.coerce.string(), urls: z.array(z.string()).min(1) });
/** Entries are checked only for the chart that is wanted: Helm passes over a bad one too. */
const indexSchema = z.object({ entries: z.record(z.string(), z.array(z.unknown()).catch([])) });
type Index = z.infer<typeof indexSchema>;

export interface FetchPolicy {
  /** The operator's repositories that this git repository may use, with their credentials. */
  configured: ChartRepository[];
  isAllowed(url: string): boolean;
  usesOwnLogins?: boolean;
}

/** Where to go for an address, and as whom. */
interface Route {
  url: string;
  isConfigured: boolean;
  plainHttp: boolean;
  login?: Login;
  usesRegistryLogin: boolean;
}

interface Source {
  versions(): Promise<string[]>;
  download(version: string): Promise<Buffer>;
}

export const repositoryKey = (url: string): string => url.replace(/\/+$/, "");

function routeTo(url: string, { configured, usesOwnLogins = false }: FetchPolicy): Route {
  const settings = configured.find((it) => `${url}/`.startsWith(`${repositoryKey(it.url)}/`));
  if (!settings) return { url, isConfigured: false, plainHttp: false, usesRegistryLogin: usesOwnLogins };
  const { mirror, username, passwordEnv = "", plainHttp, registryLogin } = settings;
  return {
    url: mirror ? repositoryKey(mirror) + url.slice(repositoryKey(settings.url).length) : url,
    isConfigured: true,
    plainHttp,
    login: username ? { username, password: process.env[passwordEnv] ?? "" } : undefined,
    usesRegistryLogin: registryLogin || usesOwnLogins,
  };
}

function newest(versions: string[], { name, version, repository }: RemoteChart): string {
  const found = bestVersion(versions, version);
  if (found !== undefined) return found;
  throw new ChartError(`${code(withoutCredentials(repository))} has no ${code(name)} that matches ${code(version)}`);
}

/** A host's or a proxy's own page must not get into the cache. */
function asArchive(body: Buffer, name: string): Buffer {
  if (body[0] === 0x1f && body[1] === 0x8b) return body;
  // Some hosts serve a `.tgz` with `Content-Encoding: gzip`, which `fetch` unpacks.
  if (body.toString("latin1", 257, 262) === "ustar") return gzipSync(body);
  throw new TransientError(`the download of ${code(name)} is not a chart archive`);
}

/** Fetches charts from HTTP repositories and OCI registries. */
export class ChartFetcher {
  readonly #limits: Limits;
  readonly #cache: ArchiveCache;
  /** Just long enough for both sides of a review, and its other releases, to share one download. */
  readonly #indexes = new LRUCache<string, Promise<Index>>({ max: 8, ttl: 10_000, ttlAutopurge: true });

  constructor(limits: Limits, cacheFolder: string) {
    this.#limits = limits;
    this.#cache = new ArchiveCache(cacheFolder, limits.chartCacheMiB * MIB);
  }

  async fetch(wanted: RemoteChart, policy: FetchPolicy): Promise<Buffer> {
    const { name } = wanted;
    const alias = /^(?:@|alias:)(.+)/.exec(wanted.repository)?.[1];
    const url = repositoryKey((alias && policy.configured.find((it) => it.name === alias)?.url) || wanted.repository);
    if (!/^(https?|oci):\/\//.test(url) || !URL.canParse(url)) {
      throw new InputError(
        `the chart repository ${code(withoutCredentials(url))} is no address, and no name in the operator's \`chartRepositories\``,
      );
    }
    if (/(^|\/)(\.|%2e){1,2}(\/|$)|[\\?#]|%2f/i.test(`${url}/${name}`))
      throw new ChartError("a chart's address holds a relative path or a query");
    const route = routeTo(url, policy);
    if (!route.isConfigured && !policy.isAllowed(url)) throw new UnapprovedRepository(url);

    const isRegistry = route.url.startsWith("oci://");
    const chart = { ...(isRegistry ? withPlainName(wanted) : wanted), repository: route.url };
    const source = isRegistry ? this.#fromRegistry(chart.name, route) : this.#fromIndex(chart, route, policy);
    // A registry also takes a digest, or a tag that is no version.
    const isReference = isRegistry && /^(?!v\d|x\b)[a-z][\w.:-]*$/i.test(chart.version);
    const version =
      isFullVersion(chart.version) || isReference ? chart.version : newest(await source.versions(), chart);
    if (isReference && !isDigest(version)) return source.download(version);
    // What was fetched with credentials is never served to a caller who lacks them.
    const key = JSON.stringify([route.url, chart.name, version, route.login?.username, route.usesRegistryLogin]);
    return this.#cache.get(key, () => source.download(version));
  }

  #fromRegistry(name: string, { url, plainHttp, login, usesRegistryLogin }: Route): Source {
    const loginFor: LoginSource = async (host) => login ?? (usesRegistryLogin ? registryLogin(host) : undefined);
    const chart = new OciChart(`${url}/${name}`, plainHttp, loginFor);
    return { versions: () => chart.versions(), download: (version) => chart.pull(version, this.#limits.chartMiB) };
  }

  #index({ url, login }: Route): Promise<Index> {
    const key = `${url} ${login?.username}`;
    const load = async (): Promise<Index> => {
      const response = await request(`${url}/index.yaml`, basicAuthorization(login));
      const text = (await bodyOf(response, { name: "indexMiB", mib: this.#limits.indexMiB })).toString();
      try {
        const limits = { ...this.#limits, yamlNodes: Math.max(text.length, this.#limits.yamlNodes) };
        // A version such as 1.10 is text.
        return indexSchema.parse(
          parseYaml(text.replace(/^([ -]+version: +)([\d.]+)(?= *\r?$)/gm, '$1"$2"'), limits)[0],
        );
      } catch {
        throw new InputError(`${code(withoutCredentials(url))} has no valid index.yaml`);
      }
    };
    const index = this.#indexes.get(key) ?? load();
    this.#indexes.set(key, index, { noUpdateTTL: true });
    index.catch(() => this.#indexes.delete(key));
    return index;
  }

  #fromIndex(chart: RemoteChart, route: Route, policy: FetchPolicy): Source {
    const entries = async (): Promise<z.infer<typeof entrySchema>[]> => {
      const all = new Map(Object.entries((await this.#index(route)).entries)).get(chart.name) ?? [];
      return all.flatMap((entry) => entrySchema.safeParse(entry).data ?? []);
    };
    const versions = async (): Promise<string[]> => (await entries()).map(({ version }) => version);
    const download = async (version: string): Promise<Buffer> => {
      const listed = newest(await versions(), { ...chart, version });
      const entry = (await entries()).find((it) => it.version === listed);
      const address = new URL(entry?.urls[0] ?? "", `${route.url}/`).href;
      // A mirror's index often still names the original host.
      const target = routeTo(address, address.startsWith(`${route.url}/`) ? { ...policy, configured: [] } : policy);
      if (target.url.startsWith("oci://")) {
        const [, url = "", name = ""] = /^(.*)\/([^/]+)$/.exec(target.url) ?? [];
        const inRegistry = withPlainName({ repository: url, name, version: listed });
        return this.#fromRegistry(inRegistry.name, { ...target, url }).download(inRegistry.version);
      }
      const login = new URL(target.url).origin === new URL(route.url).origin ? route.login : target.login;
      const response = await request(target.url, basicAuthorization(login));
      return asArchive(await bodyOf(response, { name: "chartMiB", mib: this.#limits.chartMiB }), chart.name);
    };
    return { versions, download };
  }
}
