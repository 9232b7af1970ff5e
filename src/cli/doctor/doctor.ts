import { namesTeams } from "../../config/approvers.ts";
import type { OperatorSettings } from "../../config/operator.ts";
import { groupBy } from "../../kube/json.ts";
import { catalogAt } from "../../releases/catalog.ts";
import type { Block, Item } from "../../report/blocks.ts";
import type { Format } from "../../report/formats.ts";
import { parseGitAddress } from "../../sources/git/address.ts";
import { readOperatorSettings } from "../../sources/settings.ts";
import { code, listed } from "../../text/phrases.ts";
import { withLocalRun } from "../local-run.ts";
import { print } from "../output.ts";
import type { Needs } from "./app.ts";
import type { Diagnosis } from "./diagnosis.ts";
import { ailing, well } from "./diagnosis.ts";
import { diagnoseReleases } from "./releases.ts";
import { diagnoseTools } from "./tools.ts";

interface DoctorFlags {
  repo: string;
  settings?: string;
  credentials?: string;
  repository?: string;
  format: Format;
}

interface Surveyed {
  diagnoses: Diagnosis[];
  repository?: string;
  needs: Needs;
}

function surveyRepository(flags: DoctorFlags, settings: OperatorSettings, isForApp: boolean): Promise<Surveyed> {
  return withLocalRun(flags, async (run, clone) => {
    const address = await clone.address();
    const repository = flags.repository ?? (address && parseGitAddress(address).fullName);
    const catalog = await catalogAt(run, await clone.workingTree());
    const diagnoses = await diagnoseReleases(run, catalog, settings, isForApp ? repository : undefined);
    if (isForApp && !repository) {
      const message = "the repository's name on GitHub is not known, so they were not checked";
      diagnoses.push({
        subject: "Installation and grants",
        status: "warning",
        message,
        remedy: "Pass `--repository`.",
      });
    }
    const { config } = catalog;
    const extended = catalog.extended.map((it) => it.repository);
    return {
      diagnoses,
      repository,
      needs: { keepsAudit: config.audit.enabled, namesTeams: namesTeams(config), extended },
    };
  });
}

function passwords({ chartRepositories, gitRepositories }: OperatorSettings): Diagnosis[] {
  const variables = [...chartRepositories.map((it) => it.passwordEnv), ...gitRepositories.map((it) => it.tokenEnv)];
  return variables.flatMap((name): Diagnosis[] =>
    name && !process.env[name]
      ? [
          {
            subject: "Settings",
            status: "error",
            message: `they name ${code(name)}, which is not set`,
            remedy: "Set that variable.",
          },
        ]
      : [],
  );
}

async function diagnose(flags: DoctorFlags): Promise<Diagnosis[]> {
  const tools = await diagnoseTools();
  const settings = await readOperatorSettings(flags.settings).catch(ailing("Settings", "Correct that file."));
  if ("status" in settings) return [...tools, settings];

  const { credentials } = flags;
  const isForApp = Boolean(credentials ?? process.env.APP_ID);
  const { diagnoses, repository, needs } = await surveyRepository(flags, settings, isForApp).catch(
    (error: unknown): Surveyed => {
      const fault = ailing("Releases", "To check them, run this in a clone or pass `--repo`.", "warning")(error);
      return { diagnoses: [fault], repository: flags.repository, needs: {} };
    },
  );
  const app = isForApp
    ? await (await import("./app.ts")).diagnoseApp(settings, { credentials, repository, needs })
    : [well("App", "none is configured, and a terminal or a workflow needs none")];
  return [...tools, ...passwords(settings), ...app, ...diagnoses];
}

function layoutOf(diagnoses: Diagnosis[]): Block[] {
  const alike = groupBy(diagnoses, ({ status, message }) => `${status} ${message}`).values();
  const items = [...alike].map((group): Item => {
    const { status, message, remedy } = group[0];
    const label = listed(group.map(({ subject }) => subject));
    return {
      tone: status === "ok" ? "good" : status,
      label,
      text: `${message}.`,
      lines: remedy ? [["Fix:", remedy]] : [],
    };
  });
  return [{ type: "list", items }];
}

export async function doctorCommand(flags: DoctorFlags): Promise<void> {
  const diagnoses = await diagnose(flags);
  process.exitCode = diagnoses.some(({ status }) => status === "error") ? 1 : 0;
  await print(flags.format, { version: 1, diagnoses }, () => layoutOf(diagnoses));
}
