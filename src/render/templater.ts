import { createHash } from "node:crypto";
import type { Limits } from "../config/operator.ts";
import { MIB } from "../config/operator.ts";
import type { JsonMap } from "../kube/json.ts";
import { KNOWN_KUBE_VERSION } from "../kube/shape.ts";
import { YamlError } from "../kube/yaml.ts";
import type { Files } from "../sources/chart/archive.ts";
import type { Chart } from "../sources/chart/assemble.ts";
import { ChartError } from "../sources/errors.ts";
import type { Helm } from "../sources/helm/program.ts";
import { Kustomizer } from "../sources/kustomize/kustomizer.ts";
import { inScratchFolder } from "../sources/scratch.ts";
import { SharedWork } from "../sources/shared-work.ts";
import type { LayeredValues } from "../values/layer.ts";
import { explainFailure } from "./failure.ts";
import type { LookupTable } from "./lookup-table.ts";
import { withLookupTable } from "./lookup-table.ts";
import { postRendered } from "./post-render.ts";
import type { Probe } from "./template-source.ts";
import { probeTemplates, withRevision } from "./template-source.ts";

/** One run of `helm template`. */
export interface TemplateRequest extends LayeredValues {
  helm: Helm;
  name: string;
  namespace: string;
  chart: Chart;

  kubeVersion?: string;
  apiVersions: string[];
  isUpgrade: boolean;
  includeCrds: boolean;
  skipSchema: boolean;
  postRenderers: JsonMap[];
  hasVersionStandIns?: boolean;
  /** Set where the chart reads it. */
  revision?: number;
  /** Asks for the second render that shows what is unstable. */
  probe?: Probe;
  lookups?: LookupTable;
}

/** The arguments that hold no value. */
export function fixedArguments({
  namespace,
  kubeVersion,
  isUpgrade,
  includeCrds,
  skipSchema,
}: TemplateRequest): string[] {
  return [
    "template",
    `--namespace=${namespace}`,
    `--kube-version=${kubeVersion ?? KNOWN_KUBE_VERSION}`,
    ...(isUpgrade ? ["--is-upgrade"] : []),
    ...(includeCrds ? ["--include-crds"] : []),
    ...(skipSchema ? ["--skip-schema-validation"] : []),
  ];
}

function argumentsOf(request: TemplateRequest): string[] {
  return [
    ...fixedArguments(request),
    ...request.apiVersions.map((api) => `--api-versions=${api}`),
    ...request.values.slice(1).map((_, index) => `--values=values/${index}`),
    ...request.set.map(({ flag, text }) => `--${flag}=${text}`),
    ...["--", request.name, "./chart"],
  ];
}

function cacheKeyOf(request: TemplateRequest): string {
  const { helm, chart, values, revision, probe, lookups, postRenderers } = request;
  const paths = values.map(({ path }) => path);
  const settings = [helm.path, argumentsOf(request), chart.digest, chart.homes, paths, revision, probe, postRenderers];
  const hash = createHash("sha256").update(JSON.stringify([settings, lookups]));
  for (const { content } of values) hash.update(`\0${content.length}\0`).update(content);
  return hash.digest("hex");
}

function templatesOf({ chart, probe, lookups }: TemplateRequest): Files {
  if (lookups) return withLookupTable(chart.files, lookups);
  return probe ? probeTemplates(chart.files, probe) : chart.files;
}

function filesOf(request: TemplateRequest): Files {
  const { values, revision } = request;
  const files: Files = new Map();
  const add = (path: string, content: Buffer): Files =>
    files.set(path, revision === undefined ? content : withRevision(content, revision));
  for (const [path, content] of templatesOf(request)) {
    add(`chart/${path}`, content);
  }
  for (const [index, { content }] of values.entries()) {
    add(index === 0 ? "chart/values.yaml" : `values/${index - 1}`, content);
  }
  return files;
}

/** The one place where Helm renders a chart, always on files that we wrote. */
export class Templater {
  readonly #limits: Limits;
  readonly #outputs = new SharedWork<string | ChartError>(24 * MIB, (output) =>
    typeof output === "string" ? output.length : (output.helmText?.length ?? 0),
  );

  readonly #kustomizer: Kustomizer;

  constructor(limits: Limits, kustomizer = new Kustomizer(limits)) {
    this.#limits = limits;
    this.#kustomizer = kustomizer;
  }

  async render(request: TemplateRequest, signal?: AbortSignal): Promise<string> {
    const output = await this.#outputs.get(cacheKeyOf(request), () => this.#run(request, signal), signal);
    if (output instanceof ChartError) throw output;
    return output;
  }

  async #run(request: TemplateRequest, signal?: AbortSignal): Promise<string | ChartError> {
    const { helm, chart, values } = request;
    const { ok, output, errors } = await inScratchFolder(filesOf(request), (folder) =>
      helm.run(argumentsOf(request), folder, this.#limits, signal),
    );
    if (!ok) return explainFailure(errors, chart, values);
    if (request.postRenderers.length === 0) return output;
    const run = (manifest: string, renderer: JsonMap): Promise<string> =>
      this.#kustomizer.postRender(manifest, renderer, signal);
    return postRendered(output, request.postRenderers, run, this.#limits).catch((error: unknown) => {
      if (!(error instanceof ChartError || error instanceof YamlError)) throw error;
      return new ChartError(`its post-renderer fails: ${error.message}`);
    });
  }
}
