import { ManifestError } from "../kube/manifest.ts";
import type { KubeObject } from "../kube/object.ts";
import { dataOf, holdsKeys } from "../kube/references.ts";
import { deployerOf } from "../model/deployers/registry.ts";
import type { Release } from "../model/release.ts";
import type { Unchecked } from "../model/unchecked.ts";
import type { Chart } from "../sources/chart/assemble.ts";
import { locate } from "../sources/chart/assemble.ts";
import { ChartError, orChartError } from "../sources/errors.ts";
import type { Tree } from "../sources/git/tree.ts";
import { code } from "../text/phrases.ts";
import { suppliedPathsOf, withSecondStandIns, withStandInsAsVersions } from "../values/stand-ins.ts";
import type { RenderTools } from "./engine.ts";
import type { RenderContext, RenderPlan } from "./plan.ts";
import { planRender } from "./plan.ts";
import type { Traits } from "./template-source.ts";
import { traitsOf } from "./template-source.ts";
import type { TemplateRequest } from "./templater.ts";
import { withTripwires } from "./tripwires.ts";

const MOST_PROBE_KEYS = 200;

export interface Rendering {
  release: Release;
  request: TemplateRequest;
  output: string;
  objects: KubeObject[];
  /** A second render, only of a chart that can be unstable. */
  probe?: KubeObject[];
  /** The chart can be unstable, and this render reached nothing that is. It stands for the second one too. */
  isSteady?: boolean;
  /** Set where every `lookup` found these keys in that second render. */
  lookupKeys?: string[];
  /** A render with other stand-ins, made only where there are any. */
  variant?: KubeObject[];
  traits: Traits;
  caveats: Unchecked[];
  /** Names each layer of values whose keys are not known. */
  unknownLayers: string[];
}

/** Helm refused the chart, with what it had been given. */
export class RenderError extends ChartError {
  readonly plan: RenderPlan;

  constructor(error: ChartError, plan: RenderPlan) {
    super(error.message, error);
    this.plan = plan;
  }
}

export function parseOutput({ engine }: RenderTools, request: TemplateRequest, output: string): KubeObject[] {
  try {
    return engine.reader.read(output, request.namespace, "repository");
  } catch (error) {
    if (!(error instanceof ManifestError)) throw error;
    const file = error.source ? locate(request.chart, error.source) : undefined;
    throw new ChartError(`its output is unusable: ${error.fault}`, { file: file && { path: file.path } });
  }
}

export function attempt({ engine, signal }: RenderTools, request: TemplateRequest): Promise<string | ChartError> {
  return orChartError(engine.templater.render(request, signal));
}

/** A render so far: what was asked of Helm in the end, and what that had to do without. */
interface Draft {
  request: TemplateRequest;
  output: string;
  caveats: Unchecked[];
}

/** Another way to ask, where the chart fails only because it is rendered offline, and what that costs. */
interface RenderFallback {
  changes: Partial<TemplateRequest>;
  caveat?: Unchecked;
}

function fallbackFor(error: ChartError, request: TemplateRequest, traits: Traits): RenderFallback | undefined {
  const { file, key, mayNeedLookup, needsVersion } = error;
  const supplied = suppliedPathsOf(request).map((path) => path.join("."));
  if (key && !request.skipSchema && supplied.some((path) => `${key}.`.startsWith(`${path}.`))) {
    const reason = `it does not accept a stand-in for ${code(key)}; give that a sample under \`supplied\``;
    return { changes: { skipSchema: true }, caveat: { what: "`values.schema.json`", reason } };
  }
  if (needsVersion && supplied.length > 0 && !request.hasVersionStandIns) {
    return { changes: { ...withStandInsAsVersions(request), hasVersionStandIns: true } };
  }
  if (!mayNeedLookup || !traits.usesLookup || !request.isUpgrade) return undefined;
  const guard = file ? `the guard at ${code(`${file.path}:${file.line}`)}` : "a guard";
  const reason = `the chart was rendered as an install, since ${guard} stops an offline upgrade, in which \`lookup\` finds nothing`;
  return { changes: { isUpgrade: false }, caveat: { what: "templates that depend on `.Release.IsUpgrade`", reason } };
}

