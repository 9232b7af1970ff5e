import { posix } from "node:path";
import { matchesName } from "../../config/glob.ts";
import type { Limits } from "../../config/operator.ts";
import { assignment, type Release, releaseKey, releaseTitle } from "../../config/release.ts";
import type { ReleaseEntry } from "../../config/repository.ts";
import { code } from "../../text/phrases.ts";
import type { ChartIndex } from "../chart/inputs.ts";
import { InputError } from "../errors.ts";
import { cleanPath, type Tree } from "../git/tree.ts";
import { releaseNameFor } from "./conventions.ts";
import { type Discovery, discover } from "./discover.ts";

/** `*` stays within one folder name, and `**` spans any number of them. */
function matchesPath(pattern: string[], names: string[]): boolean {
  const span = pattern.indexOf("**");
  const filled =
    span < 0
      ? pattern
      : pattern.toSpliced(span, 1, ...Array<string>(Math.max(0, names.length - pattern.length + 1)).fill("*"));
  return filled.length === names.length && filled.every((part, index) => matchesName(part, names[index] ?? ""));
}

const matching = (paths: string[], pattern: string): string[] =>
  paths.filter((path) => matchesPath(cleanPath(pattern).split("/"), path.split("/")));

function filesMatching(tree: Tree, pattern: string): string[] {
  const folder = tree.find(cleanPath(pattern.slice(0, pattern.lastIndexOf("/", pattern.indexOf("*")) + 1)));
  const entries = typeof folder === "object" ? tree.below(folder) : [];
  return matching(
    entries.flatMap(({ path, type }) => (type === "folder" ? [] : path)),
    pattern,
  );
}

/** What stands for `{placeholder}` in a path that matches the pattern. */
function captured(pattern: string, path: string, placeholder: string): string {
  const parts = cleanPath(pattern).split("/");
  const index = parts.findIndex((part) => part.includes(placeholder));
  const [before = "", after = ""] = parts[index]?.split(placeholder) ?? [];
  const name = path.split("/").at(parts.slice(0, index).includes("**") ? index - parts.length : index) ?? "";
  return name.slice(before.length, name.length - after.length);
}

const wildcards = (pattern: string): string => pattern.replace(/\{(name|environment)\}/g, "*");

function chartsOf(entry: ReleaseEntry, charts: ChartIndex): { chart: string; name: string }[] {
  const pattern = entry.chart ?? "";
  if (entry.repository) return [{ chart: pattern, name: pattern }];
  const isPattern = wildcards(pattern).includes("*");
  const folders = isPattern
    ? matching(charts.folders, wildcards(pattern)).filter((folder) => charts.metadata(folder)?.type !== "library")
    : [cleanPath(pattern)];
  return folders.map((chart) => ({
    chart,
    name: pattern.includes("{name}")
      ? captured(pattern, chart, "{name}")
      : posix.basename(chart) || (charts.metadata(chart)?.name ?? ""),
  }));
}

function* expand(entry: ReleaseEntry, charts: ChartIndex): Generator<Release> {
  const { tree } = charts;
  for (const { chart, name } of chartsOf(entry, charts)) {
    const perEnvironment = entry.values
      .filter((file) => file.includes("{environment}"))
      .map((file) => file.replaceAll("{name}", name));
    const found = perEnvironment.flatMap((pattern) =>
      filesMatching(tree, wildcards(pattern)).map((file) => captured(pattern, file, "{environment}")),
    );
    const environments = entry.environment
      ? [entry.environment]
      : (entry.environments ?? (perEnvironment.length > 0 ? [...new Set(found)] : [undefined]));
    for (const environment of environments) {
      const fill = (text: string): string =>
        text.replaceAll("{name}", name).replaceAll("{environment}", environment ?? "");
      const fillAll = <Fields extends object>(fields: Fields): Fields =>
        Object.assign(
          {},
          fields,
          ...Object.entries(fields).map(([key, value]) => typeof value === "string" && { [key]: fill(value) }),
        );
      // An application without a values file for an environment is not deployed there.
      if (!entry.environment && perEnvironment.length > 0 && !found.includes(environment ?? "")) continue;
      yield {
        name: entry.name ? fill(entry.name) : releaseNameFor(name),
        namespace: fill(entry.namespace ?? "default"),
        environment,
        group: entry.group && fill(entry.group),
        chart: entry.repository ? { repository: entry.repository, name: chart, version: entry.version ?? "*" } : chart,
        values: entry.values.flatMap((pattern) => {
          const isOptional = fill(pattern) !== pattern && !entry.environment;
          const files = pattern.includes("*") ? filesMatching(tree, fill(pattern)) : [cleanPath(fill(pattern))];
          return files.filter((file) => !isOptional || tree.find(file)).map((file) => ({ file }));
        }),
        set: Object.entries(entry.set).map(([path, value]) =>
          assignment(path, typeof value === "string" ? fill(value) : value),
        ),
        kubeVersion: entry.kubeVersion,
        apiVersions: entry.apiVersions,
        helm: entry.helm,
        apply: entry.apply,
        deployer: entry.deployer ?? "helm",
        deployed: entry.deployed && fillAll(entry.deployed),
        env: entry.env && fillAll(entry.env),
        entry: JSON.stringify([
          entry.from ?? chart,
          entry.repository,
          entry.values.map(fill),
          entry.set,
          entry.kubeVersion,
          entry.apiVersions,
          entry.helm,
        ]),
      };
    }
  }
}

/** The entry's settings on top of a release that another tool's file defines. */
function adopt(entry: ReleaseEntry, defined: Release, charts: ChartIndex): Release {
  const environment = entry.environment ?? defined.environment;
  const asChart = {
    ...entry,
    chart: defined.name,
    name: defined.name,
    environment,
    environments: undefined,
    namespace: entry.namespace ?? defined.namespace,
  };
  const [own = defined] = expand(asChart, charts);
  return {
    ...defined,
    ...Object.fromEntries(Object.entries(own).filter(([, value]) => value !== undefined)),
    chart: defined.chart,
    deployer: entry.deployer ?? defined.deployer,
    values: [...defined.values, ...own.values],
    set: [...defined.set, ...own.set],
    apiVersions: [...defined.apiVersions, ...own.apiVersions],
  };
}

/** The releases that the configuration's entries stand for in one tree. */
export async function configuredReleases(
  entries: ReleaseEntry[],
  charts: ChartIndex,
  limits: Limits,
): Promise<Discovery> {
  const defined = entries.some(({ from }) => from) ? await discover(charts, limits) : { releases: [], unfollowed: [] };
  const releases = new Map<string, Release>();
  const unfollowed: Discovery["unfollowed"] = [];
  for (const entry of entries) {
    const { from, name = "*" } = entry;
    const isMeant = (file = ""): boolean => from !== undefined && matching([file], from).length > 0;
    const chosen = defined.releases.filter((release) => isMeant(release.definedIn) && matchesName(name, release.name));
    const expanded = from ? chosen.map((release) => adopt(entry, release, charts)) : [...expand(entry, charts)];
    unfollowed.push(...defined.unfollowed.filter(({ file }) => isMeant(file)));
    if (expanded.length === 0)
      throw new InputError(`the configuration's entry for ${code(from ?? entry.chart ?? "")} matches no release`);
    for (const release of expanded) {
      if (releases.has(releaseKey(release))) {
        throw new InputError(
          `the configuration names ${code(releaseTitle(release))} twice; give each an \`environment\` of its own`,
        );
      }
      releases.set(releaseKey(release), release);
    }
  }
  return { releases: [...releases.values()], unfollowed };
}
