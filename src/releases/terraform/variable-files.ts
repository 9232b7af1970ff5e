// What gives a root module's variables their values. Each `-var-file` that is found makes an environment.

import { posix } from "node:path";
import type { Json } from "../../kube/json.ts";
import { isMap } from "../../kube/json.ts";
import { searchTree } from "../../sources/git/search.ts";
import { cleanPath, foldersAround } from "../../sources/git/tree.ts";
import type { ExtractionContext } from "../extractor.ts";
import { guessEnvironment, isSampleName, isSharedLayer } from "../names.ts";
import { PastLimit } from "../scripts/limits.ts";
import { evaluate } from "./hcl/evaluate.ts";
import type { HclParser } from "./hcl/parser.ts";
import type { ValueMap } from "./hcl/value.ts";
import { attempt, fail, fromJson } from "./hcl/value.ts";
import { Budget } from "./limits.ts";
import type { BrokenFile, Module } from "./module.ts";
import { parseFile } from "./module.ts";
import { isExample } from "./roots.ts";

export interface VariableFile {
  path: string;
  values: ValueMap;
  /** The variables that it sets, or seems to where it is broken. */
  names: string[];
  broken?: BrokenFile;
  /** The folder of the module that its place or its name ties it to. */
  owner?: string;
}

/** The variables that something other than a `.tfvars` file may set. */
export interface OtherSettings {
  /** With `TF_VAR_name` or Terragrunt's inputs, which only beat the default. */
  byEnvironment: Set<string>;
  /** With `-var`, which beats every file. */
  byFlag: Set<string>;
}

/** One way to apply a root module. */
export interface Variables extends OtherSettings {
  /** The file that makes it an environment. */
  file?: string;
  environment?: string;
  /** The last one wins. */
  applied: VariableFile[];
  /** They may be applied as well. */
  doubtful: VariableFile[];
}

const VARIABLE_FILE = /\.tfvars(\.json)?$/;
const AUTOMATIC = /(^terraform|\.auto)\.tfvars(\.json)?$/;
const SCRIPTS = [
  "*.yml",
  "*.yaml",
  "*.sh",
  "*.bash",
  "*.mk",
  "*akefile",
  "*ustfile",
  "*enkinsfile",
  "*.env",
  "*.envrc",
];

const stemOf = (path: string): string => posix.basename(path).replace(VARIABLE_FILE, "");
const folderOf = (path: string): string => cleanPath(path, "..");
const namesIn = (text: string, pattern: RegExp): string[] => [...text.matchAll(pattern)].map(([, name = ""]) => name);

function variableFilePaths(context: ExtractionContext): string[] {
  const isUsed = (path: string): boolean => !isExample(context, path) && !isSampleName(stemOf(path));
  return context.tree.filesBelow("").filter((path) => VARIABLE_FILE.test(path) && isUsed(path));
}

function valuesOfJson(path: string, text: string): ValueMap | BrokenFile {
  try {
    const json: Json = JSON.parse(text);
    if (isMap(json)) return new Map(Object.entries(json).map(([name, value]) => [name, fromJson(value)]));
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
  }
  return { path, reason: "it is not a valid JSON object" };
}

function valuesOfHcl(parser: HclParser, path: string, text: string | undefined): ValueMap | BrokenFile {
  const body = parseFile(parser, path, text);
  if ("reason" in body) return body;
  const scope = { budget: new Budget(), names: new Map(), resolve: fail, call: fail };
  const values: ValueMap = new Map();
  for (const [name, { value, line }] of body.attributes) {
    const constant = attempt(() => evaluate(value, scope));
    if (constant === undefined) return { path, reason: `its value at line ${line} is not a constant` };
    values.set(name, constant);
  }
  return values;
}

function valuesOf(parser: HclParser, path: string, text: string | undefined): ValueMap | BrokenFile {
  try {
    return path.endsWith(".json") ? valuesOfJson(path, text ?? "") : valuesOfHcl(parser, path, text);
  } catch (error) {
    if (!(error instanceof PastLimit)) throw error;
    return { path, reason: error.message };
  }
}

/** As `prod/network.tfvars` is named after the module in `network`. */
function moduleNamedBy(path: string, folders: Set<string>): string | undefined {
  if (folders.has(folderOf(path)) || guessEnvironment(stemOf(path))) return undefined;
  const [only, other] = [...folders].filter((folder) => posix.basename(folder) === stemOf(path));
  return other === undefined ? only : undefined;
}

