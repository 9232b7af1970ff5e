import { namesRepository } from "../config/operator.ts";
import { InputError } from "../sources/errors.ts";
import { listedRemote, parseGitAddress } from "../sources/git/address.ts";
import type { Remote } from "../sources/git/ask.ts";
import { code } from "../text/phrases.ts";
import { orMissing, type RepositoryApi, statusOf } from "./api.ts";
import type { GitHubApp } from "./app.ts";
import type { JobTarget } from "./jobs.ts";
import type { JobContext, Task } from "./reviewer.ts";

// The way into another git repository, for a policy, a state file, a chart or values that are kept there.

export async function withinInstallation(app: GitHubApp, place: JobTarget, fullName: string): Promise<RepositoryApi> {
  const [owner = "", repo = ""] = fullName.split("/");
  const unreachable = new InputError(`${code(fullName)} is not a repository of this installation`);
  if (owner.toLowerCase() !== place.owner.toLowerCase()) throw unreachable;
  const other = await app.repository(place.installation, { owner, repo }).catch((error: unknown) => {
    throw statusOf(error) === 422 || statusOf(error) === 404 ? unreachable : error;
  });
  const isPrivate = async (api: RepositoryApi): Promise<boolean> =>
    (await orMissing(api.rest.repos.get({ ...api.name })))?.data.private ?? true;
  if ((await isPrivate(other)) && !(await isPrivate(await app.repository(place.installation, place)))) {
    throw new InputError(`a public repository may not read state from the private ${code(fullName)}`);
  }
  return other;
}

/** `repository` is `owner/name` for a policy or a state file, and an address for a chart or values. */
export async function foreignRemote(
  { app, settings }: Pick<JobContext, "app" | "settings">,
  { place, remote: own }: Task,
  repository: string,
): Promise<Remote> {
  if (!/[:@]/.test(repository)) return app.remote(await withinInstallation(app, place, repository));
  const allowed = settings.gitRepositories.filter(({ repositories }) =>
    namesRepository(repositories, `${place.owner}/${place.repo}`),
  );
  const listed = listedRemote(allowed, repository);
  if (listed) return listed;
  const { host, fullName } = parseGitAddress(repository);
  if (host !== parseGitAddress(own.url).host) throw new InputError("it is not among the operator's `gitRepositories`");
  return app.remote(await withinInstallation(app, place, fullName));
}
