import { createHash } from "node:crypto";
import DataLoader from "dataloader";
import { LRUCache } from "lru-cache";
import pMap from "p-map";
import type { Limits } from "../../config/operator.ts";
import { MIB } from "../../config/operator.ts";
import type { JsonMap } from "../../kube/json.ts";
import { groupBy } from "../../kube/json.ts";
import { oncePer } from "../../kube/memo.ts";
import { ChartError, orChartError } from "../../sources/errors.ts";
import { Helm } from "../../sources/helm/program.ts";
import { inScratchFolder } from "../../sources/scratch.ts";
import { SharedWork } from "../../sources/shared-work.ts";
import { code } from "../../text/phrases.ts";
import { withHelperCalls } from "./calls.ts";
import { failureIn, leavingOnFailure } from "./failures.ts";
import { SharedData } from "./shared-data.ts";
import { fieldsReadBy, withOnly } from "./visible-data.ts";

/** Another tool's functions. Each is a template that has its arguments in `$args` and leaves its result in `$value`. */
export type GoFunctions = Record<string, string>;

export interface GoTemplate {
  text: string;
  data: JsonMap;
  functions: GoFunctions;
  /** The tool prints `<no value>` for a missing key, and does not stop. */
  printsMissingKeys?: boolean;
}

/** `helmText` can quote values. */
export type Evaluate = (template: GoTemplate) => Promise<string | ChartError>;

const MOST_IN_ONE_RUN = 500;
const FIRST_CALL_LINE = 3;
const digestOfTemplate = (template: unknown): string =>
  createHash("sha256").update(JSON.stringify(template)).digest("hex");

const digestOfFunctions = oncePer((functions: GoFunctions) => digestOfTemplate(functions));

function helpersOf(functions: GoFunctions): string {
  const definitions = Object.entries(functions).map(
    ([name, body]) =>
      `{{ define "drift.${name}" }}{{ $args := rest . }}{{ $value := "" }}${body}{{ $_ := set (first .) "value" $value }}{{ end }}`,
  );
  return definitions.join("\n");
}

/** All of them have the same functions. */
function chartFor(templates: GoTemplate[]): [string, string][] {
  const functions = templates[0]?.functions ?? {};
  const texts = [...new Set(templates.map(({ text }) => text))];
  const shared = new SharedData();
  const calls = templates.map(
    ({ text, data }) =>
      `- "{{ include "text/templates/_${texts.indexOf(text)}" ${shared.argumentFor(text, data)} | b64enc }}"`,
  );
  return [
    ["Chart.yaml", "apiVersion: v2\nname: text\nversion: 1.0.0\n"],
    ["templates/_functions", helpersOf(functions)],
    ["templates/results.yaml", [`${shared.declarations}kind: Results`, "results:", ...calls].join("\n")],
    ...texts.map((text, index): [string, string] => [
      `templates/_${index}`,
      withHelperCalls(leavingOnFailure(text), new Set(Object.keys(functions))),
    ]),
  ];
}

function causeOf(errors: string): string {
  const unknown = /function "(\w+)" not defined/.exec(errors)?.[1];
  if (unknown) return `it calls ${code(unknown)}, which is not run`;
  const line = /templates\/_\d+:(\d+)/.exec(errors)?.[1];
  return `its template ${errors.includes("parse error") ? "is malformed" : "fails"}${line ? ` at line ${line}` : ""}`;
}

function resultOf(encoded: string): string | ChartError {
  const output = Buffer.from(encoded, "base64").toString();
  const helmText = failureIn(output);
  return helmText === undefined ? output : new ChartError("its template fails", { helmText });
}

/** Evaluates other tools' Go templates with Helm's engine, which has Sprig, and no way to a file or a program. */
export class GoTemplates {
  readonly #limits: Limits;
  readonly #results = new SharedWork<string | ChartError>(
    32 * MIB,
    (result) => (typeof result === "string" ? result : (result.helmText ?? "")).length,
  );
  readonly #texts = new LRUCache<string, { digest: string; fields?: string[][] }>({
    maxSize: 4 * MIB,
    sizeCalculation: (_, text) => text.length + 200,
    memoMethod: (text) => ({ digest: digestOfTemplate(text), fields: fieldsReadBy(text) }),
  });

  constructor(limits: Limits) {
    this.#limits = limits;
  }

  /** One that fails is found by its line, or else by halving, and costs only its own result. */
  async #run(templates: GoTemplate[], signal?: AbortSignal): Promise<(string | ChartError)[]> {
    const helm = await Helm.find();
    const args = ["template", "text", "."];
    const { ok, output, errors } = await inScratchFolder(chartFor(templates), (folder) =>
      helm.run(args, folder, this.#limits, signal),
    );
    if (ok) return [...output.matchAll(/^- "(.*)"$/gm)].map(([, encoded = ""]) => resultOf(encoded));
    const isOneFault = errors.includes("parse error") && new Set(templates.map(({ text }) => text)).size === 1;
    if (templates.length === 1 || isOneFault)
      return templates.map(() => new ChartError(causeOf(errors), { helmText: errors }));
    const line = /templates\/results\.yaml:(\d+)/.exec(errors)?.[1];
    const failing = line === undefined ? -1 : Number(line) - FIRST_CALL_LINE;
    if (templates[failing]) {
      const results = await this.#run(templates.toSpliced(failing, 1), signal);
      return results.toSpliced(failing, 0, new ChartError(causeOf(errors), { helmText: errors }));
    }
    const middle = Math.ceil(templates.length / 2);
    const halves = [templates.slice(0, middle), templates.slice(middle)];
    return (await Promise.all(halves.map((half) => this.#run(half, signal)))).flat();
  }

  async #runAll(templates: readonly GoTemplate[], signal?: AbortSignal): Promise<(string | ChartError)[]> {
    // A `define` holds for the whole run.
    const runOf = ({ text, functions }: GoTemplate): string =>
      digestOfTemplate([digestOfFunctions(functions), /\b(define|block)\s+"/.test(text) && text]);
    const results = new Map<GoTemplate, string | ChartError | undefined>();
    await pMap(groupBy(templates, runOf).values(), async (group) => {
      const outputs = await this.#run(group, signal);
      for (const [index, template] of group.entries()) results.set(template, outputs[index]);
    });
    return templates.map((template) => results.get(template) ?? new ChartError("its template gives nothing"));
  }

  /** Templates that are asked for together share one run of Helm. */
  evaluator(signal?: AbortSignal): Evaluate {
    const loader = new DataLoader((templates: readonly GoTemplate[]) => this.#runAll(templates, signal), {
      cache: false,
      maxBatchSize: MOST_IN_ONE_RUN,
      batchScheduleFn: setImmediate,
    });
    return async (template) => {
      const { digest, fields } = this.#texts.memo(template.text);
      const data = fields ? withOnly(template.data, fields) : template.data;
      const key = digestOfTemplate([digest, digestOfFunctions(template.functions), data]);
      const result = await this.#results.get(key, () => orChartError(loader.load({ ...template, data })), signal);
      // Helm's engine prints this where the tools themselves would stop. They print it only for a nil that is there.
      const mayPrintNil = template.printsMissingKeys || /\b(nil|getOrNil)\b/.test(template.text);
      const lacksKey = typeof result === "string" && result.includes("<no value>") && !mayPrintNil;
      return lacksKey ? new ChartError("its template reads a key that does not exist") : result;
    };
  }
}
