// The one way from a release to its predicted upgrade. Review, audit and explain all start here.

import type { KubeObject } from "../kube/object.ts";
import type { Release } from "../model/release.ts";
import type { Unchecked } from "../model/unchecked.ts";
import { passedOver } from "../model/unchecked.ts";
import type { Catalog, ReleaseAt } from "../releases/catalog.ts";
import type { RenderContext } from "../render/plan.ts";
import type { Rendering } from "../render/render.ts";
import { renderRelease } from "../render/render.ts";
import type { Scenario } from "../rules/model/scenario.ts";
import type { FetchChart } from "../sources/chart/assemble.ts";
import type { InputFault } from "../sources/errors.ts";
import {
  asInputFault,
  ChartError,
  describeChartError,
  orChartError,
  TransientError,
  UnknownChart,
} from "../sources/errors.ts";
import type { Tree } from "../sources/git/tree.ts";
import type { StoredRelease } from "../sources/state.ts";
import { unseenValues } from "./as-deployed/caveats.ts";
import type { Manifests } from "./as-deployed/manifests.ts";
import { manifestsOf } from "./as-deployed/manifests.ts";
import { asStored } from "./as-deployed/objects.ts";
import { whyNotAuditable } from "./auditable.ts";
import type { Renders } from "./both-sides.ts";
import { readContract } from "./contract.ts";
import { EarlyRenders } from "./early-renders.ts";
import { onDeployedOccasion } from "./occasion.ts";
import { readPlacedState } from "./placement.ts";
import { gatherRenderFacts } from "./render-facts/gather.ts";
import type { Run } from "./run.ts";
import type { State } from "./state.ts";
import { notConsulted, renderContext, withLive, withoutSiblings } from "./state.ts";
import { unseenRestarts, withGuardedSecrets } from "./stored-secrets.ts";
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
  /** Is given the side that renders first, to do ahead what both sides have in common. */
  meanwhile?(first: Rendering): void;
}

interface Groundwork {
  release: Release;
  state: State;
  context: RenderContext;
  /** Inputs that could not be read. The rest goes on, so that whoever accepts a fault has seen all that can be seen. */
  faults: InputFault[];
  unchecked: Unchecked[];
}

export interface PredictedRelease extends Groundwork {
  outcome: "predicted";
  head: Rendering;
  base?: Rendering;
  /** As rendered, stand-ins and all. */
  manifests: Manifests;
  /** The upgrade to head. Its `baseline` is the upgrade to base. */
  scenario: Scenario;
  /** Only to hide their values where they turn up in other deployed text. */
  deployedSecrets: KubeObject[];
}

export type PreparedRelease =
  | PredictedRelease
  | (Groundwork & { outcome: "does-not-render"; error: ChartError })
  /** `unchecked` says why. */
  | (Groundwork & { outcome: "passed-over" });

/** Notes a fault, and goes on with `fallback`. */
function despite<Fallback>(faults: InputFault[], fallback: Fallback): (error: unknown) => Fallback {
  return (error) => {
    faults.push(asInputFault(error));
    return fallback;
  };
}

