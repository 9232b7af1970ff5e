import type { OperatorSettings } from "../config/operator.ts";
import { InputError } from "../sources/errors.ts";
import { parseGitAddress } from "../sources/git/address.ts";
import type { Remote } from "../sources/git/ask.ts";
import { leaseClone } from "../sources/git/remote.ts";
import { Tree } from "../sources/git/tree.ts";

function serverOf(address: string): string | undefined {
  if (/^https?:\/\//.test(address) && URL.canParse(address)) return new URL(address).origin;
  return /^ssh:\/\/|^[^/]+@[^/]+:/.test(address) ? `https://${parseGitAddress(address).host}` : undefined;
}

/** Where the `owner/name` of `extends` lies: among the settings' repositories, or else beside the clone's origin. */
function policyRemote(fullName: string, origin: string | undefined, { gitRepositories }: OperatorSettings): Remote {
  const listed = gitRepositories.find(({ url }) => parseGitAddress(url).fullName === fullName);
  if (listed) return { url: listed.url, token: process.env[listed.tokenEnv ?? ""] };
  const server = origin && serverOf(origin);
  if (!server)
    throw new InputError("no origin says which server it is on; list it under `gitRepositories` in the settings");
  const { GITHUB_SERVER_URL = "https://github.com", GITHUB_TOKEN } = process.env;
  // The token goes only to the server that it is for.
  return { url: `${server}/${fullName}.git`, token: server === serverOf(GITHUB_SERVER_URL) ? GITHUB_TOKEN : undefined };
}

export async function fetchPolicyTree(
  fullName: string,
  origin: string | undefined,
  settings: OperatorSettings,
): Promise<Tree> {
  const remote = policyRemote(fullName, origin, settings);
  const { clone } = leaseClone(remote.url);
  const [commit = ""] = await clone.fetch(remote, ["HEAD"]).catch((error: unknown) => {
    if (remote.token || !(error instanceof InputError)) throw error;
    throw new InputError(`${error.message}; a private one needs GITHUB_TOKEN, or an entry in \`gitRepositories\``);
  });
  return Tree.open(clone.store, commit);
}
