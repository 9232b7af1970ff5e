// Builds a chart with all its dependencies in memory, so that Helm never resolves or fetches anything.

import { createHash } from "node:crypto";
import type { Limits } from "../../config/operator.ts";
import { groupBy } from "../../kube/json.ts";
import type { RemoteChart } from "../../model/object-sources.ts";
import type { DependencyStep } from "../../model/options.ts";
import { code } from "../../text/phrases.ts";
import { ChartError } from "../errors.ts";
import { cleanPath, type Tree } from "../git/tree.ts";
import { encryptionOf, placeholderKind } from "../text.ts";
import { expandArchive, type Files } from "./archive.ts";
import { Budget } from "./budget.ts";
import { readFolder } from "./folder.ts";
import { readHelmignore } from "./helmignore.ts";
import { isLockStale } from "./lock.ts";
import { type ChartMetadata, type Dependency, readMetadata } from "./metadata.ts";
import { inRange } from "./version.ts";

export interface WantedChart extends RemoteChart {
  /** For a dependency: the folder of the chart that has it. */
  neededBy?: string;
}

export type FetchChart = (chart: WantedChart) => Promise<Buffer>;

/** One chart or subchart, under each of its names. */
interface Home {
  /** How Helm's output and errors name it: `web/charts/cache`. */
  logical: string;
  /** Its prefix in `Chart.files`. */
  prefix: string;
  /** Its folder in the repository, unless it came from an archive. */
  folder?: string;
}

export interface Chart {
  metadata: ChartMetadata;
  files: Files;
  digest: string;
  homes: Home[];
  /** The folders and archives of the repository that it was read from. */
  sources: string[];
  staleDependencies: { name: string; vendored: string; wanted: string; file: string }[];
  /** The path of a Chart.lock that is out of step, where the deploy may build by it. */
  staleLock?: string;
}

interface Unit {
  files: Files;
  metadata: ChartMetadata;
  folder?: string;
}

/** Matches a path of `Chart.files`. */
export const IN_CRDS_FOLDER = /^(charts\/sub\d+\/)*crds\//;

const DEEPEST_SUBCHART = 12;

/** The lock's version, while Chart.yaml still allows it. */
const wantedVersion = ({ locked, version }: Dependency): string =>
  locked && inRange(locked, version) ? locked : version || "*";

export function localDependencyPath({ repository }: Dependency, folder: string): string | undefined {
  const path = repository?.startsWith("file://") ? repository.slice("file://".length) : undefined;
  return path === undefined || path.startsWith("/") ? path : cleanPath(folder, path);
}

/** Helm puts a dependency into `charts/` as an archive, and then loads the folder through its `.helmignore`. */
async function refuseIfIgnored(
  tree: Tree,
  folder: string,
  { name, version }: { name: string; version: string },
  step: DependencyStep,
): Promise<void> {
  if (step === "in-memory" || !(await readHelmignore(tree, folder)).hides(`charts/${name}-${version}.tgz`)) return;
  throw new ChartError(`it hides the archive of the dependency ${code(name)}, so Helm finds that missing`, {
    file: { path: cleanPath(folder, ".helmignore") },
  });
}

