// Cuts a file into the parts that run, or are used, apart from one another: jobs, targets, blocks and variables.

import { posix } from "node:path";
import yaml from "js-yaml";
import type { Json, JsonMap } from "../kube/json.ts";
import { isMap } from "../kube/json.ts";
import type { YamlLimits } from "../kube/yaml.ts";
import { parseYaml, YamlError } from "../kube/yaml.ts";
import type { Entry } from "../sources/git/tree.ts";
import { cleanPath } from "../sources/git/tree.ts";
import { partsOfCiFile, partsOfTaskSettings } from "./ci-parts.ts";
import type { FileKind } from "./file-kinds.ts";
import { kindOf, TASK_SETTINGS } from "./file-kinds.ts";
import type { Part } from "./part.ts";
import { task, variable } from "./part.ts";
import type { Statement } from "./statements.ts";
import { linesOf, statementsOfData, statementsOfScript, tellingStatements } from "./statements.ts";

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

/** A section starts at each line that matches, and the lines ahead of the first are one too. */
function sectionsOf(lines: string[], start: RegExp): [first: string, rest: string[]][] {
  const sections: [string, string[]][] = [["", []]];
  for (const line of lines) {
    if (start.test(line)) sections.push([line, []]);
    else sections.at(-1)?.[1].push(line);
  }
  return sections;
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