async function groundworkFor(run: Run, request: PrepareRequest, early: EarlyRenders): Promise<Groundwork> {
  const { head, base, policy, fetchChart, purpose, formerValues } = request;
  const faults: InputFault[] = [];
  const deployedAs = { ...(base ?? head).release, policy: head.release.policy };
  // An audit and a cluster each bring more to the render than a manifest tells.
  const mayStartEarly = purpose !== "audit" && deployedAs.policy.live?.kind !== "cluster";
  const onManifest = mayStartEarly ? (text: string) => early.begin(text) : undefined;
  const state = await readPlacedState(run, deployedAs, policy, fetchChart, onManifest).catch(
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
async function baseAsDeployed(run: Run, tree: Tree, base: Rendering, context: RenderContext): Promise<StoredRelease> {
  const readsRevision = base.request.revision !== undefined;
  const earlier = readsRevision
    ? await orChartError(renderRelease(run, tree, base.release, { ...context, revision: context.revision - 1 }))
    : base;
  return earlier instanceof ChartError ? { objects: [], hooks: [] } : asStored(earlier);
}

async function demandsOf(
  run: Run,
  { head, base, policy, purpose }: PrepareRequest,
  faults: InputFault[],
): Promise<Record<"base" | "head", Demands>> {
  if (purpose !== "review") return { base: { intent: [] }, head: { intent: [] } };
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

async function predict(
  run: Run,
  request: PrepareRequest,
  groundwork: Groundwork,
  { head, base: onBase, lost, caveats = [] }: Renders & { head: Rendering },
  rehearsal: Upgrades | undefined,
): Promise<PredictedRelease> {
  const { release, context, faults } = groundwork;
  const base = onBase instanceof ChartError ? undefined : onBase;
  const isReview = request.purpose === "review";
  const trusted = (isReview ? base : head)?.objects ?? [];
  const known = withGuardedSecrets(groundwork.state, trusted);
  const standIn =
    known.stored ??
    (base && request.base ? await baseAsDeployed(run, request.base.tree, base, context) : { objects: [], hooks: [] });
  const { rendered: manifests, proposed, carried } = manifestsOf(head, base, standIn, known.stored);
  const renders = [...(base ? proposed.base.objects : []), ...proposed.head.objects];
  const { objects, hooks } = proposed.head;
  const read = await withLive(known, renders, hooks, isReview ? objects : undefined).catch(despite(faults, known));
  const state = read === known ? known : withGuardedSecrets(read, trusted);

  const demands = await demandsOf(run, request, faults);
  const facts = isReview
    ? await gatherRenderFacts(run, { base, head }, state, standIn).catch(despite(faults, undefined))
    : undefined;
  const start = {
    release,
    state,
    standIn,
    renders: [...proposed.base.objects, ...objects],
    baseHooks: proposed.base.hooks,
    rehearsal,
  };
  const upgrades = await Upgrades.start(start, hooks);
  // How the deploy applies the objects is part of the change.
  const former = base && isAppliedOtherwise(base.release, release) ? base.release : undefined;
  const toBase = former ? await Upgrades.start({ ...start, release: former, rehearsal: undefined }, hooks) : upgrades;
  const hasBaseline = isReview && (base || state.stored);
  const baseline = hasBaseline
    ? toBase.to(proposed.base, { ...demands.base, lost: lost?.base }, undefined, facts?.base)
    : undefined;
  const scenario = upgrades.to(proposed.head, { ...demands.head, lost: lost?.head }, baseline, facts?.head);
  const unchecked = [
    ...state.caveats,
    ...(onBase instanceof ChartError ? [brokenBase(onBase, state)] : []),
    ...upgrades.caveats(proposed.head.objects),
    ...(isReview && known !== groundwork.state ? unseenRestarts(standIn.objects) : []),
    ...head.caveats,
    ...caveats,
    ...(facts?.unchecked ?? []),
    ...unseenValues(head, base, state.stored, carried),
  ];
  const deployedSecrets = groundwork.state.stored?.objects.filter(({ kind }) => kind === "Secret") ?? [];
  return { ...groundwork, outcome: "predicted", state, deployedSecrets, head, base, manifests, scenario, unchecked };
}

/** Most objects are the same on both sides, so much of the work can be done while Helm is busy with the second. */
function rehearse(request: PrepareRequest, { release, state }: Groundwork, first: Rendering): Upgrades | undefined {
  // The real run masks what is unstable, and would find none of its objects here.
  if (!request.base || (first.probe && !first.isSteady)) return undefined;
  request.meanwhile?.(first);
  if (state.cluster || state.live) return undefined;
  return new Upgrades({ release, state, standIn: state.stored ?? asStored(first), renders: first.objects });
}

function withChangedCommand(request: PrepareRequest): PrepareRequest {
  const { head, base } = request;
  if (!base) return request;
  if (head.release.source.definition.isMoved) return { ...request, base: undefined };
  return { ...request, head: { ...head, release: withSwitchedApply(base.release, head.release) } };
}

export async function prepareRelease(run: Run, asked: PrepareRequest): Promise<PreparedRelease> {
  const request = withChangedCommand(asked);
  const early = new EarlyRenders(run, request);
  const groundwork = await groundworkFor(run, request, early);
  const { release, state, context, faults } = groundwork;
  const passOver = (reason: string): PreparedRelease => ({
    ...groundwork,
    outcome: "passed-over",
    unchecked: [passedOver(reason)],
  });
  const obstacle = request.purpose === "audit" ? whyNotAuditable(release, state) : undefined;
  if (obstacle) return passOver(obstacle);

  const rendering = early.finish(state, context).catch((error: unknown) => {
    if (error instanceof UnknownChart) return error;
    throw error;
  });
  const first = await early.firstOf(rendering);
  const rehearsal = first && rehearse(request, groundwork, first);
  const renders = await rendering;
  if (renders instanceof UnknownChart) return passOver(renders.message);
  const { base, head, baseFault, excuse } = renders;
  // With no stored release to stand in, a base that could not be fetched would hide every deletion.
  if (baseFault instanceof TransientError && !state.stored) faults.push(baseFault);
  if (excuse) return passOver(excuse);
  if (!(head instanceof ChartError)) {
    const rendered = [...head.objects, ...(base instanceof ChartError ? [] : (base?.objects ?? []))];
    const audited =
      request.purpose === "audit" ? await onDeployedOccasion(run, request.head.tree, head, groundwork) : head;
    const own = { ...groundwork, state: withoutSiblings(state, release, rendered) };
    return predict(run, request, own, { ...renders, head: audited }, rehearsal);
  }
  const unrendered: Unchecked = { what: "the upgrade", reason: "head does not render", rulesOutSuccess: true };
  return { ...groundwork, outcome: "does-not-render", error: head, unchecked: [...state.caveats, unrendered] };
}

/** For a command that has no use for half a result. */
export function throwFaults(
  prepared: PreparedRelease,
): asserts prepared is Exclude<PreparedRelease, { outcome: "does-not-render" }> {
  const [fault] = prepared.faults;
  if (fault) throw fault;
  if (prepared.outcome === "does-not-render") throw prepared.error;
}
