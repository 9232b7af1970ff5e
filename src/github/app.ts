import { createHash, createPrivateKey } from "node:crypto";
import type Bottleneck from "bottleneck";
import { LRUCache } from "lru-cache";
import { Probot, ProbotOctokit } from "probot";
import type { OperatorSettings } from "../config/operator.ts";
import type { Remote } from "../sources/git/ask.ts";
import { Answers } from "./answers.ts";
import { type ApiOptions, confinedFetch, RepositoryApi, type RepositoryName, webAddressOf } from "./api.ts";
import { RequestBudget } from "./budget.ts";
import { pluginOptions, writeLimit } from "./retries.ts";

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
  readonly #writes: Bottleneck.Group;
  readonly #tokens = new LRUCache<string, Promise<string>>({ max: 5000, ttl: TOKEN_REUSE });
  readonly #installations = new LRUCache<number, ApiOptions>({ max: 5000 });
  readonly #answers = new Answers();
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
    this.#writes = writeLimit(queue.writesPerMinute);
    const plugins = pluginOptions({ ...this.#options, pace: { id: "app", writes: this.#writes } });
    this.probot = new Probot({
      appId,
      privateKey,
      secret: webhookSecret,
      baseUrl: apiUrl,
      // Probot's own lines quote payloads and requests.
      log: log.child({}, { level: "silent" }),
      request: { fetch: confinedFetch({ ...this.#options, cache: { answers: this.#answers, scope: "app" } }) },
      // As a function, since Probot's own options would win over an object.
      Octokit: ProbotOctokit.defaults((given: object) => ({ ...given, ...plugins })),
    });
  }

  /** A call in the App's own name. It must be safe to repeat. */
  async call<Result>(action: (octokit: ProbotOctokit) => Promise<Result>): Promise<Result> {
    return action(await this.probot.auth());
  }

  async login(): Promise<string> {
    this.#login ??= `${(await this.call(({ rest }) => rest.apps.getAuthenticated())).data?.slug}[bot]`;
    return this.#login;
  }

  #optionsFor(installation: number): ApiOptions {
    const known = this.#installations.get(installation);
    if (known) return known;
    const options = {
      ...this.#options,
      pace: { id: String(installation), writes: this.#writes },
      cache: { answers: this.#answers, scope: String(installation) },
      budget: new RequestBudget(),
    };
    this.#installations.set(installation, options);
    return options;
  }

  async #token(installation: number, repositories: string[], refused?: string): Promise<string> {
    const key = `${installation} ${repositories.join()}`;
    const known = this.#tokens.get(key);
    if (known && (await known) !== refused) return known;
    const scope = repositories.length > 0 ? { repositories } : { permissions: { metadata: "read" as const } };
    // Not `octokit.auth()`: that ignores the base URL.
    const token = this.call(({ rest }) =>
      rest.apps.createInstallationAccessToken({ installation_id: installation, ...scope }),
    ).then(({ data }) => data.token);
    this.#tokens.set(key, token);
    token.catch(() => this.#tokens.delete(key));
    return token;
  }

  /**
   * Without a repository, the token can only list the installation's repositories. A sweep names all that it looks at
   * in `sharedBy`, and so needs one token for them.
   */
  async repository(
    installation: number,
    name: RepositoryName | undefined,
    sharedBy?: string[],
  ): Promise<RepositoryApi> {
    const repositories = sharedBy ?? (name ? [name.repo] : []);
    const renew = (refused?: string): Promise<string> => this.#token(installation, repositories, refused);
    return new RepositoryApi(name ?? { owner: "", repo: "" }, await renew(), {
      ...this.#optionsFor(installation),
      renew,
    });
  }

  /** The address comes from our own settings, never from a payload. */
  remote({ fullName, token }: RepositoryApi): Remote {
    return { url: `${webAddressOf(this.#options.baseUrl)}/${fullName}.git`, token };
  }
}
