import { createHash } from "node:crypto";
import { LRUCache } from "lru-cache";
import type { Limits } from "../../config/operator.ts";
import type { Release } from "../../config/release.ts";
import { KNOWN_KUBE_VERSION } from "../../kube/shape.ts";
import type { Chart } from "../chart/assemble.ts";
import { ChartError, errorCode } from "../errors.ts";
import { removeFolder, scratchFolder, writeFiles } from "../scratch.ts";
import type { ValuesFile } from "../values.ts";
import { explainFailure } from "./failure.ts";
import type { Helm } from "./program.ts";
import { probeTemplates, withRevision } from "./templates.ts";

export interface TemplateRequest {
  helm: Helm;
  release: Release;
  chart: Chart;
  /** The chart's own values.yaml, then each layer. */
  values: ValuesFile[];
  kubeVersion?: string;
  apiVersions: string[];
  isUpgrade: boolean;
  skipSchema: boolean;
  /** Set where the chart reads it. */
  revision?: number;
  /** Asks for the second render that shows what is unstable. */
  probe?: { lookupKeys?: string[] };
}

/** The arguments that hold no value. */
export function fixedArguments({ release, kubeVersion, isUpgrade, skipSchema }: TemplateRequest): string[] {
  return [
    "template",
    `--namespace=${release.namespace}`,
    `--kube-version=${kubeVersion ?? KNOWN_KUBE_VERSION}`,
    ...(isUpgrade ? ["--is-upgrade"] : []),
    ...(release.deployer === "argocd" ? ["--include-crds"] : []),
    ...(skipSchema ? ["--skip-schema-validation"] : []),
  ];
}

/** Runs `helm template` on files that we wrote, and remembers its output by what went in. */
export class Templater {
  readonly #limits: Limits;
  readonly #outputs = new LRUCache<string, string | ChartError>({
    maxSize: 24 * 2 ** 20,
    sizeCalculation: (output) => (typeof output === "string" ? output.length : (output.helmText?.length ?? 0)) + 1000,
  });

  constructor(limits: Limits) {
    this.#limits = limits;
  }

  async template(request: TemplateRequest, signal?: AbortSignal): Promise<string> {
    const { helm, release, chart, values, apiVersions, revision, probe } = request;
    const args = [
      ...fixedArguments(request),
      ...apiVersions.map((api) => `--api-versions=${api}`),
      ...values.slice(1).map((_, index) => `--values=values/${index}`),
      ...release.set.map(({ flag, text }) => `--${flag}=${text}`),
      ...["--", release.name, "./chart"],
    ];
    const hash = createHash("sha256").update(
      JSON.stringify([helm.path, args, chart.digest, revision, probe, chart.homes, values.map(({ path }) => path)]),
    );
    for (const { content } of values) hash.update(`\0${content.length}\0`).update(content);
    const key = hash.digest("hex");
    const output = this.#outputs.get(key) ?? (await this.#run(request, args, signal));
    this.#outputs.set(key, output);
    if (output instanceof ChartError) throw output;
    return output;
  }

  async #run(
    { helm, chart, values, revision, probe }: TemplateRequest,
    args: string[],
    signal?: AbortSignal,
  ): Promise<string | ChartError> {
    const files = new Map(
      [...(probe ? probeTemplates(chart.files, probe.lookupKeys) : chart.files)].map(([path, content]) => [
        `chart/${path}`,
        content,
      ]),
    );
    for (const [index, { content }] of values.entries())
      files.set(index === 0 ? "chart/values.yaml" : `values/${index - 1}`, content);
    const folder = scratchFolder();
    try {
      writeFiles(
        folder,
        [...files].map(([path, content]) => [path, revision === undefined ? content : withRevision(content, revision)]),
      );
      const { ok, output, errors } = await helm.run(args, folder, this.#limits, signal);
      return ok ? output : explainFailure(errors, chart, values);
    } catch (error) {
      if (/^(EEXIST|ENOTDIR|EISDIR|ENAMETOOLONG)$/.test(errorCode(error)))
        return new ChartError("its file names clash or are too long");
      throw error;
    } finally {
      removeFolder(folder);
    }
  }
}
