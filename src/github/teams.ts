import type { Membership } from "../review/acknowledgements.ts";
import { orMissing, statusOf } from "./api.ts";
import type { GitHubApp } from "./app.ts";
import type { JobTarget } from "./jobs.ts";

async function lacksPermission(app: GitHubApp, { owner, repo }: JobTarget): Promise<boolean> {
  const installation = await orMissing(app.call(({ rest }) => rest.apps.getRepoInstallation({ owner, repo })));
  return installation !== undefined && !installation.data.permissions?.members;
}

/** `team` is `organization/slug`. Someone who is only invited is no member. */
export async function membershipOf(
  app: GitHubApp,
  place: JobTarget,
  team: string,
  username: string,
): Promise<Membership> {
  const [org = "", slug = ""] = team.toLowerCase().split("/");
  const api = await app.repository(place.installation, place);
  try {
    const { data } = await api.rest.teams.getMembershipForUserInOrg({ org, team_slug: slug, username });
    return data.state === "active" ? "member" : "none";
  } catch (error) {
    if (statusOf(error) === 403 && !/rate limit/i.test(String(error))) return "hidden";
    if (statusOf(error) !== 404) throw error;
    // GitHub says the same of a team that it does not let us see.
    return (await lacksPermission(app, place)) ? "hidden" : "none";
  }
}
