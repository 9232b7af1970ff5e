import { createHash } from "node:crypto";
import { relative } from "node:path";
import type { Limits } from "../config/operator.ts";
import { MIB } from "../config/operator.ts";
import type { JsonMap } from "../kube/json.ts";
import { KNOWN_KUBE_VERSION } from "../kube/shape.ts";
import { YamlError } from "../kube/yaml.ts";
import type { Files } from "../sources/chart/archive.ts";
import type { Chart } from "../sources/chart/assemble.ts";
import { locate } from "../sources/chart/assemble.ts";
import { ChartError } from "../sources/errors.ts";
import type { Helm } from "../sources/helm/program.ts";
import { Kustomizer } from "../sources/kustomize/kustomizer.ts";
import { inScratchFolder } from "../sources/scratch.ts";
import type { ProgramResult } from "../sources/sealed-program.ts";
import { SharedFolders } from "../sources/shared-folders.ts";
import { SharedWork } from "../sources/shared-work.ts";
import type { LayeredValues } from "../values/layer.ts";
import { explainFailure } from "./failure.ts";
import type { LookupTable } from "./lookup-table.ts";
import { withLookupTable } from "./lookup-table.ts";
import { postRendered, templateRepeatingKey } from "./post-render.ts";
import type { Probe } from "./template-source.ts";
import { probeTemplates, withRevision } from "./template-source.ts";
import { withTripwires } from "./tripwires.ts";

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
  postRendersHooks?: boolean;
  /** The deployer reads the output with Kustomize, even without post-renderers. */
  refusesRepeatedKeys?: boolean;
  /** What the deployer puts after `+` in the chart's version. */
  buildMetadata?: string;
  hasVersionStandIns?: boolean;
  /** Set where the chart reads it. */
  revision?: number;
  /** Asks for the second render that shows what is unstable. */
  probe?: Probe;
  lookups?: LookupTable;
  /** Asks for a render that fails as soon as it reaches anything unstable. */
  hasTripwires?: boolean;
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

/** `chartFolder` is relative to the folder of the values. */
function argumentsOf(request: TemplateRequest, chartFolder = ""): string[] {
  return [
    ...fixedArguments(request),
    ...request.apiVersions.map((api) => `--api-versions=${api}`),
    ...request.values.slice(1).map((_, index) => `--values=values/${index}`),
    ...request.set.map(({ flag, text }) => `--${flag}=${text}`),
    ...["--", request.name, chartFolder],
  ];
}

function templatesKeyOf({ chart, revision, probe, lookups, hasTripwires, buildMetadata }: TemplateRequest): string {
  return JSON.stringify([chart.digest, buildMetadata, revision, probe, lookups, hasTripwires]);
}

function cacheKeyOf(request: TemplateRequest): string {
  const { helm, chart, values, postRenderers, postRendersHooks, refusesRepeatedKeys } = request;
  const paths = values.map(({ path }) => path);
  const settings = [
    helm.path,
    argumentsOf(request),
    chart.homes,
    paths,
    postRenderers,
    postRendersHooks,
    refusesRepeatedKeys,
  ];
  const hash = createHash("sha256").update(JSON.stringify([settings, templatesKeyOf(request)]));
  for (const { content } of values) hash.update(`\0${content.length}\0`).update(content);
  return hash.digest("hex");
}

function templatesOf({ chart, probe, lookups, hasTripwires }: TemplateRequest): Files {
  if (hasTripwires) return withTripwires(chart.files);
  if (lookups) return withLookupTable(chart.files, lookups);
  return probe ? probeTemplates(chart.files, probe) : chart.files;
}

const asOf = ({ revision }: TemplateRequest, content: Buffer): Buffer =>
  revision === undefined ? content : withRevision(content, revision);

function metadataFileOf({ chart, buildMetadata }: TemplateRequest): Buffer {
  const version = `${chart.metadata.version.replace(/^v|\+.*/g, "")}+${buildMetadata}`;
  const text = String(chart.files.get("Chart.yaml"));
  return Buffer.from(
    text.replace(/^(\uFEFF?["']?version["']? *:) *\S.*/m, (_, key) => `${key} ${JSON.stringify(version)}`),
  );
}

function repeatedKeyIn(output: string, request: TemplateRequest, limits: Limits): ChartError | undefined {
  if (!request.refusesRepeatedKeys || request.probe) return undefined;
  const template = templateRepeatingKey(output, request.postRendersHooks ?? false, limits);
  if (template === undefined) return undefined;
  const file = { path: locate(request.chart, template)?.path ?? template };
  return new ChartError("it repeats a key in a mapping, which Helm lets pass and Flux refuses", { file });
}

function chartFilesOf(request: TemplateRequest): Files {
  const files: Files = new Map(templatesOf(request));
  for (const { content } of request.values.slice(0, 1)) files.set("values.yaml", content);
  if (request.buildMetadata) files.set("Chart.yaml", metadataFileOf(request));
  return new Map([...files].map(([path, content]) => [path, asOf(request, content)]));
}

function chartKeyOf(request: TemplateRequest): string {
  const hash = createHash("sha256").update(templatesKeyOf(request));
  return hash.update(request.values[0]?.content ?? "").digest("hex");
}

/** The one place where Helm renders a chart, always on files that we wrote. */
export class Templater {
  readonly #limits: Limits;
  readonly #outputs = new SharedWork<string | ChartError>(24 * MIB, (output) =>
    typeof output === "string" ? output.length : (output.helmText?.length ?? 0),
  );

  readonly #charts = new SharedFolders();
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
    const layers = values
      .slice(1)
      .map(({ content }, index): [string, Buffer] => [`values/${index}`, asOf(request, content)]);
    const runHelm = (chartFolder: string): Promise<ProgramResult> =>
      inScratchFolder(layers, (folder) =>
        helm.run(argumentsOf(request, relative(folder, chartFolder)), folder, this.#limits, signal),
      );
    const { ok, output, errors } = await this.#charts.use(chartKeyOf(request), () => chartFilesOf(request), runHelm);
    if (!ok) return explainFailure(errors, chart, request);
    const refusal = repeatedKeyIn(output, request, this.#limits);
    if (refusal || request.postRenderers.length === 0) return refusal ?? output;
    const run = (manifest: string, renderer: JsonMap): Promise<string> =>
      this.#kustomizer.postRender(manifest, renderer, signal);
    return postRendered(output, request, run, this.#limits).catch((error: unknown) => {
      if (!(error instanceof ChartError || error instanceof YamlError)) throw error;
      return new ChartError(`its post-renderer fails: ${error.message}`);
    });
  }
}
