import { pino } from "pino";
import type { OperatorSettings } from "../../config/operator.ts";
import { orMissing } from "../../github/api.ts";
import { GitHubApp } from "../../github/app.ts";
import { appManifest } from "../../github/manifest.ts";
import { readEnvironment } from "../../server/environment.ts";
import { WEBHOOK_PATH } from "../../server/routes.ts";
import { tipsOf } from "../../sources/git/ask.ts";
import { code, listed } from "../../text/phrases.ts";
import type { Diagnosis } from "./diagnosis.ts";
import { ailing, well } from "./diagnosis.ts";

interface Rights {
  permissions?: Record<string, string | undefined>;
  events?: string[];
}

/** What the repository's configuration asks of the App. */
export interface Needs {
  keepsAudit?: boolean;
  namesTeams?: boolean;
  /** The repositories whose policy it extends. */
  extended?: string[];
}

const LEVELS = ["read", "write", "admin"];
/** GitHub sends these to every App that may write checks, whether it has asked for them or not. */
const IMPLIED_EVENTS = ["check_run", "check_suite"];
const FOR_TEAMS = " (the organization permission Members, for the teams in `acknowledge`)";

function lackOf({ permissions = {}, events = [] }: Rights, { keepsAudit, namesTeams }: Needs): string[] {
  const { default_permissions, default_events } = appManifest();
  const { members, ...always } = default_permissions;
  const needed = Object.entries({
    ...always,
    ...(namesTeams && { members: "read" }),
    ...(keepsAudit && { issues: "write" }),
  });
  const tooLow = needed.filter(([name, level]) => LEVELS.indexOf(permissions[name] ?? "") < LEVELS.indexOf(level));
  const unheard = default_events.filter((event) => !events.includes(event) && !IMPLIED_EVENTS.includes(event));
  return [
    ...tooLow.map(([name, level]) => `${code(`${name}: ${level}`)}${name === "members" ? FOR_TEAMS : ""}`),
    ...unheard.map((event) => `the event ${code(event)}`),
  ];
}

function judgeRights(subject: string, rights: Rights, needs: Needs, remedy: string): Diagnosis {
  const lacking = lackOf(rights, needs);
  if (lacking.length === 0) return well(subject, "it has the permissions and events that it needs");
  return { subject, status: "error", message: `it lacks ${listed(lacking, 12)}`, remedy };
}

async function webhook(app: GitHubApp): Promise<Diagnosis> {
  const { data } = await app.call(({ rest }) => rest.apps.listWebhookDeliveries({ per_page: 1 }));
  const status = data[0]?.status_code;
  if (status === undefined) return well("Webhook", "GitHub has sent nothing yet");
  if (status >= 200 && status < 300) return well("Webhook", "the last delivery arrived");
  const remedy =
    status === 401
      ? "Set WEBHOOK_SECRET to the secret in the App's settings."
      : `Start the App, and see that its webhook address leads to ${code(WEBHOOK_PATH)} on it.`;
  return { subject: "Webhook", status: "error", message: `the last delivery got ${status || "no answer"}`, remedy };
}

async function installation(app: GitHubApp, fullName: string, needs: Needs): Promise<Diagnosis> {
  const [owner = "", repo = ""] = fullName.split("/");
  const subject = `Installation on ${code(fullName)}`;
  const found = await orMissing(app.call(({ rest }) => rest.apps.getRepoInstallation({ owner, repo })));
  if (!found || found.data.suspended_at) {
    const message = found ? "it is suspended" : "the App is not installed there";
    return {
      subject,
      status: "error",
      message,
      remedy: "Install the App on that repository, from its page on GitHub.",
    };
  }
  await tipsOf(app.remote(await app.repository(found.data.id, { owner, repo })), ["HEAD"]);
  return judgeRights(
    subject,
    found.data,
    needs,
    "Grant them to the App, and accept that in the installation's settings.",
  );
}

export async function diagnoseApp(
  settings: OperatorSettings,
  { credentials, repository, needs }: { credentials?: string; repository?: string; needs: Needs },
): Promise<Diagnosis[]> {
  try {
    const app = new GitHubApp(await readEnvironment(settings, credentials), settings, pino());
    const { data } = await app.call(({ rest }) => rest.apps.getAuthenticated());
    const wayOut = "See that this machine reaches GitHub, with HTTPS_PROXY and SSL_CERT_FILE if it needs them.";
    return [
      well("Credentials", `they are those of ${code(data?.slug ?? "")}`),
      judgeRights("App", data ?? {}, needs, "Add them under Permissions & events, in the App's settings."),
      await webhook(app).catch(ailing("Webhook", wayOut)),
      ...(await Promise.all(
        [repository ?? [], needs.extended ?? []]
          .flat()
          .map((name) => installation(app, name, needs).catch(ailing("Installation", wayOut))),
      )),
    ];
  } catch (error) {
    const remedy = "Check APP_ID, the private key and GITHUB_API_URL, or register an App with `serve --setup`.";
    return [ailing("Credentials", remedy)(error)];
  }
}
