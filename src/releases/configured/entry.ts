// Makes releases of one entry of the configuration.

import { ANY_PLACEHOLDER, placeholdersIn } from "../../config/placeholders.ts";
import type { ReleaseEntry } from "../../config/repository.ts";
import { assignment, keysOfPath } from "../../model/assignment.ts";
import type { ChartSource } from "../../model/object-sources.ts";
import type { Release, ReleasePolicy, StoredSource, ValuesLayer } from "../../model/release.ts";
import { chartKey, hasChart, newRelease } from "../../model/release.ts";
import type { ChartIndex } from "../../sources/chart/inputs.ts";
import { cleanPath, type Tree } from "../../sources/git/tree.ts";
import { releaseNameFor } from "../names.ts";
import type { Bindings, ChartMatch } from "./patterns.ts";
import { bindingsFromValues, chartsMatching, fill } from "./patterns.ts";

function storedSourceOf({ deployed }: ReleaseEntry, bindings: Bindings): StoredSource | undefined {
  const filled = (text: string | undefined): string | undefined => text && fill(text, bindings);
  if (deployed?.cluster) return { kind: "cluster", name: fill(deployed.cluster, bindings) };
  if (deployed?.ref) return { kind: "ref", ref: fill(deployed.ref, bindings) };
  if (!deployed?.file) return undefined;
  const path = cleanPath(fill(deployed.file, bindings));
  return { kind: "file", path, branch: filled(deployed.branch), repository: filled(deployed.repository) };
}

function policyOf(entry: ReleaseEntry, bindings: Bindings, otherwise: ReleasePolicy): ReleasePolicy {
  const filled = (text: string | undefined): string | undefined => text && fill(text, bindings);
  return {
    deployer: entry.deployer ?? otherwise.deployer,
    stored: storedSourceOf(entry, bindings),
    storageNamespace: filled(entry.storageNamespace) ?? otherwise.storageNamespace,
    maxAgeDays: entry.deployed?.maxAgeDays,
    always: entry.always,
    apply: entry.apply,
    group: filled(entry.group),
    env: entry.env && { ...entry.env, schema: filled(entry.env.schema) },
  };
}

/** A file that a placeholder names is a layer only where it exists, unless the entry is for one environment. */
function layersOf(entry: ReleaseEntry, bindings: Bindings, tree: Tree): ValuesLayer[] {
  const paths = entry.values.flatMap((pattern) => {
    const path = cleanPath(fill(pattern, bindings));
    if (pattern.includes("*")) return tree.glob(path);
    const isOptional = placeholdersIn(pattern).length > 0 && !entry.environment;
    return isOptional && !tree.find(path) ? [] : path;
  });
  return paths.map((path) => ({ kind: "file", path }));
}

/** The entry's settings on top of a release, which another tool's file or the entry's own `chart` defines. */
export function withEntry(entry: ReleaseEntry, release: Release, bindings: Bindings, tree: Tree): Release {
  const { source } = release;
  const set = Object.entries(entry.set).map(([path, value]) =>
    assignment(fill(path, bindings), typeof value === "string" ? fill(value, bindings) : value),
  );
  const { repository, kubeVersion, apiVersions, helm, supplied } = entry;
  const withCharts = (parts: Release[]): Release[] =>
    parts.map((part) => (hasChart(part) ? withEntry(entry, part, bindings, tree) : part));
  const others = source.otherSources;
  const patterns = entry.values.map((pattern) => fill(pattern, bindings));
  const chart = entry.from
    ? ""
    : (entry.manifests?.map((it) => cleanPath(fill(it, bindings))).join() ?? chartKey(release));
  const stated = JSON.stringify([chart, repository, patterns, entry.set, supplied, kubeVersion, apiVersions, helm]);
  return newRelease({
    id: {
      name: release.id.name,
      namespace: entry.namespace ? fill(entry.namespace, bindings) : release.id.namespace,
      environment: bindings.environment,
    },
    source: {
      ...source,
      definition: { ...source.definition, entry: stated },
      otherSources: others && { ...others, before: withCharts(others.before), after: withCharts(others.after) },
      values: [...source.values, ...layersOf(entry, bindings, tree)],
      set: [...source.set, ...set],
      supplied: [
        ...source.supplied,
        ...supplied.map(({ path, sample }) => ({ path: keysOfPath(fill(path, bindings)), sample })),
      ],
      // `apply` is policy. A switch to `server` shows in the source too, since that can only add conflicts.
      options: entry.apply === "server" ? { ...source.options, apply: "server" } : source.options,
      target: {
        kubeVersion: kubeVersion ?? source.target.kubeVersion,
        apiVersions: [...source.target.apiVersions, ...apiVersions],
        helm,
      },
    },
    policy: policyOf(entry, bindings, release.policy),
    inputs: release.inputs,
  });
}

