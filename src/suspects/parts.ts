// Cuts a file into the parts that run, or are used, apart from one another: jobs, targets, blocks and variables.

import { posix } from "node:path";
import yaml from "js-yaml";
import type { Json, JsonMap } from "../kube/json.ts";
import { isMap, mapAt, mapsAt } from "../kube/json.ts";
import type { YamlLimits } from "../kube/yaml.ts";
import { parseYaml, YamlError } from "../kube/yaml.ts";
import type { Entry } from "../sources/git/tree.ts";
import { cleanPath } from "../sources/git/tree.ts";
import type { FileKind } from "./file-kinds.ts";
import { kindOf, TASK_SETTINGS } from "./file-kinds.ts";
import { statementsOfJob } from "./job-statements.ts";
import type { Statement } from "./statements.ts";
import { linesOf, statementsOfData, statementsOfScript, tellingStatements } from "./statements.ts";
import { taskSettingsIn } from "./task-settings.ts";

export interface Part {
  path: string;
  title: string;
  statements: Statement[];
  /** The names by which other parts use it, each with the file or folder in which it holds. See `namesUsedBy`. */
  names: string[];
  /** Whoever uses it runs it. */
  isCallable?: boolean;
  /** It applies to all the other parts of its file. */
  isShared?: boolean;
}

/** The scopes of names that hold in the whole repository. */
const TASKS = ":task";
const VARIABLES = ":variable";

const RUNS_TASK = /\b(make|task|just|npm|yarn|pnpm|bun|mise|devbox|poe|pdm)\b/i;
const TERRAFORM = /\.(tf|tofu|tfvars(\.json)?)$|terragrunt\.hcl$/;
const VERSION_CONSTRAINT = /\b(required_)?version *= *"[^"]*"/g;
const STARTS_BLOCK =
  /^(resource|data|ephemeral|module|variable|output|locals|provider|terraform|moved|removed|import|check) *["{]/;
const MAKEFILE = /([Mm]akefile[^/]*|[Jj]ustfile|\.(mk|just))$/;
const ANSIBLE_VARIABLES = /(^|\/)((group|host)_vars\/.*|(defaults|vars)\/[^/]+\.ya?ml)$/;

export const isTerraform = (path: string): boolean => TERRAFORM.test(path);

/** Whether some of the file may bear on a deploy while the rest does not. */
export function hasParts(file: Pick<Entry, "path" | "isExecutable">): boolean {
  return kindOf(file) === "script" || ANSIBLE_VARIABLES.test(file.path);
}

export const usesVariable = (part: Part, name: string): boolean => namesUsedBy(part).includes(`${VARIABLES} ${name}`);

export function namesUsedBy({ path, statements }: Part): string[] {
  const folder = cleanPath(path, "..");
  const names = statements.flatMap(({ text }) => {
    const words = text.match(/\.?\w[\w-]*(:[\w-]+)*/g) ?? [];
    const references = text.match(/\b(var|local|needs|data\.\w+)\.[\w-]+/g) ?? [];
    const variables = text.match(/(?<=\$[({]?|\{\{[^{}]{0,80}?\b|\bvar\.)\w+/g) ?? [];
    return [
      ...[...words, ...references].map((name) => `${path} ${name}`),
      ...references.map((name) => `${folder} ${name}`),
      ...variables.map((name) => `${VARIABLES} ${name}`),
      ...(RUNS_TASK.test(text) ? words.map((name) => `${TASKS} ${name.replace(/.*:/, "")}`) : []),
    ];
  });
  return [...new Set(names)];
}

/** A section starts at each line that matches, and the lines ahead of the first are one too. */
function sectionsOf(lines: string[], start: RegExp): [first: string, rest: string[]][] {
  const sections: [string, string[]][] = [["", []]];
  for (const line of lines) {
    if (start.test(line)) sections.push([line, []]);
    else sections.at(-1)?.[1].push(line);
  }
  return sections;
}

function task(path: string, title: string, statements: Statement[]): Part {
  const names = [`${path} ${title}`, `${TASKS} ${title.replace(/.*:/, "")}`];
  return { path, title, statements, names, isCallable: true };
}

function variable(path: string, title: string, lines: string[]): Part {
  return { path, title: "", statements: statementsOfData(lines), names: [`${VARIABLES} ${title}`] };
}

function partsOfMakefile(path: string, lines: string[]): Part[] {
  return sectionsOf(lines, /^\S/).flatMap(([first, rest]): Part[] => {
    const assigned = /^(?:export +|override +|define +(?=(\w+)))?([\w.-]+) *([:?+!]*=|$)/.exec(first);
    const target = /^@?([\w%/.-]+)[^=:]*:(?!=)(.*)/.exec(first);
    const recipe = statementsOfScript(rest.map((line) => line.replace(/^(\t| {2,4})/, "")));
    // What is exported reaches every command, whether or not that names it.
    const isShared = first.startsWith("export") || (!assigned && !target);
    if (isShared)
      return [{ path, title: "", statements: [...statementsOfData([first]), ...recipe], names: [], isShared }];
    if (assigned) return [variable(path, assigned[2] ?? "", [first, ...rest])];
    const [, name = "", needs = ""] = target ?? [];
    return name.startsWith(".") ? [] : [task(path, name, [...statementsOfData([` ${needs}`]), ...recipe])];
  });
}

function partsOfTerraform(path: string, lines: string[]): Part[] {
  const folder = cleanPath(path, "..");
  if (path.endsWith(".hcl")) return [{ path, title: "", statements: statementsOfData(lines), names: [] }];
  const block = (name: string, own: string[]): Part => {
    const statements = statementsOfData(own.filter((line) => !/^\s*description\s*=/.test(line)));
    const spaced = statements.map((it) => ({ ...it, text: it.text.replace(/\s+=/, " =") }));
    return { path, title: "", statements: spaced, names: [`${folder} ${name}`] };
  };
  const keyOf = (line: string): string => line.trim().split(/[\s=]/)[0] ?? "";
  const start = path.endsWith(".tfvars") ? /^[a-z_][\w-]* *=/i : STARTS_BLOCK;
  return sectionsOf(lines, start).flatMap(([first, rest]) => {
    const [type, ...labels] = first.match(/[\w-]+/g) ?? [];
    if (path.endsWith(".tfvars")) return variable(path, keyOf(first), [first, ...rest]);
    // The versions of Terraform and its providers are a tool's.
    if (type === "terraform")
      return block(
        type,
        [first, ...rest].map((line) => line.replace(VERSION_CONSTRAINT, "")),
      );
    if (type !== "locals")
      return block([type?.replace("variable", "var"), ...labels].slice(0, type === "data" ? 3 : 2).join("."), [
        first,
        ...rest,
      ]);
    const indent = /^\s*/.exec(rest[0] ?? "")?.[0];
    const locals = sectionsOf(rest, new RegExp(`^${indent}[\\w-]+ *=`));
    const inline = [...first.matchAll(/([\w-]+) *=/g)].map(([, name]) => block(`local.${name}`, [first]));
    return [...inline, ...locals.map(([line, more]) => block(`local.${keyOf(line)}`, [line, ...more]))];
  });
}

function partsOfJenkinsfile(path: string, lines: string[]): Part[] {
  return sectionsOf(lines, /^\s*stage\s*\(/).map(([first, rest]) => ({
    path,
    title: first,
    statements: statementsOfScript(rest),
    names: [],
    isShared: first === "",
  }));
}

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
    return holder
      .filter(isMap)
      .map((job) => ({ path, title: titleOf(job), statements: statementsOfJob(job), names: [] }));
  }
  return Object.entries(mapAt(holder)).map(([title, job]) => {
    const statements = statementsOfJob(job, isMap(job) ? [] : ["run"]);
    // GitHub's jobs hand on outputs, and never run one another.
    const isOfGitHub = isMap(job) && ("runs-on" in job || "uses" in job || path.includes(".github/"));
    if (!isOfGitHub) return task(path, title, statements);
    return {
      path,
      title,
      statements: [...statements, ...outputsNeeded(job, statements)],
      names: [`${path} needs.${title}`],
    };
  });
}

function partsOfCiFile(path: string, document: JsonMap): Part[] {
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
        statements,
        names: [`${path} ${key}`],
        isCallable: key.startsWith("."),
        isShared: SHARED.test(key),
      },
    ];
  });
}

