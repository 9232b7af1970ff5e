import { retry } from "@octokit/plugin-retry";
import { throttling } from "@octokit/plugin-throttling";
import { Octokit } from "@octokit/rest";
import pRetry from "p-retry";
import * as z from "zod";
import { errorCode } from "../sources/errors.ts";
import { fetchOutside } from "../sources/network.ts";
import type { Answers, Send } from "./answers.ts";
import type { RequestBudget } from "./budget.ts";
import { namingSecondaryLimit, pluginOptions, RETRIES, type RetryOptions } from "./retries.ts";

export interface ApiOptions extends RetryOptions {
  baseUrl: string;
  /** Makes each GET conditional. Those who share a `scope` may see the same things. */
  cache?: { answers: Answers; scope: string };
  budget?: RequestBudget;
  /** Gives a token in place of one that GitHub has refused. */
  renew?(refused: string): Promise<string>;
}

export interface RepositoryName {
  owner: string;
  repo: string;
}

const REQUEST_TIMEOUT = 30_000;
const PatientOctokit = Octokit.plugin(throttling, retry);

const failureSchema = z.object({
  status: z.number(),
  response: z.object({}).optional(),
});

export const statusOf = (error: unknown): number | undefined => failureSchema.safeParse(error).data?.status;

/** Octokit's errors carry the whole request, so only this is shown or logged. */
export function describeFault(error: unknown): string {
  const { status, response } = failureSchema.safeParse(error).data ?? {};
  if (status === undefined) return `an internal error (${errorCode(error)})`;
  return response ? `GitHub answered ${status}` : "GitHub could not be reached";
}

/** A `fetch` that reaches GitHub's own origin and nothing else, whatever a library or a link header asks for. */
export function confinedFetch({ baseUrl, cache, budget }: ApiOptions): typeof fetch {
  const { origin } = new URL(baseUrl);
  return async (input, init) => {
    const url = String(input);
    if (new URL(url).origin !== origin) throw new Error("a request to another host than GitHub's was refused");
    const send: Send = async (headers) => {
      const signal = AbortSignal.timeout(REQUEST_TIMEOUT);
      const response = await fetchOutside(url, { ...init, headers, redirect: "error", signal });
      budget?.note(response.headers);
      return namingSecondaryLimit(response);
    };
    const headers = new Headers(init?.headers);
    return init?.method === "GET" && cache ? cache.answers.get(cache.scope, url, headers, send) : send(headers);
  };
}

/** One repository, with a token for it. */
export class RepositoryApi {
  readonly name: RepositoryName;
  token: string;
  readonly octokit: Octokit;
  readonly #options: ApiOptions;

  constructor({ owner, repo }: RepositoryName, token: string, options: ApiOptions) {
    const silent = (): void => undefined;
    const log = { debug: silent, info: silent, warn: silent, error: silent };
    this.name = { owner, repo };
    this.token = token;
    this.#options = options;
    this.octokit = new PatientOctokit({
      ...pluginOptions(options),
      baseUrl: options.baseUrl,
      log,
      request: { fetch: this.#withToken(confinedFetch(options)) },
    });
    this.octokit.hook.before("request", (options) => {
      // The plugin would send it again blindly: see `write`. All requests share the object that is replaced here.
      if (options.method !== "GET") options.request = { ...options.request, retries: 0 };
    });
  }

  /** A token can be revoked, or end, in the middle of a job. */
  #withToken(send: typeof fetch): typeof fetch {
    return async (input, init) => {
      const attempt = (): Promise<Response> => {
        const headers = new Headers(init?.headers);
        headers.set("authorization", `token ${this.token}`);
        return send(input, { ...init, headers });
      };
      const used = this.token;
      const response = await attempt();
      if (response.status !== 401 || !this.#options.renew) return response;
      await response.body?.cancel();
      await this.renewToken(used);
      return attempt();
    };
  }

  async renewToken(refused = this.token): Promise<void> {
    this.token = (await this.#options.renew?.(refused)) ?? this.token;
  }

  /** Work that nobody is waiting for should stop while this holds. */
  get isBudgetLow(): boolean {
    return this.#options.budget?.isLow ?? false;
  }

  get fullName(): string {
    return `${this.name.owner}/${this.name.repo}`;
  }

  get rest(): Octokit["rest"] {
    return this.octokit.rest;
  }

  /** GitHub may have acted on a write that it answered with 502. So the whole `action` is repeated, and looks first. */
  write<Result>(action: (rest: Octokit["rest"]) => Promise<Result>): Promise<Result> {
    return pRetry(() => action(this.rest), {
      retries: RETRIES,
      minTimeout: this.#options.retrySeconds * 1000,
      randomize: true,
      shouldRetry: (error) => (statusOf(error) ?? 0) >= 500,
    });
  }

  async mayWrite(username: string): Promise<boolean> {
    const answer = await orMissing(this.rest.repos.getCollaboratorPermissionLevel({ ...this.name, username }));
    return answer?.data.permission === "admin" || answer?.data.permission === "write";
  }
}

export function orMissing<Result>(request: Promise<Result>): Promise<Result | undefined> {
  return request.catch((error: unknown) => {
    if (statusOf(error) === 404) return undefined;
    throw error;
  });
}

/** The address of GitHub's own pages and git repositories. */
export function webAddressOf(apiUrl: string): string {
  const { protocol, host, pathname } = new URL(apiUrl);
  return `${protocol}//${pathname === "/" ? host.replace(/^api\./, "") : host}`;
}
