// Cuts a CI file, or the settings of a task runner, into its jobs.

import type { Json, JsonMap } from "../kube/json.ts";
import { isMap, mapAt, mapsAt } from "../kube/json.ts";
import { labelsOfJob, statementsOfJob } from "./job-statements.ts";
import type { Part } from "./part.ts";
import { task, variable } from "./part.ts";
import type { Statement } from "./statements.ts";
import { statementsOfData } from "./statements.ts";
import { taskSettingsIn } from "./task-settings.ts";

const HOLDS_JOBS = /^(jobs|tasks|commands|scripts|workflows|stages)$/;
const SHARED =
  /^(on|true|env|defaults?|variables|vars|inputs|parameters|substitutions|before_script|includes?|dotenv)$/;
const NO_JOB = /^(name|run-name|description|permissions|concurrency|orbs|version|trigger|pr|pool|cache|workflow)$/;

/** A job gets another's outputs only while it `needs` that one. Any other entry there only says when it runs. */
function outputsNeeded({ needs = [] }: JsonMap, statements: Statement[]): Statement[] {
  const isRead = (name: Json): boolean => statements.some(({ text }) => text.includes(`needs.${name}.outputs`));
  return statementsOfData(
    [needs]
      .flat()
      .filter(isRead)
      .map((name) => `needs: ${name}`),
  );
}

function jobsOf(path: string, key: string, holder: Json): Part[] {
  if (key === "workflows") {
    const calls = Object.values(mapAt(holder)).flatMap((workflow) => mapAt(workflow).jobs ?? []);
    return jobsOf(path, "jobs", calls);
  }
  if (Array.isArray(holder)) {
    const titleOf = (job: JsonMap): string =>
      String(job.name ?? job.stage ?? job.job ?? job.deployment ?? Object.keys(job)[0]);
    return holder.filter(isMap).map((job) => ({
      path,
      title: titleOf(job),
      labels: labelsOfJob(job),
      statements: statementsOfJob(job),
      names: [],
    }));
  }
  return Object.entries(mapAt(holder)).map(([title, job]) => {
    const statements = statementsOfJob(job, isMap(job) ? [] : ["run"]);
    // GitHub's jobs hand on outputs, and never run one another.
    const isOfGitHub = isMap(job) && ("runs-on" in job || "uses" in job || path.includes(".github/"));
    const labels = labelsOfJob(job);
    if (!isOfGitHub) return { ...task(path, title, statements), labels };
    return {
      path,
      title,
      labels,
      statements: [...statements, ...outputsNeeded(job, statements)],
      names: [`${path} needs.${title}`],
    };
  });
}

export function partsOfCiFile(path: string, document: JsonMap): Part[] {
  if (path.endsWith("package.json")) {
    const version = { path, title: "", statements: statementsOfJob(document.version ?? "", ["version"]), names: [] };
    return [version, ...jobsOf(path, "scripts", document.scripts ?? {})];
  }
  return Object.entries(document).flatMap(([key, child]): Part[] => {
    // Drone and others run each step in a container of its own.
    const isJobEach = key === "steps" && mapsAt(child).some(({ image }) => image);
    if (HOLDS_JOBS.test(key) || isJobEach) return jobsOf(path, key, child);
    if (NO_JOB.test(key)) return [];
    const statements = statementsOfJob(child, SHARED.test(key) ? [key] : []);
    const title = /^(runs|steps|spec|phases)$/.test(key) ? path : key;
    return [
      {
        path,
        title,
        labels: labelsOfJob(child),
        statements,
        names: [`${path} ${key}`],
        isCallable: key.startsWith("."),
        isShared: SHARED.test(key),
      },
    ];
  });
}

export function partsOfTaskSettings(path: string, text: string): Part[] | undefined {
  const settings = taskSettingsIn(path, text);
  if (!settings) return undefined;
  const variables = Object.entries(settings.env).map(([name, value]) =>
    variable(path, name, [JSON.stringify({ [name]: value })]),
  );
  return [...variables, ...jobsOf(path, "tasks", settings.tasks)];
}
