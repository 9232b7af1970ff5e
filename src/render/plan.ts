import { deployerOf } from "../model/deployers/registry.ts";
import type { DependencyStep } from "../model/options.ts";
import type { Release } from "../model/release.ts";
import type { Unchecked } from "../model/unchecked.ts";
import { caveatOfGap } from "../model/unchecked.ts";
import type { Chart, FetchChart } from "../sources/chart/assemble.ts";
import { OutOfReach } from "../sources/errors.ts";
import type { Tree } from "../sources/git/tree.ts";
import { Helm } from "../sources/helm/program.ts";
import { chartDefaults, readLayers } from "../values/files.ts";
import { suppliedLayer } from "../values/supplied.ts";
import type { RenderTools } from "./engine.ts";
import type { Traits } from "./template-source.ts";
import { traitsOf } from "./template-source.ts";
import type { TemplateRequest } from "./templater.ts";
import { hasOutsideSchema } from "./values-schema.ts";

/** Stands for the next revision where the stored one is not known. No release gets that far. */
export const UNKNOWN_REVISION = 1_000_000;

/** What the deploy knows and `helm template` does not. */
export interface RenderContext {
  fetchChart: FetchChart;
  revision: number;
  kubeVersion?: string;
  /** Each as `apiVersion/Kind`. */
  apis: string[];
  likelyHelm?: 3 | 4;
  /** The revision to render is the release's first. */
  isInstall?: boolean;
  /** Where to find values files that the rendered tree lacks. */
  formerValues?: Tree;
}

export interface RenderPlan {
  request: TemplateRequest;
  traits: Traits;
  caveats: Unchecked[];
  unknownLayers: string[];
}

export const dependencyStepOf = (release: Release): DependencyStep =>
  release.source.options.dependencies ?? deployerOf(release).dependencies;

async function chartOf(
  { engine, git }: RenderTools,
  tree: Tree,
  release: Release,
  fetchChart: FetchChart,
): Promise<Chart> {
  const source = release.source.chart;
  if (source.kind === "unknown") throw new OutOfReach(source.reason);
  if (source.kind === "none") throw new OutOfReach("it has no chart");
  if (source.kind === "remote") return engine.assemblies.get(tree, source, fetchChart);
  const home = source.at ? await git.treeAt(source.at) : tree;
  return engine.assemblies.get(home, source.path, fetchChart, dependencyStepOf(release));
}

/** What Flux puts after `+` in the chart's version. Only a pinned digest is known, so the chart's own stands in. */
function buildMetadataOf({ source }: Release, tree: Tree, chart: Chart): string | undefined {
  const { buildMetadata, valuesFiles } = source.flux?.helmRelease?.chart ?? {};
  const pinned = source.chart.kind === "remote" ? /sha256:(\w+)/.exec(source.chart.version)?.[1] : undefined;
  const at = source.chart.kind === "folder" ? source.chart.at : undefined;
  const revisions = { commit: at?.commit ?? tree.revision, digest: pinned ?? chart.digest };
  // With `valuesFiles`, it adds the generation of the HelmChart.
  const parts = [buildMetadata && revisions[buildMetadata].slice(0, 12), valuesFiles && "1"];
  return parts.filter(Boolean).join(".") || undefined;
}

function apiVersionsOf(served: string[], stated: string[]): string[] {
  const groups = served.map((api) => api.slice(0, api.lastIndexOf("/")));
  return [...new Set([...served, ...groups, ...stated])].sort();
}

/** Gathers all that goes into a release's render. */
export async function planRender(
  tools: RenderTools,
  tree: Tree,
  release: Release,
  context: RenderContext,
): Promise<RenderPlan> {
  const { id, source } = release;
  const { asUpgrade, withCrds, refusesRepeatedKeys } = deployerOf(release).render;
  const helm = await Helm.find(source.target.helm, source.target.likelyHelm ?? context.likelyHelm);
  const chart = await chartOf(tools, tree, release, context.fetchChart);
  const { git, engine } = tools;
  const layers = await readLayers({ tree, git, former: context.formerValues, chart, limits: engine.limits }, source);
  const committed = [chartDefaults(tree, source, chart), ...layers.files];
  const traits = traitsOf([...chart.files.values(), ...layers.files.map(({ content }) => content)]);
  const caveats = source.gaps.map(caveatOfGap);
  const reachesOutside = hasOutsideSchema(chart);
  if (reachesOutside) {
    caveats.push({
      what: "`values.schema.json`",
      reason: "it refers to something outside itself, which is never loaded",
    });
  }
  const request: TemplateRequest = {
    helm,
    name: id.name,
    namespace: id.namespace,
    chart,
    values: [...committed, ...suppliedLayer(source.supplied, committed, engine.limits)],
    set: source.set,
    kubeVersion: source.target.kubeVersion ?? context.kubeVersion,
    apiVersions: apiVersionsOf(context.apis, source.target.apiVersions),
    isUpgrade: asUpgrade && !context.isInstall,
    includeCrds: withCrds && !source.options.skipsCrds,
    skipSchema: reachesOutside || source.options.skipsSchema,
    postRenderers: source.postRenderers,
    postRendersHooks: source.flux?.helmRelease?.postRendersHooks,
    refusesRepeatedKeys,
    buildMetadata: buildMetadataOf(release, tree, chart),
    revision: asUpgrade && traits.usesRevision ? context.revision : undefined,
  };
  return { request, traits, caveats, unknownLayers: layers.unknown };
}
