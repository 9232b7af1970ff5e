import { posix } from "node:path";
import type { Release } from "../../config/release.ts";
import { groupBy } from "../../kube/json.ts";
import { cleanPath, type Tree } from "../git/tree.ts";

const VALUES_FOLDERS = ["values", "envs", "env", "environments"];
const SHARED = /^(common|base|defaults?|global|shared|values)$/;
const NO_ENVIRONMENT = /(^|[-_.])(schema|examples?|sample|template|lint|ci|secrets?|enc)($|[-_.])/;

/** A name that Helm takes for a release. */
export function releaseNameFor(chartName: string): string {
  return (
    chartName
      .toLowerCase()
      .replace(/[^a-z\d-]+/g, "-")
      .slice(0, 53)
      .replace(/^-+|-+$/g, "") || "release"
  );
}

function yamlBelow(tree: Tree, folder: string): { file: string; names: string[] }[] {
  const entry = tree.find(folder);
  const files =
    typeof entry === "object"
      ? tree.below(entry).filter(({ path, type }) => type !== "folder" && /\.ya?ml$/.test(path))
      : [];
  const start = typeof entry === "object" && entry.path ? entry.path.length + 1 : 0;
  return files.map(({ path }) => ({
    file: path,
    names: path
      .slice(start)
      .replace(/\.ya?ml$/, "")
      .split("/"),
  }));
}

const afterValues = (name: string): string => name.replace(/^values[-._](?=.)/, "");

function environmentFiles(tree: Tree, chart: string, isOnlyChart: boolean): { environment: string; file: string }[] {
  const beside = yamlBelow(tree, chart).flatMap(({ file, names: [name = "", ...deeper] }) =>
    deeper.length === 0 && afterValues(name) !== name ? { environment: afterValues(name), file } : [],
  );
  if (beside.length > 0) return beside;
  const own = posix.basename(chart);
  for (const [index, parent] of [chart, cleanPath(chart, ".."), cleanPath(chart, "../.."), ""].entries()) {
    const found = VALUES_FOLDERS.flatMap((folder) => yamlBelow(tree, cleanPath(parent, folder))).flatMap(
      ({ file, names }) => {
        const rest = names.filter((name, position) => name !== own && !(name === "values" && position > 0));
        const isOurs = index === 0 || isOnlyChart || names.includes(own);
        return isOurs && rest.length === 1 && rest[0] ? { environment: afterValues(rest[0]), file } : [];
      },
    );
    if (found.length > 0) return found;
  }
  return [];
}

/** One release for each environment that the chart's values files suggest; else one with its defaults. */
export function guessReleases(tree: Tree, chart: string, chartName: string, isOnlyChart: boolean): Release[] {
  const files = environmentFiles(tree, chart, isOnlyChart).filter(
    ({ environment }) => !NO_ENVIRONMENT.test(environment),
  );
  const shared = files.filter(({ environment }) => SHARED.test(environment));
  const environments = groupBy(
    files.filter((file) => !shared.includes(file)),
    ({ environment }) => environment,
  );
  const release = (own: typeof files, environment?: string): Release => ({
    name: releaseNameFor(chartName),
    namespace: "default",
    environment,
    chart,
    values: [...shared, ...own].map(({ file }) => ({ file })),
    set: [],
    apiVersions: [],
    deployer: "helm",
  });
  return environments.size > 0
    ? [...environments].map(([environment, own]) => release(own, environment))
    : [release([])];
}
