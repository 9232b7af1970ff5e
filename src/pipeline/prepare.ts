// The one way from a release to its predicted upgrade. Review, audit and explain all start here.

import type { KubeObject } from "../kube/object.ts";
import type { Release } from "../model/release.ts";
import { releaseKey } from "../model/release.ts";
import type { Unchecked } from "../model/unchecked.ts";
import { passedOver } from "../model/unchecked.ts";
import type { Manifests } from "../producers/as-deployed/manifests.ts";
import { manifestsOf } from "../producers/as-deployed/manifests.ts";
import { asStored } from "../producers/as-deployed/objects.ts";
import { resuppliedIn } from "../producers/as-deployed/resupplied.ts";
import { unseenRestarts, withGuardedSecrets } from "../producers/as-deployed/stored-secrets.ts";
import type { Output } from "../producers/output.ts";
import type { Insight, Production, ProductionRequest } from "../producers/producer.ts";
import { produceSides } from "../producers/registry.ts";
import type { JoinedProduction } from "../producers/several-sources/producer.ts";
import type { Catalog, ReleaseAt } from "../releases/catalog.ts";
import type { RenderContext } from "../render/plan.ts";
import type { Scenario } from "../rules/model/scenario.ts";
import type { FetchChart } from "../sources/chart/assemble.ts";
import type { InputFault } from "../sources/errors.ts";
import { asInputFault, ChartError, describeChartError, OutOfReach, TransientError } from "../sources/errors.ts";
import type { Tree } from "../sources/git/tree.ts";
import type { State } from "../sources/release-state.ts";
import type { StoredRelease } from "../sources/state.ts";
import { whyNotAuditable } from "./auditable.ts";
import { readContract } from "./contract.ts";
import { assumedApplyMethod } from "./flux-upgrades.ts";
import { readPlacedState } from "./placement.ts";
import type { Run } from "./run.ts";
import { notConsulted, ownPartOf, renderContext, withLive, withUnrecorded } from "./state.ts";
import type { Demands } from "./upgrades.ts";
import { isAppliedOtherwise, Upgrades, withSwitchedApply } from "./upgrades.ts";

export interface PrepareRequest {
  /** What is to be deployed. */
  head: ReleaseAt;
  /** What would be deployed without the change under review. */
  base?: ReleaseAt;
  /** Decides where the state lies, and what must hold. */
  policy: Catalog;
  fetchChart: FetchChart;
  /** An audit needs live objects, and renders the revision that is deployed. */
  purpose: "review" | "audit" | "explain";
  formerValues?: Tree;
}

interface ReleaseState {
  release: Release;
  state: State;
  context: RenderContext;
  /** Inputs that could not be read. The rest goes on, so that whoever accepts a fault has seen all that can be seen. */
  faults: InputFault[];
  unchecked: Unchecked[];
}

export interface PredictedRelease extends ReleaseState {
  outcome: "predicted";
  head: Output;
  base?: Output;
  insight: Insight;
  /** As rendered, stand-ins and all. */
  manifests: Manifests;
  /** The upgrade to head. Its `baseline` is the upgrade to base. */
  scenario: Scenario;
  /** Only to hide their values where they turn up in other deployed text. */
  deployedSecrets: KubeObject[];
}

export type PreparedRelease =
  | PredictedRelease
  | (ReleaseState & { outcome: "does-not-render"; error: ChartError })
  /** `unchecked` says why. */
  | (ReleaseState & { outcome: "passed-over" });

/** Notes a fault, and goes on with `fallback`. */
function despite<Fallback>(faults: InputFault[], fallback: Fallback): (error: unknown) => Fallback {
  return (error) => {
    faults.push(asInputFault(error));
    return fallback;
  };
}

async function readReleaseState(run: Run, request: PrepareRequest): Promise<ReleaseState> {
  const { head, base, policy, fetchChart, purpose, formerValues } = request;
  const faults: InputFault[] = [];
  const deployedAs = { ...(base ?? head).release, policy: head.release.policy };
  const state = await readPlacedState(run, deployedAs, policy, fetchChart).catch(
    despite(faults, notConsulted("it could not be read")),
  );
  const context = { ...renderContext(state, fetchChart), formerValues };
  // With the deployed revision's number, a chart that has not changed renders what was deployed.
  if (purpose === "audit") {
    context.revision = state.stored?.revision ?? context.revision;
    context.isInstall = context.revision === 1;
  }
  return { release: head.release, state, context, faults, unchecked: [] };
}

