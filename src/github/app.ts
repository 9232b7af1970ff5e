import { createHash, createPrivateKey } from "node:crypto";
import { LRUCache } from "lru-cache";
import PQueue from "p-queue";
import { Probot, ProbotOctokit } from "probot";
import type { OperatorSettings } from "../config/operator.ts";
import type { Remote } from "../sources/git/remote.ts";
import { type ApiOptions, confinedFetch, RepositoryApi, type RepositoryName, retrying } from "./api.ts";

export interface Credentials {
  appId: number;
  privateKey: string;
  webhookSecret: string;
  apiUrl: string;
}

/** A token lasts an hour, and a job may hold one for a while. */
const TOKEN_REUSE = 40 * 60_000;

/** The App itself: who it is, and its way into each installation. */
export class GitHubApp {
  readonly probot: Probot;
  readonly id: number;
  /** Keys whatever the App stores on a pull request. */
  readonly sealKey: string;
  readonly #options: ApiOptions;
  readonly #writesPerMinute: number;
  readonly #tokens = new LRUCache<string, string>({ max: 5000, ttl: TOKEN_REUSE });
  readonly #paces = new LRUCache<number, PQueue>({ max: 5000 });
  #login: string | undefined;

  constructor(
    { appId, privateKey, webhookSecret, apiUrl }: Credentials,
    { queue }: OperatorSettings,
    log: Probot["log"],
  ) {
    this.id = appId;
    this.sealKey = createHash("sha256")
      .update("chart-drift")
      .update(createPrivateKey(privateKey).export({ type: "pkcs8", format: "der" }))
      .digest("hex");
    this.#options = { baseUrl: apiUrl, retrySeconds: queue.retrySeconds };
    this.#writesPerMinute = queue.writesPerMinute;
    this.probot = new Probot({
      appId,
      privateKey,
      secret: webhookSecret,
      baseUrl: apiUrl,
      // Probot's own lines quote payloads and requests.
      log: log.child({}, { level: "silent" }),
      request: { fetch: confinedFetch(this.#options) },
      Octokit: ProbotOctokit.defaults({ retry: { enabled: false }, throttle: { enabled: false } }),
    });
  }

  /** A call in the App's own name. It must be safe to repeat. */
  async call<Result>(action: (octokit: ProbotOctokit) => Promise<Result>): Promise<Result> {
    const octokit = await this.probot.auth();
    return retrying(() => action(octokit), this.#options);
  }

  async login(): Promise<string> {
    this.#login ??= `${(await this.call(({ rest }) => rest.apps.getAuthenticated())).data?.slug}[bot]`;
    return this.#login;
  }

  /** Without a repository, the token can only list the installation's repositories. */
  async repository(installation: number, name: RepositoryName | undefined): Promise<RepositoryApi> {
    const key = `${installation} ${name?.repo}`;
    const scope = name ? { repositories: [name.repo] } : { permissions: { metadata: "read" as const } };
    // Not `octokit.auth()`: that ignores the base URL.
    const create = async (): Promise<string> =>
      (
        await this.call(({ rest }) =>
          rest.apps.createInstallationAccessToken({ installation_id: installation, ...scope }),
        )
      ).data.token;
    const token = this.#tokens.get(key) ?? (await create());
    this.#tokens.set(key, token, { noUpdateTTL: true });
    const writes =
      this.#paces.get(installation) ?? new PQueue({ interval: 60_000, intervalCap: this.#writesPerMinute });
    this.#paces.set(installation, writes);
    return new RepositoryApi(name ?? { owner: "", repo: "" }, token, {
      ...this.#options,
      pace: () => writes.add(() => undefined),
    });
  }

  /** The address comes from our own settings, never from a payload. */
  remote({ fullName, token }: RepositoryApi): Remote {
    const { protocol, host, pathname } = new URL(this.#options.baseUrl);
    return { url: `${protocol}//${pathname === "/" ? host.replace(/^api\./, "") : host}/${fullName}.git`, token };
  }
}