/** What `{name}` may stand for in the values of a chart that is no pattern. Undefined leaves it to the files. */
function fixedName(entry: ReleaseEntry, match: ChartMatch, tree: Tree): string | undefined {
  if (match.bindings.name !== undefined) return match.bindings.name;
  if (!entry.values.some((pattern) => pattern.includes("{name}"))) return match.ownName;
  if (!entry.name || entry.name.includes("{name}")) return undefined;
  const perName = entry.values.filter((pattern) => pattern.includes("{name}"));
  const hasFiles = (name: string): boolean =>
    perName.some((pattern) => tree.glob(cleanPath(fill(pattern, { name }).replace(ANY_PLACEHOLDER, "*"))).length > 0);
  return hasFiles(match.ownName) ? match.ownName : entry.name;
}

/** The placeholders that the entry itself settles. */
export function fixedBindings({ environment, namespace }: ReleaseEntry): Bindings {
  const known: Bindings = {};
  if (environment && placeholdersIn(environment).length === 0) known.environment = environment;
  if (namespace && placeholdersIn(namespace).length === 0) known.namespace = namespace;
  return known;
}

export function inEnvironments(entry: ReleaseEntry, found: Bindings[]): Bindings[] {
  const chosen = entry.environments?.flatMap((environment) =>
    found.flatMap((it) => ((it.environment ?? environment) === environment ? { ...it, environment } : [])),
  );
  return (chosen ?? found).map((it) => (entry.environment ? { ...it, environment: fill(entry.environment, it) } : it));
}

function bindingsOf(entry: ReleaseEntry, match: ChartMatch, tree: Tree, otherNames: Set<string>): Bindings[] {
  const known = { ...match.bindings, name: fixedName(entry, match, tree), ...fixedBindings(entry) };
  // An application without a values file for an environment is not deployed there.
  const found = bindingsFromValues(entry.values, known, tree).filter(
    ({ name = "" }) => known.name !== undefined || name === match.ownName || !otherNames.has(name),
  );
  return inEnvironments(entry, found);
}

/** `otherNames` are those of other charts and entries, whose values files are not this chart's. */
export function releasesOfEntry(entry: ReleaseEntry, charts: ChartIndex, otherNames: Set<string>): Release[] {
  const { repository, version = "*" } = entry;
  return chartsMatching(entry, charts).flatMap((match) =>
    bindingsOf(entry, match, charts.tree, otherNames).map((found) => {
      const name = entry.name ? fill(entry.name, found) : releaseNameFor(found.name ?? match.ownName);
      const bindings = { ...found, namespace: found.namespace ?? fill(entry.namespace ?? "default", found) };
      const chart: ChartSource = repository
        ? { kind: "remote", repository, name: fill(match.chart, bindings), version }
        : { kind: "folder", path: match.chart };
      const id = { name, namespace: bindings.namespace };
      const bare = newRelease({ id, source: { definition: { describedIn: "configuration", lineage: [] }, chart } });
      return withEntry(entry, bare, bindings, charts.tree);
    }),
  );
}