/** Base as it would have been deployed, for want of a stored release. */
async function baseAsDeployed(base: Output | undefined, insight: Insight): Promise<StoredRelease> {
  if (!base) return { objects: [], hooks: [] };
  return insight.baseAsDeployed?.() ?? asStored(base);
}

const NO_DEMANDS: Question["demands"] = { base: { intent: [] }, head: { intent: [] } };

async function demandsOf(
  run: Run,
  { head, base, policy, purpose }: PrepareRequest,
  faults: InputFault[],
): Promise<Record<"base" | "head", Demands>> {
  if (purpose !== "review") return NO_DEMANDS;
  const { intent } = policy.config;
  const { env } = head.release.policy;
  const { limits } = run.engine;
  const onHead = await readContract(env, head.tree, limits).catch(despite(faults, undefined));
  const onBase = await readContract(env, base?.tree ?? policy.tree, limits).catch(() => onHead);
  return { base: { intent, contract: onBase }, head: { intent, contract: onHead } };
}

function brokenBase(error: ChartError, { stored }: State): Unchecked {
  const standIn = stored ? ", so the stored release stands in for it" : "";
  return { what: "base", reason: `it does not render (${describeChartError(error)})${standIn}` };
}

/** What a prediction is for. */
interface Question {
  isReview: boolean;
  demands: Record<"base" | "head", Demands>;
  /** Only for a user's own files and deploy: a pull request could test guesses at a deployed Secret. */
  comparesSecrets?: boolean;
}

async function predict(
  { isReview, demands, comparesSecrets }: Question,
  current: Omit<ReleaseState, "context">,
  { head, base: onBase, insight }: Production & { head: Output },
): Promise<Omit<PredictedRelease, "context">> {
  const { release, faults } = current;
  const { lost } = insight;
  const base = onBase instanceof ChartError ? undefined : onBase;
  const trusted = (isReview ? base : head)?.objects ?? [];
  const known = comparesSecrets ? current.state : withGuardedSecrets(current.state, trusted);
  const standIn = known.stored ?? (await baseAsDeployed(base, insight));
  const { rendered: manifests, proposed, carried } = manifestsOf(head, base, standIn, known.stored);
  const renders = [...(base ? proposed.base.objects : []), ...proposed.head.objects];
  const { objects, hooks } = proposed.head;
  const read = await withLive(known, renders, hooks, isReview ? objects : undefined).catch(despite(faults, known));
  const state = read === known ? known : withGuardedSecrets(read, trusted);

  const facts = isReview ? await insight.facts?.(state, standIn).catch(despite(faults, undefined)) : undefined;
  const start = {
    release,
    state,
    standIn,
    renders: [...proposed.base.objects, ...objects],
    baseHooks: proposed.base.hooks,
    comparesLiveSecrets: comparesSecrets,
  };
  const upgrades = await Upgrades.start(start, hooks);
  // How the deploy applies the objects is part of the change.
  const former = base && isAppliedOtherwise(base.release, release) ? base.release : undefined;
  const toBase = former ? await Upgrades.start({ ...start, release: former }, hooks) : upgrades;
  const hasBaseline = isReview && (base || state.stored);
  const baseline = hasBaseline
    ? toBase.to(proposed.base, { ...demands.base, lost: lost?.base }, undefined, facts?.base)
    : undefined;
  const scenario = upgrades.to(proposed.head, { ...demands.head, lost: lost?.head }, baseline, facts?.head);
  const unchecked = [
    ...state.caveats,
    ...resuppliedIn([...objects, ...hooks], standIn.objects),
    ...(onBase instanceof ChartError ? [brokenBase(onBase, state)] : []),
    ...upgrades.caveats(proposed.head.objects),
    ...assumedApplyMethod(scenario, state),
    ...(isReview && known !== current.state ? unseenRestarts(standIn.objects) : []),
    ...head.caveats,
    ...(insight.caveats?.(carried) ?? []),
    ...(facts?.unchecked ?? []),
  ];
  const deployedSecrets = current.state.stored?.objects.filter(({ kind }) => kind === "Secret") ?? [];
  return {
    ...current,
    outcome: "predicted",
    state,
    deployedSecrets,
    head,
    base,
    insight,
    manifests,
    scenario,
    unchecked,
  };
}