async function firstRender(tools: RenderTools, request: TemplateRequest, traits: Traits): Promise<Draft> {
  const output = await attempt(tools, request);
  if (typeof output === "string") return { request, output, caveats: [] };
  const fallback = fallbackFor(output, request, traits);
  if (!fallback) throw output;
  const draft = await firstRender(tools, { ...request, ...fallback.changes }, traits);
  return fallback.caveat ? { ...draft, caveats: [fallback.caveat, ...draft.caveats] } : draft;
}

async function variantOf(tools: RenderTools, request: TemplateRequest): Promise<KubeObject[] | ChartError | undefined> {
  const values = withSecondStandIns(request);
  if (!values) return undefined;
  const second = { ...request, ...values, skipSchema: true };
  const output = tools.engine.templater.render(second, tools.signal);
  return orChartError(output.then((text) => parseOutput(tools, second, text)));
}

async function probeOf(
  tools: RenderTools,
  rendering: Rendering,
): Promise<Pick<Rendering, "probe" | "lookupKeys" | "caveats">> {
  const { release, request, objects, traits, isSteady } = rendering;
  const caveats = [...rendering.caveats];
  if (isSteady) return { probe: objects, caveats };
  if (traits.usesLookup && deployerOf(release).render.asUpgrade) {
    const keys = new Set(objects.filter(holdsKeys).flatMap((object) => Object.keys(dataOf(object))));
    const lookupKeys = [...keys].slice(0, MOST_PROBE_KEYS);
    const withLookup = await attempt(tools, { ...request, probe: { lookupKeys } });
    if (typeof withLookup === "string") return { probe: parseOutput(tools, request, withLookup), lookupKeys, caveats };
    caveats.push({ what: "fields that come from `lookup`", reason: "they could not be told from the others" });
  }
  const output = await tools.engine.templater.render({ ...request, probe: {} }, tools.signal);
  return { probe: parseOutput(tools, request, output), caveats };
}

/** A chart's other releases would most likely trip too, and waste a render each. */
const trippedCharts = new WeakSet<Chart>();

/** The output of a chart that can be unstable, where this release proves not to be. */
async function steadyOutput(tools: RenderTools, plan: RenderPlan): Promise<string | undefined> {
  const { request, traits } = plan;
  const { chart, values, set } = request;
  if (!traits.mayBeUnstable || trippedCharts.has(chart)) return undefined;
  // Text that `tpl` may run may as well be printed, so it gets no tripwires.
  const given = [...values.map(({ content }) => content), ...set.map(({ text }) => Buffer.from(text))];
  if (traitsOf([...withTripwires(chart.files).values(), ...given]).mayBeUnstable) return undefined;
  const output = await attempt(tools, { ...request, hasTripwires: true });
  if (typeof output === "string") return output;
  // Helm did not refuse: a limit was reached, and would be again.
  if (output.helmText === undefined) throw new RenderError(output, plan);
  trippedCharts.add(chart);
  return undefined;
}

async function renderPlanned(
  tools: RenderTools,
  release: Release,
  plan: RenderPlan,
): Promise<Omit<Rendering, "objects">> {
  const draft = await firstRender(tools, plan.request, plan.traits).catch((error: unknown) => {
    throw error instanceof ChartError ? new RenderError(error, plan) : error;
  });
  return { ...plan, ...draft, release, caveats: [...plan.caveats, ...draft.caveats] };
}

/** Helm's own output for a release, with nothing made of it yet. */
export async function renderOnce(
  tools: RenderTools,
  tree: Tree,
  release: Release,
  context: RenderContext,
): Promise<Omit<Rendering, "objects">> {
  return renderPlanned(tools, release, await planRender(tools, tree, release, context));
}

export async function renderRelease(
  tools: RenderTools,
  tree: Tree,
  release: Release,
  context: RenderContext,
): Promise<Rendering> {
  const plan = await planRender(tools, tree, release, context);
  const output = await steadyOutput(tools, plan);
  const first =
    output === undefined ? await renderPlanned(tools, release, plan) : { ...plan, release, output, isSteady: true };
  const rendering = { ...first, objects: parseOutput(tools, first.request, first.output) };
  const [probed, variant] = await Promise.all([
    first.traits.mayBeUnstable ? probeOf(tools, rendering) : { caveats: [...first.caveats] },
    variantOf(tools, first.request),
  ]);
  if (!(variant instanceof ChartError)) return { ...rendering, ...probed, variant };
  const reason = "the chart does not render with other stand-ins, so they could not be told from the rest";
  probed.caveats.push({ what: "fields that come from supplied values", reason, rulesOutSuccess: true });
  return { ...rendering, ...probed };
}