export async function assembleChart(
  tree: Tree,
  root: string | RemoteChart,
  fetchChart: FetchChart,
  limits: Limits,
  step: DependencyStep = "unknown",
): Promise<Chart> {
  const budget = new Budget(limits);
  const chart: Omit<Chart, "metadata" | "digest"> = { files: new Map(), homes: [], sources: [], staleDependencies: [] };

  const unitOf = (files: Files, name: string, folder?: string): Unit => {
    if (!files.has("Chart.yaml")) throw new ChartError(`${code(name || ".")} has no Chart.yaml`);
    return { files, folder, metadata: readMetadata((file) => files.get(file), name, limits) };
  };
  const fromArchive = async (archive: Buffer, name: string): Promise<Unit> =>
    unitOf(await expandArchive(archive, name, budget), name);
  const load = async (source: string | WantedChart): Promise<Unit> => {
    if (typeof source !== "string") return fromArchive(await fetchChart(source), source.name);
    chart.sources.push(source);
    if (source.endsWith(".tgz") && tree.file(source)) return fromArchive(await tree.bytes(source), source);
    return unitOf(await readFolder(tree, source, budget), source, source);
  };

  async function vendoredIn({ files, folder }: Unit): Promise<Unit[]> {
    const inCharts = [...files].filter(([path]) => /^charts\/[^._]/.test(path));
    const units: Unit[] = [];
    for (const [name, entries] of groupBy(inCharts, ([path]) => path.split("/")[1] ?? "")) {
      const place = cleanPath(folder ?? "", "charts", name);
      const own = new Map(entries.map(([path, content]) => [path.slice(`charts/${name}/`.length), content]));
      const archive = own.get("");
      if (!archive) units.push(unitOf(own, place, folder === undefined ? undefined : place));
      else if (name.endsWith(".tgz")) units.push(await fromArchive(archive, place));
    }
    return units;
  }

  async function resolve(parent: Unit, dependency: Dependency, subcharts: Unit[]): Promise<void> {
    const { name, repository } = dependency;
    const version = wantedVersion(dependency);
    const namesakes = subcharts.filter(({ metadata }) => metadata.name === name);
    if (namesakes.some(({ metadata }) => inRange(metadata.version, version))) return;
    const file = cleanPath(parent.folder ?? "", "Chart.yaml");
    const [vendored] = namesakes;
    const isOnlyOneWanted = parent.metadata.dependencies.filter((other) => other.name === name).length === 1;
    if (vendored && (isOnlyOneWanted || parent.folder === undefined)) {
      if (parent.folder !== undefined)
        chart.staleDependencies.push({ name, vendored: vendored.metadata.version, wanted: version, file });
      return;
    }
    // A packaged chart carries its dependencies: it may not send us anywhere.
    if (parent.folder === undefined) return;
    if (!repository)
      throw new ChartError(`the dependency ${code(name)} names no repository, and is not in \`charts/\``, {
        file: { path: file },
      });
    if (parent === top) {
      await refuseIfIgnored(tree, parent.folder, { name, version }, step);
      lacksDependencies = true;
    }
    const unit = await load(
      localDependencyPath(dependency, parent.folder) ?? { repository, name, version, neededBy: parent.folder },
    );
    if (!inRange(unit.metadata.version, dependency.version)) {
      const cause = `the dependency ${code(name)} is at ${code(unit.metadata.version)}, outside ${code(dependency.version ?? "*")}`;
      throw new ChartError(cause, { file: { path: file } });
    }
    subcharts.push(unit);
  }

  async function place(unit: Unit, prefix: string, logicalNames: string[]): Promise<void> {
    if (prefix.split("/").length > 2 * DEEPEST_SUBCHART)
      throw new ChartError("its dependencies lead in a circle, or nest too deep");
    for (const logical of logicalNames) chart.homes.push({ logical, prefix, folder: unit.folder });
    for (const [path, content] of unit.files) {
      if (path.startsWith("charts/")) continue;
      const placeholder = /^(values\.yaml|templates\/.*)$/.test(path) ? placeholderKind(content) : undefined;
      if (placeholder && !(encryptionOf(content) === "SOPS" && path.startsWith("templates/"))) {
        throw new ChartError(`it is ${placeholder}`, { file: { path: cleanPath(unit.folder ?? prefix, path) } });
      }
      chart.files.set(prefix + path, content);
    }
    const subcharts = await vendoredIn(unit);
    for (const dependency of unit.metadata.dependencies) await resolve(unit, dependency, subcharts);
    for (const [index, subchart] of subcharts.entries()) {
      const { name } = subchart.metadata;
      const aliases = unit.metadata.dependencies.flatMap((it) => (it.name === name && it.alias) || []);
      const names = logicalNames.flatMap((logical) => [name, ...aliases].map((alias) => `${logical}/charts/${alias}`));
      await place(subchart, `${prefix}charts/sub${index}/`, names.slice(0, 100));
    }
  }

  const top = await load(root);
  let lacksDependencies = false;
  await place(top, "", [top.metadata.name]);
  const mayBuild = step === "builds" || (lacksDependencies && (step === "builds-if-missing" || step === "unknown"));
  if (mayBuild && top.folder !== undefined && isLockStale(top.files, limits)) {
    chart.staleLock = cleanPath(top.folder, "Chart.lock");
  }
  const hash = createHash("sha256");
  for (const [path, content] of chart.files) hash.update(`${path}\0${content.length}\0`).update(content);
  chart.homes.sort((a, b) => b.logical.length - a.logical.length);
  return { ...chart, metadata: top.metadata, digest: hash.digest("hex") };
}

export interface ChartFile {
  /** Its path in the repository, or Helm's name for it where it is not there. */
  path: string;
  isInRepository: boolean;
  content: Buffer;
}

/** The file that Helm calls `logical`, if the chart has one. */
export function locate(chart: Chart, logical: string): ChartFile | undefined {
  for (const home of chart.homes) {
    const rest = logical.slice(home.logical.length + 1);
    const content = logical.startsWith(`${home.logical}/`) ? chart.files.get(home.prefix + rest) : undefined;
    if (!content) continue;
    const path = home.folder === undefined ? logical : cleanPath(home.folder, rest);
    return { path, isInRepository: home.folder !== undefined, content };
  }
  return undefined;
}
