import { setTimeout as sleep } from "node:timers/promises";
import { Octokit } from "@octokit/rest";
import pRetry from "p-retry";
import * as z from "zod";
import { errorCode } from "../sources/errors.ts";

export interface ApiOptions {
  baseUrl: string;
  /** The first pause between tries; each later one is twice as long. */
  retrySeconds: number;
  /** Resolves when a write may be sent. */
  pace?(): Promise<void>;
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
export function confinedFetch({ baseUrl, pace }: ApiOptions): typeof fetch {
  const { origin } = new URL(baseUrl);
  return async (input, init) => {
    if (new URL(String(input)).origin !== origin)
      throw new Error("a request to another host than GitHub's was refused");
    if (init?.method !== "GET") await pace?.();
    return fetch(input, { ...init, redirect: "error", signal: AbortSignal.timeout(REQUEST_TIMEOUT) });
  };
}

/** One repository, with a token for it. */
export class RepositoryApi {
  readonly name: RepositoryName;
  readonly token: string;
  readonly octokit: Octokit;
  readonly #options: ApiOptions;

  constructor({ owner, repo }: RepositoryName, token: string, options: ApiOptions) {
    const silent = (): void => undefined;
    const log = { debug: silent, info: silent, warn: silent, error: silent };
    this.name = { owner, repo };
    this.token = token;
    this.#options = options;
    this.octokit = new Octokit({
      auth: token,
      baseUrl: options.baseUrl,
      log,
      request: { fetch: confinedFetch(options) },
    });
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
