// Finds the files that say what to apply, and run nothing.

import { posix } from "node:path";
import type { Entry, Tree } from "../sources/git/tree.ts";
import { foldersAround } from "../sources/git/tree.ts";
import type { Deploying } from "./deployers.ts";
import { foldersOf } from "./file-kinds.ts";
import type { Library } from "./library.ts";
import { KUSTOMIZATION } from "./library.ts";
import * as signs from "./signs.ts";
import { statementsOfData } from "./statements.ts";

const PATH_IN_OBJECT = /\b(?:paths?|chart)["']?: *[["']*([^\n,\]]+)|[\w./*$-]+\.(?:ya?ml|json)\b/g;

const IMPORTS_TEXT = /\bimport(?:str|bin)\s+@?["'][^"'\n]+["']/g;

/** Argo's projects share one API group. A workflow may run anything, and a rollout applies no file. */
function controllerOf(text: string): string | undefined {
  const tools = signs.CONTROLLERS.flatMap(([tool, group]) => (text.includes(group) ? tool : []));
  if (tools[0] !== "Argo CD" || text.includes("Application")) return tools[0];
  return tools[1] ?? (text.includes("Workflow") ? "Argo Workflows" : undefined);
}

/** A remote chart's definition often lies in a folder of that chart's name. */
function isNamesake(tree: Tree, path: string, statement: string): boolean {
  const name = /^chart["']?: *["']?([\w-]+)["']?\s*$/.exec(statement)?.[1];
  const namesakes = foldersAround(path).filter((folder) => posix.basename(folder) === name);
  return namesakes.length > 0 && !namesakes.some((folder) => foldersOf(tree).isChart(folder));
}

/** Kustomizations, the objects that tell a controller what to apply, and Jsonnet that takes files as they are. */
export async function findDefinitions(library: Library): Promise<Deploying> {
  const { tree } = library;
  const folders = foldersOf(tree);
  const isLive = ({ path }: Entry): boolean => !folders.isTestData(path);
  const groups = signs.CONTROLLERS.map(([, group]) => group);
  const definitions = (await library.search("data", groups)).filter(isLive);
  const kustomizations = tree.entries.filter((entry) => KUSTOMIZATION.test(entry.path) && isLive(entry));
  const importing = (await library.search("data", ["importstr", "importbin"])).filter(isLive);
  const jsonnet = importing.filter(({ path }) => /\.(jsonnet|libsonnet)$/.test(path));
  await library.load([...definitions, ...kustomizations, ...jsonnet]);

  const deploying: Deploying = new Map();
  for (const { path } of definitions) {
    const text = library.textOf(path) ?? "";
    const tool = controllerOf(text);
    if (tool === undefined) continue;
    // Values files are named from the folder of their chart.
    const named = [...text.matchAll(PATH_IN_OBJECT)].filter(([whole]) => !isNamesake(tree, path, whole));
    const paths = named.map(([whole, folder]) => (folder ? `cd ${folder}` : whole));
    deploying.set({ path, title: path, statements: statementsOfData(paths), names: [] }, { path, tool });
  }
  for (const part of kustomizations.flatMap((entry) => library.partsOf(entry))) {
    deploying.set(part, { path: part.path, tool: "Kustomize" });
  }
  for (const { path } of jsonnet) {
    const imports = library.textOf(path)?.match(IMPORTS_TEXT) ?? [];
    deploying.set({ path, title: path, statements: statementsOfData(imports), names: [] }, { path, tool: "Jsonnet" });
  }
  return deploying;
}
