import { LRUCache } from "lru-cache";
import PQueue from "p-queue";
import { code } from "../../text/phrases.ts";
import { InputError, TransientError } from "../errors.ts";
import { GitStore } from "./store.ts";

export interface Remote {
  url: string;
  token?: string;
}

const KEPT_CLONES = 64;
const FETCH_TIMEOUT = 300_000;

/** Through the environment, so that the token is in no argument list and no address. */
function credentialsOf({ token }: Remote): Record<string, string> {
  if (!token) return {};
  return {
    GIT_CONFIG_COUNT: "1",
    GIT_CONFIG_KEY_0: "http.extraHeader",
    GIT_CONFIG_VALUE_0: `Authorization: Basic ${Buffer.from(`x-access-token:${token}`).toString("base64")}`,
  };
}

/** Our copy of a repository on GitHub, kept between reviews so that a second push fetches little. */
export class Clone {
  readonly store = new GitStore();
  readonly #fetches = new PQueue({ concurrency: 1 });
  users = 0;

  async #ask(remote: Remote, args: string[], signal?: AbortSignal): Promise<string> {
    const options = { env: credentialsOf(remote), signal, timeout: FETCH_TIMEOUT };
    const { status, output, errors } = await this.store.attempt(["-c", "http.followRedirects=false", ...args], options);
    const missing = /couldn't find remote ref (.+)/.exec(errors)?.[1];
    if (missing) throw new InputError(`the ref ${code(missing)} does not exist`);
    if (status === 0) return output.toString();
    throw new TransientError(
      `git could not fetch the repository (${/error: (\d{3})/.exec(errors)?.[1] ?? "no answer"})`,
    );
  }

  async tags(remote: Remote, signal?: AbortSignal): Promise<string[]> {
    const listing = await this.#ask(remote, ["ls-remote", "--tags", "--refs", "--", remote.url], signal);
    return listing.match(/(?<=\trefs\/tags\/).+/g) ?? [];
  }

  /** Fetches refs or commit ids, and gives their commits in the same order. */
  fetch(remote: Remote, refs: string[], signal?: AbortSignal): Promise<string[]> {
    const local = refs.map((_, index) => `refs/fetched/${index}`);
    const specs = refs.map((ref, index) => `+${ref}:${local[index]}`);
    const fetchAll = async (): Promise<string[]> => {
      const invalid = refs.find((ref) => /[\s:*^~?[\\]/.test(ref));
      if (invalid) throw new InputError(`${code(invalid)} is not a git ref`);
      await this.#ask(remote, ["fetch", "--quiet", "--no-tags", "--", remote.url, ...specs], signal);
      return (await this.store.run(["rev-parse", ...local.map((ref) => `${ref}^{commit}`)])).trim().split("\n");
    };
    return this.#fetches.add(fetchAll, { throwOnTimeout: true });
  }
}

const clones = new LRUCache<string, Clone>({
  max: KEPT_CLONES,
  dispose: (clone) => release(clone),
});

function release(clone: Clone): void {
  if (--clone.users === 0) clone.store.remove();
}

export interface Lease {
  clone: Clone;
  end(): void;
}

/** The cache counts as one user, so a clone is removed once it is both evicted and idle. */
export function leaseClone(url: string): Lease {
  const clone = clones.get(url) ?? Object.assign(new Clone(), { users: 1 });
  clones.set(url, clone);
  clone.users++;
  return { clone, end: () => release(clone) };
}
