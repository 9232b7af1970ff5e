import { createHash } from "node:crypto";
import { LRUCache } from "lru-cache";
import rcompare from "semver/functions/rcompare.js";
import valid from "semver/functions/valid.js";
import validRange from "semver/ranges/valid.js";
import * as z from "zod";
import { type ChartRepository, type Limits, MIB } from "../../config/operator.ts";
import { parseYaml } from "../../kube/yaml.ts";
import type { RemoteChart } from "../../model/release.ts";
import { code } from "../../text/phrases.ts";
import { ChartError, InputError, TransientError, UnapprovedRepository, withoutCredentials } from "../errors.ts";
import { ArchiveCache } from "./archive-cache.ts";
import { inRange } from "./assemble.ts";
import { basicAuthorization, bodyOf, request } from "./http.ts";
import { OciChart } from "./oci.ts";

const entrySchema = z.object({
  version: z.coerce.string(),
  urls: z.array(z.string()).catch([]),
  digest: z.string().optional().catch(undefined),
});
const indexSchema = z.object({ entries: z.record(z.string(), z.array(entrySchema).nullable()) });
type Index = z.infer<typeof indexSchema>;

export interface FetchPolicy {
  /** The operator's repositories that this git repository may use, with their credentials. */
  configured: ChartRepository[];
  isAllowed(url: string): boolean;
}

export const repositoryKey = (url: string): string => url.replace(/\/+$/, "");

function newest(versions: string[], { name, version, repository }: RemoteChart): string {
  const [found] = versions.filter((it) => valid(it, true) && inRange(it, version)).sort((a, b) => rcompare(a, b, true));
  if (!found)
    throw new ChartError(`${code(withoutCredentials(repository))} has no ${code(name)} that matches ${code(version)}`);
  return found;
}

function verified(archive: Buffer, sha256: string | undefined, name: string): Buffer {
  const matches = !sha256 || createHash("sha256").update(archive).digest("hex") === sha256.replace("sha256:", "");
  if (!matches) throw new TransientError(`the download of ${code(name)} does not match its digest`);
  return archive;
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
    const alias = /^(?:@|alias:)(.+)/.exec(wanted.repository)?.[1];
    const url = repositoryKey(
      (alias && policy.configured.find(({ name }) => name === alias)?.url) || wanted.repository,
    );
    if (!/^(https?|oci):\/\//.test(url) || !URL.canParse(url)) {
      throw new InputError(
        `the chart repository ${code(withoutCredentials(url))} is no address, and no name in the operator's \`chartRepositories\``,
      );
    }
    if (/(^|\/)(\.|%2e){1,2}(\/|$)|[\\?#]|%2f/i.test(`${url}/${wanted.name}`))
      throw new ChartError("a chart's address holds a relative path or a query");
    const settings = policy.configured.find((it) => `${url}/`.startsWith(`${repositoryKey(it.url)}/`));
    if (!settings && !policy.isAllowed(url)) throw new UnapprovedRepository(url);
    const login = settings?.username
      ? { username: settings.username, password: process.env[settings.passwordEnv ?? ""] ?? "" }
      : undefined;
    const chart = { ...wanted, repository: url };
    const source = url.startsWith("oci://")
      ? this.#fromRegistry(chart, settings?.plainHttp ?? false, login)
      : this.#fromIndex(chart, login);
    const isExact = valid(chart.version, true) && !/^[=\s]/.test(chart.version);
    // A registry also takes a digest, or a tag that is no version.
    const isReference =
      url.startsWith("oci://") && /^[a-z][\w.:-]*$/i.test(chart.version) && !validRange(chart.version);
    const version = isExact || isReference ? chart.version : newest(await source.versions(), chart);
    if (isReference && !version.startsWith("sha256:")) return source.download(version);
    // What was fetched with credentials is never served to a caller who lacks them.
    return this.#cache.get(JSON.stringify([url, chart.name, version, login?.username]), () => source.download(version));
  }

  #fromRegistry({ repository, name }: RemoteChart, plainHttp: boolean, login: Login): Source {
    const chart = new OciChart(`${repository}/${name}`, plainHttp, login);
    const download = async (version: string): Promise<Buffer> => {
      const { archive, sha256 } = await chart.pull(version, this.#limits.chartMiB);
      return verified(archive, sha256, name);
    };
    return { versions: () => chart.versions(), download };
  }

  #index(repository: string, login: Login): Promise<Index> {
    const key = `${repository} ${login?.username}`;
    const load = async (): Promise<Index> => {
      const response = await request(`${repository}/index.yaml`, basicAuthorization(login));
      const text = (await bodyOf(response, { name: "indexMiB", mib: this.#limits.indexMiB })).toString();
      try {
        return indexSchema.parse(
          parseYaml(text, { ...this.#limits, yamlNodes: Math.max(text.length, this.#limits.yamlNodes) })[0],
        );
      } catch {
        throw new InputError(`${code(withoutCredentials(repository))} has no valid index.yaml`);
      }
    };
    const index = this.#indexes.get(key) ?? load();
    this.#indexes.set(key, index, { noUpdateTTL: true });
    index.catch(() => this.#indexes.delete(key));
    return index;
  }

  #fromIndex(chart: RemoteChart, login: Login): Source {
    const { repository, name } = chart;
    const entries = async (): Promise<z.infer<typeof entrySchema>[]> =>
      new Map(Object.entries((await this.#index(repository, login)).entries)).get(name) ?? [];
    const versions = async (): Promise<string[]> => (await entries()).map(({ version }) => version);
    const download = async (version: string): Promise<Buffer> => {
      const listed = newest(await versions(), { ...chart, version });
      const entry = (await entries()).find((it) => it.version === listed);
      const url = new URL(entry?.urls[0] ?? "", `${repository}/`);
      if (url.protocol === "oci:")
        return this.#fromRegistry(
          { ...chart, repository: url.href.replace(/\/[^/]*$/, "") },
          false,
          undefined,
        ).download(listed);
      const headers = url.origin === new URL(repository).origin ? basicAuthorization(login) : {};
      return verified(
        await bodyOf(await request(url.href, headers), { name: "chartMiB", mib: this.#limits.chartMiB }),
        entry?.digest,
        name,
      );
    };
    return { versions, download };
  }
}

type Login = Parameters<typeof basicAuthorization>[0];
interface Source {
  versions(): Promise<string[]>;
  download(version: string): Promise<Buffer>;
}
