// Guesses a chart's values files from their names, their places and their keys.

import { posix } from "node:path";
import { groupBy } from "../../kube/json.ts";
import { oncePer } from "../../kube/memo.ts";
import { cleanPath, type Tree } from "../../sources/git/tree.ts";

export interface EnvironmentFile {
  environment: string;
  path: string;
}

const VALUES_FOLDERS = ["values", "envs", "env", "environments"];
/** These hold all sorts of YAML, so only a file's keys can tell. */
const GENERAL_FOLDERS = ["config", "configs", "deploy", "deployments", "overrides", "stages", "clusters"];

const isYaml = (path: string): boolean => /\.ya?ml$/.test(path);

/** `prod` of `values-prod`, `values.prod` or `prod-values`. */
const withoutValuesWord = (name: string): string => name.replace(/^values[-._](?=.)|(?<=.)[-._]values$/, "");

/** Each YAML file below the folder, with the names that lead from the folder to it. */
function yamlBelow(tree: Tree, folder: string): { path: string; names: string[] }[] {
  const start = tree.folder(folder)?.path ?? "";
  return tree
    .filesBelow(folder)
    .filter(isYaml)
    .map((path) => ({
      path,
      names: path
        .slice(start === "" ? 0 : start.length + 1)
        .replace(/\.ya?ml$/, "")
        .split("/"),
    }));
}

const namedValuesByFolder = oncePer((tree: Tree) => {
  const files = yamlBelow(tree, "").flatMap(({ path, names }) => {
    const name = names.at(-1) ?? "";
    const environment = withoutValuesWord(name);
    return environment === name ? [] : { environment, path };
  });
  return groupBy(files, ({ path }) => cleanPath(path, ".."));
});

/** `values-ENV.yaml` and the like, directly in the folder. */
function namedValuesIn(tree: Tree, folder: string): EnvironmentFile[] {
  const start = tree.folder(folder);
  return (start && namedValuesByFolder(tree).get(start.path)) ?? [];
}

/** `ENV.yaml`, `ENV/values.yaml`, and either with the chart's name as one more step. */
function environmentsIn(tree: Tree, folder: string, chartName: string): (EnvironmentFile & { namesChart: boolean })[] {
  return yamlBelow(tree, folder).flatMap(({ path, names }) => {
    const [name, ...more] = names.filter((it, index) => it !== chartName && !(it === "values" && index > 0));
    if (!name || more.length > 0) return [];
    return { environment: withoutValuesWord(name), path, namesChart: names.includes(chartName) };
  });
}

export interface Search {
  tree: Tree;
  chart: string;
  isOnlyChart: boolean;
  /** Those of the files whose keys are this chart's more than any other's. */
  fitting(files: EnvironmentFile[]): Promise<EnvironmentFile[]>;
}

async function inValuesFolders(
  { tree, chart, isOnlyChart, fitting }: Search,
  parent: string,
): Promise<EnvironmentFile[]> {
  const files = VALUES_FOLDERS.flatMap((folder) =>
    environmentsIn(tree, cleanPath(parent, folder), posix.basename(chart)),
  );
  if (parent === chart || isOnlyChart) return files;
  const named = files.filter(({ namesChart }) => namesChart);
  return named.length > 0 ? named : fitting(files);
}

function inGeneralFolders({ tree, chart, fitting }: Search, parent: string): Promise<EnvironmentFile[]> {
  return fitting(
    GENERAL_FOLDERS.flatMap((folder) => environmentsIn(tree, cleanPath(parent, folder), posix.basename(chart))),
  );
}

/** The files of the nearest place that has any. */
export async function environmentFiles(search: Search): Promise<EnvironmentFile[]> {
  const { tree, chart, fitting } = search;
  const around = cleanPath(chart, "..");
  const parents = [...new Set([chart, around, cleanPath(chart, "../.."), ""])];
  const places = [
    async () => namedValuesIn(tree, chart),
    ...parents.map((parent) => () => inValuesFolders(search, parent)),
    () => fitting(namedValuesIn(tree, around)),
    ...parents.map((parent) => () => inGeneralFolders(search, parent)),
  ];
  for (const look of places) {
    const files = await look();
    if (files.length > 0) return files;
  }
  return [];
}
