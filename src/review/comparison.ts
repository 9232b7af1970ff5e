import { isDeepStrictEqual } from "node:util";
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
import type { Merge } from "../sources/git/store.ts";
import { cleanPath, Tree } from "../sources/git/tree.ts";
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

/** Both commits skipped the same builds, and no new refusal hangs on whether one of those has the same fault. */
function isSkippingProven(base: Catalog, head: Catalog): boolean {
  if (base.skipped.length + head.skipped.length === 0) return true;
  const known = new Set(base.refusals.map(({ assumes }) => assumes));
  const hasNewDoubt = head.refusals.some(({ assumes }) => assumes !== undefined && !known.has(assumes));
  const reviewsUntouched = [...base.releases.values()].some(({ policy }) => policy.always);
  return !hasNewDoubt && !reviewsUntouched && isDeepStrictEqual(base.skipped.toSorted(), head.skipped.toSorted());
}

function openBoth(run: Run, baseTip: string, merged: Merge): Promise<[policy: Catalog, head: Catalog]> {
  const opening = baseCatalogAt(run, baseTip);
  return Promise.all([opening, catalogAt(run, merged.head, opening)]);
}

/** With only as much of discovery as the change can reach. */
async function openForChange(run: Run, baseTip: string, merged: Merge): Promise<[policy: Catalog, head: Catalog]> {
  const { store, sharedAs } = run.git;
  const [before, after] = await Promise.all([Tree.open(store, merged.base), Tree.open(store, merged.head)]);
  const skipsDiscovery = await differOnlyInProse(before, after);
  // The App keeps base's whole catalog, for other pull requests.
  const changed = sharedAs || merged.conflicted ? undefined : after.changedSince(before);
  const catalogs = await openBoth({ ...run, skipsDiscovery, changed }, baseTip, merged);
  return isSkippingProven(...catalogs) ? catalogs : openBoth(run, baseTip, merged);
}

/** `needsEveryRelease` is for a run that looks at untouched releases too. */
export async function openComparison(
  run: Run,
  baseTip: string,
  headCommit: string,
  needsEveryRelease = true,
): Promise<Comparison> {
  const merged = await run.git.store.merge(baseTip, headCommit);
  const [policy, head] = await (needsEveryRelease ? openBoth : openForChange)(run, baseTip, merged);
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
