import { setTimeout as sleep } from "node:timers/promises";
import { Octokit } from "@octokit/rest";
import pRetry from "p-retry";
import * as z from "zod";
import { errorCode } from "../sources/errors.ts";
import { fetchOutside } from "../sources/network.ts";
import type { Answers, Send } from "./answers.ts";
import type { RequestBudget } from "./budget.ts";

export interface ApiOptions {
  baseUrl: string;
  /** The first pause between tries; each later one is twice as long. */
  retrySeconds: number;
  /** Resolves when a write may be sent. */
  pace?(): Promise<void>;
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
const RETRIES = 5;
/** A longer wait is left to the next sweep, so that it holds no place in the queue. */
const LONGEST_WAIT_SECONDS = 120;

const failureSchema = z.object({
  status: z.number(),
  response: z.object({ headers: z.record(z.string(), z.unknown()) }).optional(),
});

export const statusOf = (error: unknown): number | undefined => failureSchema.safeParse(error).data?.status;

/** Octokit's errors carry the whole request, so only this is shown or logged. */
export function describeFault(error: unknown): string {
  const { status, response } = failureSchema.safeParse(error).data ?? {};
  if (status === undefined) return `an internal error (${errorCode(error)})`;
  return response ? `GitHub answered ${status}` : "GitHub could not be reached";
}

function secondsToWait(error: unknown): number | undefined {
  const { status, response } = failureSchema.safeParse(error).data ?? {};
  const headers = response?.headers ?? {};
  if (status !== 403 && status !== 429) return undefined;
  if (headers["retry-after"]) return Number(headers["retry-after"]);
  if (headers["x-ratelimit-remaining"] === "0")
    return Math.max(1, Number(headers["x-ratelimit-reset"]) - Date.now() / 1000);
  return status === 429 || /rate limit/i.test(String(error)) ? 60 : undefined;
}

/** Tries again after a server error or a rate limit. `action` must be safe to repeat. */
export function retrying<Result>(action: () => Promise<Result>, { retrySeconds }: ApiOptions): Promise<Result> {
  const shouldRetry = async (error: Error): Promise<boolean> => {
    const wait = secondsToWait(error);
    if (wait === undefined) return (statusOf(error) ?? 0) >= 500;
    if (wait <= LONGEST_WAIT_SECONDS) await sleep(wait * 1000);
    return wait <= LONGEST_WAIT_SECONDS;
  };
  return pRetry(action, { retries: RETRIES, minTimeout: retrySeconds * 1000, randomize: true, shouldRetry });
}

/** A `fetch` that reaches GitHub's own origin and nothing else, whatever a library or a link header asks for. */
export function confinedFetch({ baseUrl, pace, cache, budget }: ApiOptions): typeof fetch {
  const { origin } = new URL(baseUrl);
  return async (input, init) => {
    const url = String(input);
    if (new URL(url).origin !== origin) throw new Error("a request to another host than GitHub's was refused");
    const send: Send = async (headers) => {
      const signal = AbortSignal.timeout(REQUEST_TIMEOUT);
      const response = await fetchOutside(url, { ...init, headers, redirect: "error", signal });
      budget?.note(response.headers);
      return response;
    };
    const headers = new Headers(init?.headers);
    if (init?.method !== "GET") await pace?.();
    return init?.method === "GET" && cache ? cache.answers.get(`${cache.scope} ${url}`, headers, send) : send(headers);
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
    this.octokit = new Octokit({
      baseUrl: options.baseUrl,
      log,
      request: { fetch: this.#withToken(confinedFetch(options)) },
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

  /** GitHub may have acted on a request that it answered with 502, so what creates must first look. */
  call<Result>(action: (rest: Octokit["rest"]) => Promise<Result>): Promise<Result> {
    return retrying(() => action(this.octokit.rest), this.#options);
  }

  /** Every page of a list. */
  list<Item>(page: (rest: Octokit["rest"], paging: Paging) => Promise<Item[]>): Promise<Item[]> {
    return allPages((paging) => this.call((rest) => page(rest, paging)));
  }

  async mayWrite(username: string): Promise<boolean> {
    const answer = await orMissing(
      this.call((rest) => rest.repos.getCollaboratorPermissionLevel({ ...this.name, username })),
    );
    return answer?.data.permission === "admin" || answer?.data.permission === "write";
  }
}

export interface Paging {
  page: number;
  per_page: number;
}

export async function allPages<Item>(read: (paging: Paging) => Promise<Item[]>): Promise<Item[]> {
  const items: Item[] = [];
  for (let page = 1; items.length === (page - 1) * 100; page++) items.push(...(await read({ page, per_page: 100 })));
  return items;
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