/** For objects and a state that the user gives as files. */
export async function predictGiven(head: Output, state: State): Promise<Scenario> {
  const current = { release: head.release, state, faults: [], unchecked: [] };
  const question = { isReview: false, demands: NO_DEMANDS, comparesSecrets: true };
  return (await predict(question, current, { head, insight: {} })).scenario;
}

function withChangedCommand(request: PrepareRequest): PrepareRequest {
  const { head, base } = request;
  if (!base) return request;
  if (head.release.source.definition.isMoved) return { ...request, base: undefined };
  return { ...request, head: { ...head, release: withSwitchedApply(base.release, head.release) } };
}

function produceInReach(run: Run, request: ProductionRequest): Promise<JoinedProduction | OutOfReach> {
  return produceSides(run, request).catch((error: unknown) => {
    if (error instanceof OutOfReach) return error;
    throw error;
  });
}

async function objectsWithOtherValues(run: Run, request: ProductionRequest): Promise<KubeObject[]> {
  const release = run.withOtherValues?.(request.head.release);
  if (!release) return [];
  const production = await produceInReach(run, { ...request, head: { ...request.head, release } });
  return production instanceof OutOfReach || production.head instanceof ChartError ? [] : production.head.objects;
}

export async function prepareRelease(run: Run, asked: PrepareRequest): Promise<PreparedRelease> {
  const request = withChangedCommand(asked);
  const current = await readReleaseState(run, request);
  const { release, state, context, faults } = current;
  const passOver = (reason: string): PreparedRelease => ({
    ...current,
    outcome: "passed-over",
    unchecked: [passedOver(reason)],
  });
  const obstacle = request.purpose === "audit" ? whyNotAuditable(release, state) : undefined;
  if (obstacle) return passOver(obstacle);

  const { purpose } = request;
  const sides = { head: request.head, base: request.base, state, context, isAudit: purpose === "audit" };
  const [production, otherObjects] = await Promise.all([
    produceInReach(run, sides),
    objectsWithOtherValues(run, sides),
  ]);
  if (production instanceof OutOfReach) return passOver(production.message);
  const { base, head, baseFault, excuse } = production;
  // With no stored release to stand in, a base that could not be fetched would hide every deletion.
  if (baseFault instanceof TransientError && !state.stored) faults.push(baseFault);
  faults.push(...(production.faults ?? []));
  if (excuse) return passOver(excuse);
  if (!(head instanceof ChartError)) {
    const rendered = [...head.objects, ...(base instanceof ChartError ? [] : (base?.objects ?? []))];
    const own = { ...current, state: ownPartOf(withUnrecorded(state, production.unrecorded), head, rendered) };
    const demands = await demandsOf(run, request, faults);
    const question = { isReview: purpose === "review", demands, comparesSecrets: run.deploy !== undefined };
    const predicted = await predict(question, own, { ...production, head });
    run.outcomes?.set(releaseKey(release), { ...predicted, otherObjects, manifest: predicted.manifests.head });
    return { ...predicted, context };
  }
  const unrendered: Unchecked = { what: "the upgrade", reason: "head does not render", rulesOutSuccess: true };
  return { ...current, outcome: "does-not-render", error: head, unchecked: [...state.caveats, unrendered] };
}

/** For a command that has no use for half a result. */
export function throwFaults(
  prepared: PreparedRelease,
): asserts prepared is Exclude<PreparedRelease, { outcome: "does-not-render" }> {
  const [fault] = prepared.faults;
  if (fault) throw fault;
  if (prepared.outcome === "does-not-render") throw prepared.error;
}
