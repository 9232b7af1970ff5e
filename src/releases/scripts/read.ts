// Reads the scripts, Makefiles and CI files that call Helm or kubectl, or that lead to one that does.

import type { Json, JsonMap } from "../../kube/json.ts";
import { isLeaf, mapAt, newMap } from "../../kube/json.ts";
import type { YamlLimits } from "../../kube/yaml.ts";
import { tryParseValues } from "../../model/values-paths.ts";
import type { Calls } from "./calls.ts";
import type { ScriptFiles } from "./files.ts";
import { Make } from "./makefile.ts";
import { Shell } from "./shell.ts";
import { absolutePath, markComputed } from "./unknowns.ts";
import { withExports, withVariables } from "./variables.ts";
import { Workflows } from "./workflow.ts";
import { newWorld } from "./world.ts";

export interface Reading {
  calls: Calls;
  /** The files that it ran in turn, which are then not read on their own. */
  called: string[];
  /** The files on the way that have a syntax error. */
  malformed: string[];
}

export interface Scripts {
  texts: Map<string, string>;
  files: ScriptFiles;
  limits: YamlLimits;
  /** Whether the text names the tool, or a file that leads to it. */
  mayDeploy(text: string): boolean;
}

const isMakefile = (path: string): boolean => /(^|\/)(GNU)?[Mm]akefile$|\.mk$/.test(path);
const isYamlFile = (path: string): boolean => /\.ya?ml$/.test(path);
const isWorkflow = (path: string): boolean => path.startsWith(".github/") && isYamlFile(path);

/** CircleCI, GitLab and Azure keep their scripts under a few keys, and variables beside them. */
function* scriptsInCiFile(node: Json, inherited: JsonMap): Generator<{ text: string; variables: JsonMap }> {
  const variables = newMap(inherited, mapAt(node, "variables"), mapAt(node, "environment"));
  for (const [key, child] of isLeaf(node) ? [] : Object.entries(node ?? {})) {
    const lines = /^(run|command|script|bash)$/.test(key) ? [child].flat() : [];
    if (lines.length > 0 && lines.every(isLeaf)) {
      const text = lines
        .join("\n")
        .replace(/<<\s*([\w.-]+)\s*>>|\$\{\{(.{0,1000}?)\}\}/g, (match) => markComputed(match));
      yield { text, variables };
    } else yield* scriptsInCiFile(child, variables);
  }
}

function runCiFile(shell: Shell, path: string, document: JsonMap): void {
  for (const { text, variables } of scriptsInCiFile(document, {})) {
    const literals = Object.entries(variables).flatMap(([name, value]) =>
      isLeaf(value) && /^[\w./-]+$/.test(String(value)) ? [[name, [String(value)]]] : [],
    );
    shell.calls.startRun();
    shell.run(
      text,
      [withExports(withVariables(newWorld(), Object.fromEntries(literals)), Object.keys(variables))],
      [path],
    );
  }
}

export function callsIn(path: string, { texts, files, limits, mayDeploy }: Scripts): Reading {
  const scripts = new Map([...texts].filter(([name]) => !isYamlFile(name) && !isMakefile(name)));
  const shell = new Shell(files, scripts, mayDeploy);
  const documents = new Map<string, JsonMap | undefined>();
  const documentAt = (name: string): JsonMap | undefined => {
    const text = texts.get(name);
    if (text !== undefined && !documents.has(name)) documents.set(name, tryParseValues(Buffer.from(text), limits));
    return documents.get(name);
  };
  const text = texts.get(path) ?? "";
  shell.calls.startRun();
  if (isWorkflow(path)) new Workflows(shell, (name) => (isWorkflow(name) ? documentAt(name) : undefined)).run([path]);
  else if (isMakefile(path)) new Make(shell, path).run(text);
  else if (isYamlFile(path)) runCiFile(shell, path, documentAt(path) ?? {});
  else shell.run(text, [withVariables(newWorld(), { "0": [absolutePath(path)] })], [path]);
  return { calls: shell.calls, called: [...shell.called], malformed: [...shell.malformed] };
}
