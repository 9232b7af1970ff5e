import type { Release } from "../model/release.ts";
import { chartFolderOf, hasChart, releaseKey, valuesFilesOf } from "../model/release.ts";
import type { Run } from "../pipeline/run.ts";
import { isSelected } from "../pipeline/run.ts";
import type { Catalog } from "../releases/catalog.ts";
import { baseCatalogAt, catalogAt } from "../releases/catalog.ts";
import { chartFetcher } from "../releases/outside.ts";
import type { Pair } from "../releases/pairing.ts";
import { differOnlyInProse } from "../releases/prose.ts";
import type { Scope } from "../report/report.ts";
import type { FetchChart } from "../sources/chart/assemble.ts";
import { InputError } from "../sources/errors.ts";
import { cleanPath } from "../sources/git/tree.ts";
import { code, listed } from "../text/phrases.ts";
import { mayHoldSecrets } from "../values/files.ts";

/** The commits of one pull request, each with what it deploys. */
export interface Comparison {
  base: Catalog;
  head: Catalog;
  /** The tip of the base branch, which `base` is too unless the merge conflicts. */
  policy: Catalog;
  fetchChart: FetchChart;
  conflicted: boolean;
}

/** After a conflict the files are the merge base's, but the state is still where today's policy says. */
function withStateOf(policy: Catalog, older: Catalog): Catalog {
  const releases = new Map<string, Release>();
  for (const [key, release] of older.releases) {
    releases.set(key, { ...release, policy: { ...release.policy, stored: policy.releases.get(key)?.policy.stored } });
  }
  return { ...older, releases };
}

/** `needsEveryRelease` is for a run that looks at untouched releases too. */
export async function openComparison(
  whole: Run,
  baseTip: string,
  headCommit: string,
  needsEveryRelease = true,
): Promise<Comparison> {
  const { store } = whole.git;
  const merged = await store.merge(baseTip, headCommit);
  const run = {
    ...whole,
    skipsDiscovery: !needsEveryRelease && (await differOnlyInProse(store, merged.base, merged.head)),
  };
  const opening = baseCatalogAt(run, baseTip);
  const [policy, head] = await Promise.all([opening, catalogAt(run, merged.head, opening)]);
  const base = merged.conflicted ? withStateOf(policy, await catalogAt(run, merged.base)) : policy;
  return { base, head, policy, fetchChart: chartFetcher(run, policy), conflicted: merged.conflicted };
}

function requireFilesOf({ source }: Release, { base, head }: Comparison): void {
  const chart = chartFolderOf(source) ?? "";
  const exists = (path: string): boolean => [base, head].some(({ tree }) => typeof tree.find(path) === "object");
  const required = valuesFilesOf(source).filter((path) => !mayHoldSecrets(path));
  const missing = [chart, ...required].find((path) => !exists(path));
  if (missing !== undefined) throw new InputError(head.tree.whyMissing(missing));
  const metadata = cleanPath(chart, "Chart.yaml");
  if (!chart.endsWith(".tgz") && ![base, head].some(({ tree }) => tree.find(metadata))) {
    throw new InputError(`${code(metadata)} does not exist; paths are relative to the repository's root`);
  }
}

/** A mistyped flag must not read as "no release is touched". */
export function requireNamedRelease(run: Run, comparison: Comparison): void {
  const { base, head } = comparison;
  if (run.origin.kind === "flags" && hasChart(run.origin.release)) requireFilesOf(run.origin.release, comparison);
  const filters = Object.values(run.selection.only).filter((value) => value !== undefined);
  const isMatched = [...base.releases.values(), ...head.releases.values()].some((release) => isSelected(run, release));
  if (filters.length > 0 && !head.fault && !isMatched)
    throw new InputError(`no release matches ${listed(filters.map(code))}`);
}

/** Policy goes by the environment that the base branch gives a release, whatever the pull request calls that. */
export function releaseOnBase(scope: Scope, { policy }: Comparison, pairs: Pair[]): Release | undefined {
  const id = { name: scope.release ?? "", namespace: scope.releaseNamespace ?? "", environment: scope.environment };
  const key = releaseKey({ id });
  const pair = pairs.find(({ head }) => releaseKey(head) === key);
  return policy.releases.get(key) ?? pair?.base ?? pair?.head;
}
