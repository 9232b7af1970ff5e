import { LRUCache } from "lru-cache";
import PQueue from "p-queue";
import { code } from "../../text/phrases.ts";
import { InputError, PassingError } from "../errors.ts";
import { GitStore } from "./store.ts";

export interface Remote {
  url: string;
  token: string;
}

const KEPT_CLONES = 64;
const FETCH_TIMEOUT = 300_000;

/** Our copy of a repository on GitHub, kept between reviews so that a second push fetches little. */
export class Clone {
  readonly store = new GitStore();
  readonly #fetches = new PQueue({ concurrency: 1 });
  users = 0;

  /** Fetches refs or commit ids, and gives their commits in the same order. */
  fetch(remote: Remote, refs: string[], signal?: AbortSignal): Promise<string[]> {
    // Through the environment, so that the token is in no argument list and no address.
    const env = {
      GIT_CONFIG_COUNT: "1",
      GIT_CONFIG_KEY_0: "http.extraHeader",
      GIT_CONFIG_VALUE_0: `Authorization: Basic ${Buffer.from(`x-access-token:${remote.token}`).toString("base64")}`,
    };
    const local = refs.map((_, index) => `refs/fetched/${index}`);
    const specs = refs.map((ref, index) => `+${ref}:${local[index]}`);
    const fetchAll = async (): Promise<string[]> => {
      const invalid = refs.find((ref) => /[\s:*^~?[\\]/.test(ref));
      if (invalid) throw new InputError(`${code(invalid)} is not a git ref`);
      const args = ["-c", "http.followRedirects=false", "fetch", "--quiet", "--no-tags", "--", remote.url, ...specs];
      const { status, errors } = await this.store.attempt(args, { env, signal, timeout: FETCH_TIMEOUT });
      const missing = /couldn't find remote ref (.+)/.exec(errors)?.[1];
      if (missing) throw new InputError(`the ref ${code(missing)} does not exist`);
      if (status !== 0)
        throw new PassingError(
          `git could not fetch the repository (${/error: (\d{3})/.exec(errors)?.[1] ?? "no answer"})`,
        );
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

/** The cache counts as one user, so a clone is removed once it is both evicted and idle. */
export async function withClone<Result>(url: string, use: (clone: Clone) => Promise<Result>): Promise<Result> {
  const clone = clones.get(url) ?? Object.assign(new Clone(), { users: 1 });
  clones.set(url, clone);
  clone.users++;
  try {
    return await use(clone);
  } finally {
    release(clone);
  }
}