function partsOfTaskSettings(path: string, text: string): Part[] | undefined {
  const settings = taskSettingsIn(path, text);
  if (!settings) return undefined;
  const variables = Object.entries(settings.env).map(([name, value]) =>
    variable(path, name, [JSON.stringify({ [name]: value })]),
  );
  return [...variables, ...jobsOf(path, "tasks", settings.tasks)];
}

/** With every scalar as it is written, so that `1.10` is not `1.1`. Undefined for text that is no mapping. */
function documentsIn(text: string, limits: YamlLimits): JsonMap[] | undefined {
  try {
    // The first reading holds the limits.
    if (!parseYaml(text, limits).every(isMap)) return undefined;
    return (yaml.loadAll(text, null, { schema: AS_WRITTEN, json: true }) as Json[]).filter(isMap);
  } catch (error) {
    if (error instanceof YamlError || error instanceof yaml.YAMLException) return undefined;
    throw error;
  }
}

const AS_WRITTEN = yaml.FAILSAFE_SCHEMA.extend({
  implicit: [new yaml.Type("tag:yaml.org,2002:merge", { kind: "scalar", resolve: (text) => text === "<<" })],
  explicit: (["scalar", "sequence", "mapping"] as const).map((kind) => new yaml.Type("", { kind, multi: true })),
});

export function partsOf(path: string, kind: FileKind, text: string, limits: YamlLimits): Part[] {
  const lines = linesOf(text);
  const whole = (statements: Statement[]): Part[] => [{ path, title: path, statements, names: [] }];
  if (kind === "data" && ANSIBLE_VARIABLES.test(path)) {
    return sectionsOf(lines, /^\w+:/).map(([first, rest]) =>
      variable(path, first.replace(/:.*/s, ""), [first, ...rest]),
    );
  }
  if (kind === "data") return whole(tellingStatements(lines));
  if (kind !== "script") return whole(statementsOfData(lines));
  if (path.endsWith(".tfvars.json")) {
    const [variables] = documentsIn(text, limits) ?? [];
    if (variables)
      return Object.entries(variables).map(([name, value]) =>
        variable(path, name, [JSON.stringify({ [name]: value })]),
      );
  } else if (isTerraform(path)) return partsOfTerraform(path, lines);
  if (TASK_SETTINGS.test(path)) return partsOfTaskSettings(path, text) ?? whole(statementsOfScript(lines));
  if (MAKEFILE.test(path)) return partsOfMakefile(path, lines);
  if (/jenkinsfile/i.test(posix.basename(path))) return partsOfJenkinsfile(path, lines);
  const documents = /\.(ya?ml|json)$/.test(path) ? documentsIn(text, limits) : undefined;
  return documents?.flatMap((document) => partsOfCiFile(path, document)) ?? whole(statementsOfScript(lines));
}