function withOwners(paths: string[], folders: Set<string>): Pick<VariableFile, "path" | "owner">[] {
  const named = new Map(paths.map((path) => [path, moduleNamedBy(path, folders)]));
  const ofManyModules = new Set(paths.filter((path) => named.get(path) !== undefined).map(folderOf));
  return paths.map((path) => {
    if (isSharedLayer(stemOf(path)) && ofManyModules.has(folderOf(path))) return { path };
    return { path, owner: named.get(path) ?? foldersAround(path).findLast((folder) => folders.has(folder)) };
  });
}

/** `folders` are those of all modules. The files of modules that are no `roots` are left out. */
export async function readVariableFiles(
  context: ExtractionContext,
  parser: HclParser,
  folders: Set<string>,
  roots: string[],
): Promise<VariableFile[]> {
  const files = withOwners(variableFilePaths(context), folders).filter(
    ({ owner }) => owner === undefined || roots.includes(owner),
  );
  const { texts } = await context.tree.textsAtHand(files.map(({ path }) => path));
  return files.map((file) => {
    const values = valuesOf(parser, file.path, texts.get(file.path));
    if (values instanceof Map) return { ...file, values, names: [...values.keys()] };
    const names = namesIn(texts.get(file.path) ?? "", /^(?: {0,4}")?([\w-]+)"?[ \t]*[=:]/gm);
    return { ...file, values: new Map(), names, broken: values };
  });
}

export async function readOtherSettings({ tree }: ExtractionContext): Promise<OtherSettings> {
  const found = async (words: string[], files: string[], pattern: RegExp): Promise<string[]> => {
    const { texts } = await tree.textsAtHand((await searchTree(tree, words, files)).map(({ path }) => path));
    return [...texts.values()].flatMap((text) => namesIn(text, pattern));
  };
  const exported = await found(["TF_VAR_"], SCRIPTS, /\bTF_VAR_(\w+)/g);
  const inputs = await found(["inputs"], ["*.hcl"], /(?<![\w-])([\w-]+)"?[ \t]*=/g);
  const flags = await found(["-var"], SCRIPTS, /-var[= ][\\"' ]{0,5}([\w-]+)=/g);
  return { byEnvironment: new Set([...exported, ...inputs]), byFlag: new Set(flags) };
}

/** Beside files that are named for environments, one that sets other variables is rather a further layer. */
function environmentsAmong(files: VariableFile[], nameOf: (file: VariableFile) => string): VariableFile[] {
  const named = files.filter((file) => guessEnvironment(nameOf(file)));
  const names = new Set(named.flatMap((file) => file.names));
  const isAlike = (file: VariableFile): boolean => named.includes(file) || file.names.some((it) => names.has(it));
  return files.filter((file) => !/secret/i.test(stemOf(file.path)) && (named.length === 0 || isAlike(file)));
}

export function variablesOfRoot({ folder, byAddress }: Module, all: VariableFile[], other: OtherSettings): Variables[] {
  const isDeclared = (name: string): boolean => byAddress.has(`var.${name}`);
  const isAutomatic = ({ path }: VariableFile): boolean =>
    folderOf(path) === folder && AUTOMATIC.test(posix.basename(path));
  const isOwn = ({ owner, names }: VariableFile): boolean => owner === folder || names.every(isDeclared);
  const isShared = ({ path }: VariableFile): boolean => isSharedLayer(stemOf(path));
  const nameOf = ({ path }: VariableFile): string => {
    const isOfModule = ["terraform", "variables", "vars", posix.basename(folder)].includes(stemOf(path));
    return isOfModule && folderOf(path) !== folder ? posix.basename(folderOf(path)) : stemOf(path);
  };
  const isLater = ({ path }: VariableFile): number => Number(path.includes(".auto."));

  const files = all.filter(({ owner, names }) => owner === folder || (owner === undefined && names.some(isDeclared)));
  const automatic = files.filter(isAutomatic).sort((a, b) => isLater(a) - isLater(b));
  const passed = files.filter((file) => !isAutomatic(file));
  const environments = environmentsAmong(
    passed.filter((file) => isOwn(file) && !isShared(file)),
    nameOf,
  );
  const layers = passed.filter((file) => !environments.includes(file));
  if (environments.length === 0) return [{ ...other, applied: automatic, doubtful: layers }];
  return environments.map((file) => {
    const liesAround = ({ path }: VariableFile): boolean => foldersAround(file.path).includes(folderOf(path));
    const isOfOther = (layer: VariableFile): boolean =>
      !liesAround(layer) && environments.some(({ path }) => folderOf(path) === folderOf(layer.path));
    const shared = layers.filter((layer) => isShared(layer) && liesAround(layer));
    return {
      ...other,
      file: file.path,
      environment: nameOf(file),
      applied: [...automatic, ...shared, file],
      doubtful: layers.filter((layer) => !shared.includes(layer) && !isOfOther(layer)),
    };
  });
}
