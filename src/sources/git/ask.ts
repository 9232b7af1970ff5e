import { code } from "../../text/phrases.ts";
import { InputError, TransientError } from "../errors.ts";
import { gitNetworkEnvironment } from "../network.ts";
import { GitStore } from "./store.ts";

export interface Remote {
  url: string;
  token?: string;
}

const LONGEST_FETCH = 300_000;
const SILENT_SECONDS = 60;
const HTTP = ["http.followRedirects=false", "http.lowSpeedLimit=1", `http.lowSpeedTime=${SILENT_SECONDS}`];

export class MissingRef extends InputError {}

const isDepth = (arg: string): boolean => arg.startsWith("--depth=");

/** Through the environment, so that the token is in no argument list and no address. */
function credentialsOf({ token }: Remote): Record<string, string> {
  if (!token) return {};
  return {
    GIT_CONFIG_COUNT: "1",
    GIT_CONFIG_KEY_0: "http.extraHeader",
    GIT_CONFIG_VALUE_0: `Authorization: Basic ${Buffer.from(`x-access-token:${token}`).toString("base64")}`,
  };
}

/** Runs a git command that talks to the remote. */
export async function askRemote(
  store: GitStore,
  remote: Remote,
  args: string[],
  signal?: AbortSignal,
): Promise<string> {
  const env = { ...credentialsOf(remote), ...(await gitNetworkEnvironment(remote.url)) };
  const settings = HTTP.flatMap((setting) => ["-c", setting]);
  const { status, output, errors } = await store.attempt([...settings, ...args], {
    env,
    signal,
    timeout: LONGEST_FETCH,
  });
  if (status === 0) return output.toString();
  // A server of plain files gives all of the history or nothing.
  if (errors.includes("does not support shallow") && args.some(isDepth))
    return askRemote(
      store,
      remote,
      args.filter((arg) => !isDepth(arg)),
      signal,
    );
  const missing = /(?:couldn't find remote ref|not our ref|unadvertised object) (\S+)/.exec(errors)?.[1];
  if (missing) throw new MissingRef(`the ref ${code(missing)} does not exist`);
  const isRefused = /Authentication failed|could not read Username/.test(errors);
  const isUntrusted = /certificate/i.test(errors);
  const cause = isRefused ? "401" : isUntrusted ? "its certificate is not trusted" : /error: (\d{3})/.exec(errors)?.[1];
  throw new TransientError(`git could not fetch the repository (${cause ?? "no answer"})`);
}

let emptyStore: GitStore | undefined;

/** Where each of these refs stands now, named as for a fetch. Nothing is fetched, and GitHub's API is not charged. */
export async function tipsOf(remote: Remote, refs: string[], signal?: AbortSignal): Promise<Map<string, string>> {
  emptyStore ??= new GitStore();
  const patterns = refs.flatMap((ref) => [ref, `${ref}^{}`]);
  // These keep the server from listing every pull request's ref.
  const kinds = refs.some((ref) => /^HEAD$|^refs\/(?!heads\/|tags\/)/.test(ref)) ? [] : ["--heads", "--tags"];
  const listing = await askRemote(emptyStore, remote, ["ls-remote", ...kinds, "--", remote.url, ...patterns], signal);
  const ids = new Map([...listing.matchAll(/^(\w+)\t(.+)$/gm)].map(([, id = "", name = ""]) => [name, id]));
  const tipOf = (ref: string): string | undefined =>
    [ref, `refs/${ref}`, `refs/tags/${ref}`, `refs/heads/${ref}`]
      .map((name) => ids.get(`${name}^{}`) ?? ids.get(name))
      .find(Boolean);
  return new Map(refs.map((ref) => [ref, tipOf(ref) ?? ""]));
}
