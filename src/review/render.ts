import type { Release } from "../config/release.ts";
import { ManifestError } from "../kube/manifest.ts";
import { apiOf, type KubeObject } from "../kube/object.ts";
import { dataOf, holdsKeys } from "../kube/references.ts";
import type { Unchecked } from "../rules/rule.ts";
import { assembleChart, type FetchChart, locate } from "../sources/chart/assemble.ts";
import { ChartError } from "../sources/errors.ts";
import type { Tree } from "../sources/git/tree.ts";
import { Helm } from "../sources/helm/program.ts";
import type { TemplateRequest } from "../sources/helm/template.ts";
import { type Traits, traitsOf } from "../sources/helm/templates.ts";
import { hasOutsideSchema } from "../sources/helm/values-schema.ts";
import { readValues } from "../sources/values.ts";
import { code } from "../text/phrases.ts";
import type { Run } from "./engine.ts";

/** Stands for the next revision where the stored one is not known. No release gets that far. */
export const UNKNOWN_REVISION = 1_000_000;
const MOST_PROBE_KEYS = 200;

/** What the deploy knows and `helm template` does not. */
export interface RenderContext {
  fetchChart: FetchChart;
  revision: number;
  kubeVersion?: string;
  /** Each as `apiVersion/Kind`. */
  apis: string[];
  likelyHelm?: 3 | 4;
  /** Where to find values files that the rendered tree lacks. */
  formerValues?: Tree;
}

export interface Rendering {
  request: TemplateRequest;
  output: string;
  objects: KubeObject[];
  /** A second render, made only of a chart that can be unstable. */
  probe?: KubeObject[];
  traits: Traits;
  caveats: Unchecked[];
}

export const apisOf = (objects: KubeObject[]): string[] => [...new Set(objects.map(apiOf))];

export function parseOutput(run: Run, request: TemplateRequest, output: string): KubeObject[] {
  try {
    return run.engine.reader.read(output, request.release.namespace, "repository");
  } catch (error) {
    if (!(error instanceof ManifestError)) throw error;
    const file = error.source ? locate(request.chart, error.source) : undefined;
    throw new ChartError(`its output is unusable: ${error.message.replace(/^at line \d+, /, "")}`, {
      file: file && { path: file.path },
    });
  }
}

export const orChartError = <Result>(promise: Promise<Result>): Promise<Result | ChartError> =>
  promise.catch((error: unknown) => {
    if (error instanceof ChartError) return error;
    throw error;
  });

export async function renderRelease(
  run: Run,
  tree: Tree,
  release: Release,
  context: RenderContext,
): Promise<Rendering> {
  const { templater, limits } = run.engine;
  const helm = await Helm.find(release.helm, context.likelyHelm);
  const chart = await assembleChart(tree, release.chart, context.fetchChart, limits);
  const values = await readValues(tree, release, chart, context.formerValues);
  const traits = traitsOf([...chart.files.values(), ...values.slice(1).map(({ content }) => content)]);
  const apis = [
    ...context.apis,
    ...context.apis.map((api) => api.slice(0, api.lastIndexOf("/"))),
    ...release.apiVersions,
  ];
  // Argo CD renders every sync as a first install, in which `lookup` finds nothing.
  const isHelm = release.deployer === "helm";
  const request: TemplateRequest = {
    helm,
    release,
    chart,
    values,
    kubeVersion: release.kubeVersion ?? context.kubeVersion,
    apiVersions: [...new Set(apis)].sort(),
    isUpgrade: isHelm,
    skipSchema: hasOutsideSchema(chart),
    revision: isHelm && traits.usesRevision ? context.revision : undefined,
  };
  const attempt = (changes: Partial<TemplateRequest> = {}): Promise<string | ChartError> =>
    orChartError(templater.template({ ...request, ...changes }, run.signal));
  const caveats: Unchecked[] = (release.caveats ?? []).map((reason) => ({
    what: "part of the release's definition",
    reason,
  }));
  if (request.skipSchema)
    caveats.push({
      what: "`values.schema.json`",
      reason: "it refers to something outside itself, which is never loaded",
    });

  let output = await attempt();
  if (output instanceof ChartError && output.mayNeedLookup && traits.usesLookup && isHelm) {
    const { file } = output;
    request.isUpgrade = false;
    output = await attempt();
    const guard = file ? `the guard at ${code(`${file.path}:${file.line}`)}` : "a guard";
    caveats.push({
      what: "templates that depend on `.Release.IsUpgrade`",
      reason: `the chart was rendered as an install, since ${guard} stops an offline upgrade, in which \`lookup\` finds nothing`,
    });
  }
  if (output instanceof ChartError) throw output;
  const objects = parseOutput(run, request, output);
  if (!traits.mayBeUnstable) return { request, output, objects, traits, caveats };

  const lookupKeys = [...new Set(objects.filter(holdsKeys).flatMap((object) => Object.keys(dataOf(object))))].slice(
    0,
    MOST_PROBE_KEYS,
  );
  let probe = traits.usesLookup && isHelm ? await attempt({ probe: { lookupKeys } }) : undefined;
  if (probe instanceof ChartError)
    caveats.push({ what: "fields that come from `lookup`", reason: "they could not be told from the others" });
  if (typeof probe !== "string") probe = await attempt({ probe: {} });
  if (probe instanceof ChartError) throw probe;
  return { request, output, objects, probe: parseOutput(run, request, probe), traits, caveats };
}
