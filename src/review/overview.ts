// What is wrong with, or only guessed about, the two commits as a whole.

import { CONFIG_FILES } from "../config/repository.ts";
import { chartFolderOf, chartKey, partsOf, releaseKey, valuesFilesOf } from "../model/release.ts";
import { problemFrom } from "../pipeline/problems.ts";
import type { Catalog } from "../releases/catalog.ts";
import type { Pair } from "../releases/pairing.ts";
import { suggestedConfig } from "../releases/suggested-config.ts";
import type { NotChecked, Problem, ReviewReport } from "../report/report.ts";
import { appliesTo } from "../rules/variant-drift/intent.ts";
import { InputError } from "../sources/errors.ts";
import { code, listed } from "../text/phrases.ts";
import type { Comparison } from "./comparison.ts";

/** A broken configuration must not stand in the way of its own mending. */
function onlyMendsConfiguration({ base, head, policy }: Comparison): boolean {
  if (!policy.fault || head.fault) return false;
  const changed = head.tree.changedSince(base.tree);
  return changed.length > 0 && changed.every((path) => CONFIG_FILES.some((name) => name === path));
}

function mended(comparison: Comparison): NotChecked[] {
  if (!onlyMendsConfiguration(comparison)) return [];
  const reason = `this change mends it, so read the new file as a whole. It had: ${comparison.policy.fault?.message}`;
  return [{ what: "the policy of the base branch", reason, rulesOutSuccess: true }];
}

function configurationProblems(comparison: Comparison): Problem[] {
  if (onlyMendsConfiguration(comparison)) return [];
  const { head, policy } = comparison;
  const onBase = policy.fault && problemFrom(policy.fault);
  const onHead = head.fault && problemFrom(head.fault);
  if (onBase && !onHead) return [{ ...onBase, message: `on the base branch, ${onBase.message}`, file: undefined }];
  return [onBase, onHead?.id === onBase?.id ? undefined : onHead].filter((problem) => problem !== undefined);
}

/** A configured release without a chart would never be touched, and so never reviewed. */
function missingCharts({ head }: Comparison, touched: Pair[]): Problem[] {
  const reviewed = new Set(touched.map((pair) => releaseKey(pair.head)));
  return [...head.releases].flatMap(([key, release]) => {
    const chart = release.source.definition.describedIn === "configuration" ? chartFolderOf(release.source) : undefined;
    if (chart === undefined || typeof head.tree.find(chart) === "object" || reviewed.has(key)) return [];
    return problemFrom(new InputError(`the chart ${head.tree.whyMissing(chart)}`), release);
  });
}

function idleIntents({ config, releases }: Catalog): NotChecked[] {
  return config.intent
    .filter((intent) => ![...releases.values()].some((release) => appliesTo(intent, release)))
    .map(({ reason }) => ({ what: `the intent ${code(reason)}`, reason: "it applies to no release" }));
}

const CONFLICT: NotChecked = {
  what: "the merged result",
  reason: "head conflicts with base, so it was compared with their merge base instead",
};

function sourceNote(touched: Pair[]): string {
  const places = touched.map(
    ({ head }) => head.source.definition.file ?? valuesFilesOf(head.source).at(-1) ?? (chartKey(head) || "."),
  );
  return `No releases are configured, so they were taken from ${listed(places.map(code))}.`;
}

const MOST_LINES_TO_PASTE = 60;

/** A configuration that lacked the untouched releases would hide them, so a long one is left to `init`. */
function offerOf(head: Catalog, touched: Pair[]): Pick<ReviewReport, "notes" | "suggestedConfig"> {
  const config = suggestedConfig(head);
  if (config.split("\n").length <= MOST_LINES_TO_PASTE)
    return { notes: [sourceNote(touched)], suggestedConfig: config };
  return { notes: [`${sourceNote(touched)} \`chart-drift init\` writes the configuration.`] };
}

export function overviewOf(
  comparison: Comparison,
  touched: Pair[],
): Pick<ReviewReport, "errors" | "notChecked" | "notes" | "suggestedConfig"> {
  const { head, policy, conflicted } = comparison;
  const isGuessing = head.isDiscovered && touched.length > 0;
  const offer = isGuessing ? offerOf(head, touched) : { notes: [] };
  const assumed = touched.flatMap((pair) => partsOf(pair.head)).flatMap(({ source }) => source.notes ?? []);

  return {
    errors: [...configurationProblems(comparison), ...missingCharts(comparison, touched)],
    notChecked: [
      ...mended(comparison),
      ...(touched.length > 0 ? idleIntents(policy) : []),
      ...(conflicted ? [CONFLICT] : []),
    ],
    ...offer,
    notes: [...offer.notes, ...new Set(assumed)],
  };
}
