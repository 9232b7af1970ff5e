import { posix } from "node:path";
import { Document } from "yaml";
import { repositoryConfigSchema } from "../config/repository.ts";
import { groupBy } from "../kube/json.ts";
import type { Definition, Release, ReleaseId } from "../model/release.ts";
import { chartKey, valuesFilesOf } from "../model/release.ts";
import type { ChartIndex } from "../sources/chart/inputs.ts";
import { cleanPath } from "../sources/git/tree.ts";
import { isWithin } from "./accounting/unmodelled.ts";
import type { Catalog } from "./catalog.ts";
import { releasesOfEntry } from "./configured/entry.ts";

const ADVICE = ` For each release, check its name and namespace, and say where it is deployed:
   deployed: { cluster: NAME }   a context of the kubeconfig, or a cluster that the App is granted
   deployed: { file: PATH }      a snapshot, or the output of helm get manifest
   deployed: { ref: BRANCH }     the git ref that is deployed; main only if every merge deploys`;

const MOST_PATHS_SPELLED_OUT = 3;

interface ChartEntry extends Partial<ReleaseId> {
  environments?: string[];
  chart: string;
  values?: string[];
}

/** Folders in place of their files, wherever a folder has several. */
function fewestPaths(paths: string[]): string[] {
  let places = [...new Set(paths)].sort();
  for (let depth = Math.max(...places.map((path) => path.split("/").length)) - 1; depth > 0; depth--) {
    if (places.length <= MOST_PATHS_SPELLED_OUT) break;
    const byFolder = groupBy(places, (path) => path.split("/").slice(0, depth).join("/"));
    places = [...byFolder].map(([folder, [first, other]]) => (other ? folder : first));
  }
  return places.filter(
    (path) =>
      !isWithin(
        places.filter((other) => other !== path),
        path,
      ),
  );
}

function spelledEntry(release: Release): ChartEntry {
  const values = valuesFilesOf(release.source);
  return { ...release.id, chart: chartKey(release) || ".", values: values.length > 0 ? values : undefined };
}

/** The release with placeholders for its name and environment. */
function patternEntry(release: Release): ChartEntry {
  const { name, environment } = release.id;
  const generalise = (path: string): string => {
    const steps = path
      .split("/")
      .map((step) => (step.replace(/\.ya?ml$/, "") === name ? step.replace(name, "{name}") : step));
    const general = steps.join("/");
    if (!environment) return general;
    const lastWord = new RegExp(`^(.*(?:^|[/._-]))${environment.replace(/\W/g, "\\$&")}(?=[/._-])`);
    return general.replace(lastWord, "$1{environment}");
  };
  const { chart, values, namespace } = spelledEntry(release);
  const pattern = posix.basename(chart) === name ? cleanPath(chart, "../{name}") : chart;
  return { name: pattern === chart ? name : undefined, namespace, chart: pattern, values: values?.map(generalise) };
}

const describe = (release: Release): string => JSON.stringify(spelledEntry(release));

/** The first of the entries that stands for exactly these releases. */
function exactEntry(entries: ChartEntry[], releases: Release[], charts: ChartIndex): ChartEntry | undefined {
  const wanted = releases.map(describe).sort().join();
  const chartNames = new Set(charts.folders.map((folder) => posix.basename(folder)));
  return entries.find((entry) => {
    const [parsed] = repositoryConfigSchema.safeParse({ releases: [entry] }).data?.releases ?? [];
    return parsed && releasesOfEntry(parsed, charts, chartNames).map(describe).sort().join() === wanted;
  });
}

function entriesFor(releases: [Release, ...Release[]], charts: ChartIndex): ChartEntry[] {
  const [first, other] = releases;
  if (!other) return [spelledEntry(first)];
  const pattern = patternEntry(first);
  const environments = [...new Set(releases.flatMap(({ id }) => id.environment ?? []))];
  const byChart = [...groupBy(releases, chartKey).values()];
  const general = byChart.length > 1 ? pattern : { ...pattern, name: first.id.name, chart: chartKey(first) || "." };
  const exact = exactEntry([general, { ...general, environments }], releases, charts);
  if (exact) return [exact];
  return byChart.length > 1 ? byChart.flatMap((some) => entriesFor(some, charts)) : releases.map(spelledEntry);
}

/** A configuration that stands for the discovered releases. */
export function suggestedConfig({ releases, charts }: Pick<Catalog, "releases" | "charts">): string {
  // What a guessed chart renders follows from that chart's entry.
  const isRendered = ({ file, lineage }: Definition): boolean => file !== undefined && charts.has(lineage[0] ?? file);
  const roots = [...releases.values()].filter(({ source }) => !isRendered(source.definition));
  // Another tool's files are named, not copied, so that the two cannot part.
  const defined = roots.flatMap(({ source: { definition } }) => (definition.file ? (definition.lineage[0] ?? []) : []));
  const [only, ...more] = defined.length > 0 ? fewestPaths(defined) : [];
  const from = only === undefined ? [] : [{ from: more.length > 0 ? [only, ...more] : only }];
  const guessed = roots.filter(({ source }) => !source.definition.file);
  const alike = groupBy(guessed, (release) => JSON.stringify(patternEntry(release)));
  const entries = [...from, ...[...alike.values()].flatMap((group) => entriesFor(group, charts))];
  const document = new Document({ releases: entries }, { aliasDuplicateObjects: false });
  return Object.assign(document, { commentBefore: ADVICE }).toString();
}
