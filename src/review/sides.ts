import { releaseKey } from "../config/release.ts";
import { type Report, WHOLE_RELEASE } from "../report/report.ts";
import { suggestedConfig } from "../report/suggested-config.ts";
import { appliesTo } from "../rules/support/intent.ts";
import type { FetchChart } from "../sources/chart/assemble.ts";
import { InputError } from "../sources/errors.ts";
import { cleanPath } from "../sources/git/tree.ts";
import { code, listed } from "../text/phrases.ts";
import type { Run } from "./engine.ts";
import type { Pair } from "./plan.ts";
import { problemFrom } from "./problems.ts";
import { chartFetcher, isSelected, openSide, type Side } from "./side.ts";

export interface Sides {
  base: Side;
  head: Side;
  /** The tip of the base branch, which `base` is too unless the merge conflicts. */
  policy: Side;
  fetchChart: FetchChart;
  conflicted: boolean;
}

export async function openSides(run: Run, baseTip: string, headCommit: string): Promise<Sides> {
  const merged = await run.store.sides(baseTip, headCommit);
  const [policy, head] = await Promise.all([openSide(run, baseTip), openSide(run, merged.head)]);
  // After a conflict the files are the merge base's, but the policy is still today's.
  const older = merged.conflicted ? await openSide(run, merged.base) : policy;
  const releases = new Map(
    [...older.releases].map(([key, release]) => [key, { ...release, deployed: policy.releases.get(key)?.deployed }]),
  );
  const base = merged.conflicted ? { ...older, releases } : policy;
  return { base, head, policy, fetchChart: chartFetcher(run, policy), conflicted: merged.conflicted };
}

/** A mistyped flag must not read as "no release is touched". */
export function requireNamedRelease(run: Run, { base, head }: Sides): void {
  const { release, only = {} } = run.overrides;
  const paths = release ? [String(release.chart), ...release.values.map(({ file }) => file)] : [];
  const missing = paths.find((path) => ![base, head].some(({ tree }) => typeof tree.find(path) === "object"));
  if (missing !== undefined) throw new InputError(head.tree.whyMissing(missing));
  const metadata = cleanPath(String(release?.chart), "Chart.yaml");
  if (release && !metadata.includes(".tgz/") && ![base, head].some(({ tree }) => tree.find(metadata))) {
    throw new InputError(`${code(metadata)} does not exist; paths are relative to the repository's root`);
  }
  const filters = Object.values(only).filter((value) => value !== undefined);
  if (
    filters.length > 0 &&
    !head.fault &&
    ![...base.releases.values(), ...head.releases.values()].some((it) => isSelected(run, it))
  ) {
    throw new InputError(`no release matches ${listed(filters.map(code))}`);
  }
}

/** Reports what is wrong with, or only guessed about, the two sides as a whole. */
export function describeSides({ base, head, policy, conflicted }: Sides, touched: Pair[], report: Report): void {
  if (policy.fault) report.errors.push(problemFrom(policy.fault));
  if (head.fault && head.fault.message !== policy.fault?.message) report.errors.push(problemFrom(head.fault));
  const [onBase] = report.errors;
  if (onBase && policy.fault && !head.fault)
    Object.assign(onBase, { message: `on the base branch, ${onBase.message}`, file: undefined });
  for (const release of head.isGuessed ? [] : head.releases.values()) {
    const { chart } = release;
    const isUnwatched =
      typeof chart === "string" &&
      typeof head.tree.find(chart) !== "object" &&
      !touched.some((pair) => releaseKey(pair.head) === releaseKey(release));
    if (isUnwatched)
      report.errors.push(problemFrom(new InputError(`the chart ${head.tree.whyMissing(chart)}`), release));
  }
  for (const intent of touched.length > 0 ? policy.config.intent : []) {
    const isIdle = ![...policy.releases.values()].some((release) => appliesTo(intent, release));
    if (isIdle)
      report.notChecked.push({ what: `the intent ${code(intent.reason)}`, reason: "it applies to no release" });
  }
  if (conflicted)
    report.notChecked.push({
      what: "the merged result",
      reason: "head conflicts with base, so it was compared with their merge base instead",
    });
  for (const { file, reason } of head.unfollowed) {
    if (base.tree.file(file)?.id !== head.tree.file(file)?.id)
      report.notChecked.push({ what: WHOLE_RELEASE, reason: `${code(file)} changed, but ${reason}` });
    else if (touched.length > 0) report.notes.push(`Seen but not followed: ${code(file)}, since ${reason}.`);
  }
  if (!head.isGuessed || touched.length === 0) return;
  const guesses = touched.map(({ head: { definedIn, chart, values } }) =>
    code(definedIn ?? values.at(-1)?.file ?? (String(chart) || ".")),
  );
  report.notes.unshift(`No releases are configured, so they were guessed from ${listed(guesses)}.`);
  report.suggestedConfig = suggestedConfig([...head.releases.values()]);
}
