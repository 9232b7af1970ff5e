import { indexById } from "../kube/object.ts";
import { classifyChanges } from "../report/classes.ts";
import { diffLines, maskFor } from "../report/diff.ts";
import { type Problem, type ReleaseSummary, WHOLE_RELEASE } from "../report/report.ts";
import type { Unchecked } from "../rules/rule.ts";
import type { Change, RenderFailure } from "../rules/support/change.ts";
import { ChartError, InputError, PassingError } from "../sources/errors.ts";
import { compareCharts } from "./chart-change.ts";
import { readContract } from "./contract.ts";
import { findDeadValues } from "./dead-values.ts";
import { notConsulted, readState, renderContext, withLive } from "./deployed.ts";
import type { Run } from "./engine.ts";
import { uncommittedValues } from "./layers.ts";
import type { Pair } from "./plan.ts";
import { describeChartError, problemFrom } from "./problems.ts";
import { orChartError, type RenderContext, type Rendering, renderRelease } from "./render.ts";
import { Upgrades } from "./scenarios.ts";
import { type Settled, settle } from "./settle.ts";
import type { Sides } from "./sides.ts";
import { everything, receiptOf, summaryOf } from "./summary.ts";

export interface ReleaseReview {
  change: Change;
  summary: ReleaseSummary;
  problems: Problem[];
  unchecked: Unchecked[];
  context: RenderContext;
  base?: Rendering;
  head?: Rendering;
}

function failureOf(run: Run, { message, file, key, helmText }: ChartError, isGuessed: boolean): RenderFailure {
  const quoted =
    run.overrides.showValues && helmText
      ? `. Helm says: ${helmText
          .replace(/\s*Use --debug flag.*/s, "")
          .trim()
          .replace(/\.$/, "")}`
      : "";
  return { cause: message + quoted, file, key, isGuessed, hasHiddenText: Boolean(helmText) && !quoted };
}

export async function reviewRelease(run: Run, sides: Sides, pair: Pair): Promise<ReleaseReview> {
  const { limits } = run.engine;
  const release = { ...pair.head, apply: run.overrides.apply ?? pair.head.apply };
  const problems: Problem[] = [];
  // The rest is still reviewed, so that whoever acknowledges the fault has seen all that can be seen.
  const despite =
    <Fallback>(fallback: Fallback) =>
    (error: unknown): Fallback => {
      problems.push(problemFrom(error, release));
      return fallback;
    };
  const deployedAs = pair.base ? { ...pair.base, deployed: release.deployed } : release;
  let state = await readState(run, deployedAs, sides.policy.tree, sides.fetchChart).catch(
    despite(notConsulted("it could not be read")),
  );
  const context = {
    ...renderContext(state, sides.fetchChart),
    formerValues: pair.isFormer ? sides.base.tree : undefined,
  };
  const renderBase = (revision: number): Promise<Rendering | ChartError> | undefined =>
    pair.base &&
    orChartError(renderRelease(run, sides.base.tree, pair.base, { ...context, revision })).catch((error: unknown) => {
      // With no stored release to stand in, a base that could not be fetched would hide every deletion.
      if (error instanceof PassingError && !state.stored) problems.push(problemFrom(error, release));
      // Whatever keeps base from rendering, such as a chart repository that is gone, head may be what mends it.
      if (error instanceof InputError) return new ChartError(error.message);
      throw error;
    });
  const [old, head] = await Promise.all([
    renderBase(context.revision),
    orChartError(renderRelease(run, sides.head.tree, release, context)),
  ]);
  const base = old instanceof ChartError ? undefined : old;
  if (head instanceof ChartError) {
    const isGuessed = sides.head.isGuessed && !release.definedIn;
    // A chart that has always demanded values, tried with none, shows a fault of our guess and not of the change.
    const isOurGuess =
      isGuessed && release.values.length === 0 && head.wantsValues && old instanceof ChartError && old.wantsValues;
    const gap = isOurGuess
      ? {
          what: WHOLE_RELEASE,
          reason: `its defaults do not render (${describeChartError(head)}); name its values files in the configuration`,
        }
      : { what: "the upgrade", reason: "head does not render" };
    const change = { release, failure: isOurGuess ? undefined : failureOf(run, head, isGuessed) };
    return { change, summary: summaryOf(release, state), problems, unchecked: [...state.caveats, gap], context, base };
  }

  const earlier = !state.stored && base?.request.revision !== undefined ? await renderBase(context.revision - 1) : base;
  const standIn =
    state.stored ??
    (earlier && !(earlier instanceof ChartError) ? settle(earlier, new Map(), true) : { objects: [], hooks: [] });
  const stored = indexById(standIn.objects);
  const next = settle(head, stored);
  const current: Settled = base ? settle(base, stored) : { ...standIn, uncertain: new Set() };
  const renders = [...current.objects, ...next.objects];
  state = await withLive(state, renders, next.hooks).catch(despite(state));

  const { intent, classes } = sides.policy.config;
  const contract = await readContract(release.env, sides.head.tree, limits).catch(despite(undefined));
  const oldContract = await readContract(release.env, sides.base.tree, limits).catch(() => contract);
  const upgrades = new Upgrades(release, state, standIn, renders);
  const baseline = base || state.stored ? upgrades.to(current, { intent, contract: oldContract }) : undefined;
  const looksForDeadValues = base && sides.policy.config.rules["dead-value"] !== "off";
  const { dead, unchecked: untried } = looksForDeadValues
    ? await findDeadValues(run, base, head)
    : { dead: [], unchecked: [] };
  const chartChange = compareCharts(base?.request.chart, head.request);
  const [before, after] = [everything(current), everything(next)];
  const unchecked = [
    ...state.caveats,
    ...(old instanceof ChartError
      ? [
          {
            what: "base",
            reason: `it does not render (${describeChartError(old)})${state.stored ? ", so the stored release stands in for it" : ""}`,
          },
        ]
      : []),
    ...upgrades.caveats(next.objects),
    ...head.caveats,
    ...uncommittedValues(
      state.stored?.userValuePaths ?? [],
      [base ?? head, head].map(({ request }) => request),
      limits,
    ),
    ...chartChange.unchecked,
    ...untried,
  ];
  const summary: ReleaseSummary = {
    ...summaryOf(release, state),
    diff: diffLines(before, after, maskFor(run.overrides.showValues ? "terminal" : "reviewers", [...before, ...after])),
    classes: classifyChanges(before, after, classes),
    receipt: await receiptOf(head, next),
  };
  const change = {
    release,
    head: upgrades.to(next, { intent, contract }, baseline),
    deadValues: dead,
    staleDependencies: chartChange.newlyStale,
  };
  return { change, summary, problems, unchecked, context, base, head };
}
