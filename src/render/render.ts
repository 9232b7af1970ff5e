import { ManifestError } from "../kube/manifest.ts";
import type { KubeObject } from "../kube/object.ts";
import { dataOf, holdsKeys } from "../kube/references.ts";
import { deployerOf } from "../model/deployers/registry.ts";
import type { Release } from "../model/release.ts";
import type { Unchecked } from "../model/unchecked.ts";
import { locate } from "../sources/chart/assemble.ts";
import { ChartError, orChartError } from "../sources/errors.ts";
import type { Tree } from "../sources/git/tree.ts";
import { code } from "../text/phrases.ts";
import type { Workshop } from "./engine.ts";
import type { RenderContext } from "./plan.ts";
import { planRender } from "./plan.ts";
import type { Traits } from "./template-source.ts";
import type { TemplateRequest } from "./templater.ts";

/** Stands for the next revision where the stored one is not known. No release gets that far. */
export const UNKNOWN_REVISION = 1_000_000;
const MOST_PROBE_KEYS = 200;

export interface Rendering {
  release: Release;
  request: TemplateRequest;
  output: string;
  objects: KubeObject[];
  /** A second render, made only of a chart that can be unstable. */
  probe?: KubeObject[];
  traits: Traits;
  caveats: Unchecked[];
}

export function parseOutput({ engine }: Workshop, request: TemplateRequest, output: string): KubeObject[] {
  try {
    return engine.reader.read(output, request.namespace, "repository");
  } catch (error) {
    if (!(error instanceof ManifestError)) throw error;
    const file = error.source ? locate(request.chart, error.source) : undefined;
    throw new ChartError(`its output is unusable: ${error.fault}`, { file: file && { path: file.path } });
  }
}

function attempt({ engine, signal }: Workshop, request: TemplateRequest): Promise<string | ChartError> {
  return orChartError(engine.templater.render(request, signal));
}

/** A render so far: what was asked of Helm in the end, and what that had to do without. */
interface Draft {
  request: TemplateRequest;
  output: string;
  caveats: Unchecked[];
}

/** Gives way where the chart fails only because it is rendered offline. */
async function firstRender(workshop: Workshop, request: TemplateRequest, traits: Traits): Promise<Draft> {
  const output = await attempt(workshop, request);
  if (typeof output === "string") return { request, output, caveats: [] };
  if (!output.mayNeedLookup || !traits.usesLookup || !request.isUpgrade) throw output;

  const asInstall = await firstRender(workshop, { ...request, isUpgrade: false }, traits);
  const { file } = output;
  const guard = file ? `the guard at ${code(`${file.path}:${file.line}`)}` : "a guard";
  asInstall.caveats.push({
    what: "templates that depend on `.Release.IsUpgrade`",
    reason: `the chart was rendered as an install, since ${guard} stops an offline upgrade, in which \`lookup\` finds nothing`,
  });
  return asInstall;
}

async function probeOf(workshop: Workshop, rendering: Rendering): Promise<Pick<Rendering, "probe" | "caveats">> {
  const { release, request, objects, traits } = rendering;
  const caveats = [...rendering.caveats];
  if (traits.usesLookup && deployerOf(release).render.asUpgrade) {
    const keys = new Set(objects.filter(holdsKeys).flatMap((object) => Object.keys(dataOf(object))));
    const lookupKeys = [...keys].slice(0, MOST_PROBE_KEYS);
    const withLookup = await attempt(workshop, { ...request, probe: { lookupKeys } });
    if (typeof withLookup === "string") return { probe: parseOutput(workshop, request, withLookup), caveats };
    caveats.push({ what: "fields that come from `lookup`", reason: "they could not be told from the others" });
  }
  const output = await workshop.engine.templater.render({ ...request, probe: {} }, workshop.signal);
  return { probe: parseOutput(workshop, request, output), caveats };
}

/** Helm's own output for a release, with nothing made of it yet. */
export async function renderOnce(
  workshop: Workshop,
  tree: Tree,
  release: Release,
  context: RenderContext,
): Promise<Omit<Rendering, "objects">> {
  const { request, traits, caveats } = await planRender(workshop, tree, release, context);
  const draft = await firstRender(workshop, request, traits);
  return { ...draft, release, traits, caveats: [...caveats, ...draft.caveats] };
}

export async function renderRelease(
  workshop: Workshop,
  tree: Tree,
  release: Release,
  context: RenderContext,
): Promise<Rendering> {
  const first = await renderOnce(workshop, tree, release, context);
  const rendering = { ...first, objects: parseOutput(workshop, first.request, first.output) };
  return first.traits.mayBeUnstable ? { ...rendering, ...(await probeOf(workshop, rendering)) } : rendering;
}
