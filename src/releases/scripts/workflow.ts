// Gives the shell each step of a GitHub workflow, once for each cell of its matrix.

import * as z from "zod";
import type { Json, JsonMap } from "../../kube/json.ts";
import { at, compare, isLeaf, isMap, mapAt, mapsAt } from "../../kube/json.ts";
import { valueLeaves } from "../../model/values-paths.ts";
import { cleanPath } from "../../sources/git/tree.ts";
import type { Labels } from "./call.ts";
import { EDITING_ACTION } from "./edits.ts";
import { JOB_ENVIRONMENT, withHandedOn } from "./job-environment.ts";
import { keepWithin } from "./limits.ts";
import type { Shell } from "./shell.ts";
import { markComputed, markUnknown, ROOT, repositoryPath, withFallbacks } from "./unknowns.ts";
import { inNewShell, picked } from "./variables.ts";
import type { World } from "./world.ts";
import { distinctWorlds, newWorld, surelyUninstalled } from "./world.ts";

const scalar = z.union([z.string(), z.number(), z.boolean()]).transform(String);
const variables = z.record(z.string(), scalar.catch("")).catch({});
const defaults = z
  .object({ run: z.object({ "working-directory": z.string() }) })
  .optional()
  .catch(undefined);
const stepSchema = z.object({
  if: scalar.optional().catch("unreadable"),
  run: z.string().optional().catch(undefined),
  uses: z.string().optional().catch(undefined),
  with: variables,
  env: variables,
  "working-directory": z.string().optional(),
});
const jobSchema = z.object({
  steps: z.array(stepSchema).catch([]),
  uses: z.string().optional().catch(undefined),
  with: variables,
  env: variables,
  defaults,
  strategy: z
    .object({ matrix: z.custom<JsonMap>(isMap) })
    .optional()
    .catch(undefined),
});
const workflowSchema = z.object({
  env: variables,
  defaults,
  jobs: z.record(z.string(), jobSchema).catch({}),
  runs: z
    .object({ steps: z.array(stepSchema) })
    .optional()
    .catch(undefined),
});
type Step = z.infer<typeof stepSchema>;

/** What `${{ … }}` can be answered from. */
interface Contexts {
  matrix: JsonMap;
  inputs: Record<string, string>;
  env: Record<string, string>;
}

interface StepPlace {
  job: Contexts;
  folder: string;
  lineage: string[];
}

const TEST_CLUSTER_ACTION =
  /kind-action|setup-(kind|minikube|k3d)|(k3s|k3d|minikube|microk8s)-(action|helm)|actions?-k3[sd]/;

function matrixCells({ include, exclude, ...axes }: JsonMap): JsonMap[] {
  let cells: JsonMap[] = [{}];
  for (const [name, values] of Object.entries(axes)) {
    if (!Array.isArray(values)) continue;
    keepWithin("branches", cells.length * values.length);
    cells = cells.flatMap((cell) => values.map((value) => ({ ...cell, [name]: value })));
  }
  keepWithin("branches", Math.max(mapsAt(include).length, mapsAt(exclude).length));
  const agrees = (cell: JsonMap, part: JsonMap): boolean =>
    Object.keys(part).every((key) => !(key in axes) || compare(cell[key], part[key]) === "same");
  const kept =
    Object.keys(axes).length === 0 ? [] : cells.filter((cell) => !mapsAt(exclude).some((part) => agrees(cell, part)));
  const extended = kept.map((cell) => Object.assign({}, cell, ...mapsAt(include).filter((part) => agrees(cell, part))));
  const all = [...extended, ...mapsAt(include).filter((part) => !kept.some((cell) => agrees(cell, part)))];
  return all.length > 0 ? all : [{}];
}

function expressionValue(expression: string, contexts: Contexts): string {
  const [first = "", otherwise] = expression.split("||").map((part) => part.trim());
  const literal = (text = ""): string | undefined => /^'([^']*)'$/.exec(text)?.[1];
  if (first === "github.workspace") return ROOT;
  const path = first.replace(/^github\.event\.inputs\./, "inputs.");
  keepWithin("levels", path.split(".").length);
  const value = literal(first) ?? at({ ...contexts }, ...path.split("."));
  if (isLeaf(value) && value !== "") return String(value);
  if (!/^[\w.-]+$/.test(path)) return markComputed(expression);
  return markUnknown(path.replace(/^env\./, ""), literal(otherwise));
}

function evaluated(text: string, contexts: Contexts): string {
  let added = 0;
  return text.replace(/\$\{\{((?:(?!\$\{\{).)*?)\}\}/gs, (_, expression: string) => {
    const value = expressionValue(expression.trim(), contexts);
    added += value.length;
    keepWithin("characters", added);
    return value;
  });
}

const labelsOf = (map: JsonMap): Labels =>
  Object.fromEntries(
    [...valueLeaves(map)].map(([path, value]) => [path.join("."), isLeaf(value) ? String(value) : ""]),
  );

const evaluatedAll = (texts: Record<string, string>, contexts: Contexts): Record<string, string> =>
  Object.fromEntries(Object.entries(texts).map(([name, text]) => [name, evaluated(text, contexts)]));

function withEnv(contexts: Contexts, env: Record<string, string>): Contexts {
  return { ...contexts, env: { ...contexts.env, ...evaluatedAll(env, contexts) } };
}

/** An input that nobody passes is unknown, with its default to fall back on. YAML reads `on` as true. */
function declaredInputs(document: JsonMap): Record<string, string> {
  const triggers = Object.values(mapAt(document.true ?? document.on));
  const declared = [document, ...triggers].flatMap((holder) => Object.entries(mapAt(holder, "inputs")));
  const fallbackOf = (input: Json): string | undefined =>
    isLeaf(at(input, "default")) ? String(at(input, "default")) : undefined;
  return Object.fromEntries(declared.map(([name, input]) => [name, markUnknown(`inputs.${name}`, fallbackOf(input))]));
}

/** However a step writes `NAME=$NAME` to its job's environment, that hands the variable on. */
function withMentioned(world: World, script: string): World {
  const names = [...script.matchAll(/\b(\w+)="?\$\{?\1\b/g)].map(([, name]) => name);
  const mentioned = picked(world.variables, (name) => names.includes(name));
  return withHandedOn(world, mentioned);
}

/** The worlds after a step with a condition, which cannot be relied on to have removed or edited anything. */
function perhapsPassedOver(before: World[], after: World[]): World[] {
  const uninstalled = surelyUninstalled(before);
  const edited = before[0]?.edited?.filter((number) => before.every((world) => world.edited?.includes(number)));
  return after.map((world) => ({ ...world, uninstalled, edited: world.edited?.filter((it) => edited?.includes(it)) }));
}

/** Undefined for a step that runs whenever those ahead of it have succeeded. */
function conditionOf(step: Step): string | undefined {
  const condition = step.if?.replace(/\$\{\{|\}\}|\s/g, "");
  return /^(true|success\(\)|always\(\)|!cancelled\(\))$/.test(condition ?? "") ? undefined : condition;
}

const asVariables = (env: Record<string, string>): World["variables"] =>
  Object.fromEntries(Object.entries(env).map(([name, value]) => [name, [value]]));

export class Workflows {
  readonly #shell: Shell;
  readonly #documentAt: (path: string) => JsonMap | undefined;
  #runs = 0;

  constructor(shell: Shell, documentAt: (path: string) => JsonMap | undefined) {
    this.#shell = shell;
    this.#documentAt = documentAt;
  }

  /** `lineage` ends with the workflow or the action. */
  run(lineage: string[], given?: Pick<Contexts, "inputs" | "env">, outerLabels: Labels = {}): void {
    keepWithin("reads", lineage.length);
    const document = this.#documentAt(lineage.at(-1) ?? "");
    if (!document) return;
    const workflow = workflowSchema.parse(document);
    const declared = declaredInputs(document);
    const unset = given
      ? Object.fromEntries(Object.entries(declared).map(([name, it]) => [name, withFallbacks(it)]))
      : declared;
    const outer = withEnv({ matrix: {}, inputs: { ...unset, ...given?.inputs }, env: given?.env ?? {} }, workflow.env);
    if (workflow.runs) this.#steps(workflow.runs.steps, outer, "", lineage);
    for (const [id, job] of Object.entries(workflow.jobs)) {
      const folder = (job.defaults ?? workflow.defaults)?.run["working-directory"] ?? "";
      for (const matrix of matrixCells(job.strategy?.matrix ?? {})) {
        const contexts = withEnv({ ...outer, matrix }, job.env);
        const labels = { ...labelsOf(matrix), ...labelsOf(given?.inputs ?? {}), job: id, ...outerLabels };
        this.#use(job, { ...contexts, env: {} }, lineage, labels);
        if (job.steps.some(({ uses = "" }) => TEST_CLUSTER_ACTION.test(uses))) continue;
        this.#shell.calls.startRun(labels);
        this.#steps(job.steps, contexts, folder, lineage);
      }
    }
  }

  #use(user: Pick<Step, "uses" | "with">, contexts: Contexts, lineage: string[], labels?: Labels): void {
    const { uses, with: inputs } = user;
    if (!uses?.startsWith("./")) return;
    const path = ["", "action.yml", "action.yaml"]
      .map((name) => cleanPath(uses, name))
      .find((it) => this.#documentAt(it));
    if (path === undefined || lineage.includes(path)) return;
    keepWithin("uses", ++this.#runs);
    this.#shell.called.add(path);
    this.run([...lineage, path], { inputs: evaluatedAll(inputs, contexts), env: contexts.env }, labels);
  }

  #steps(steps: Step[], job: Contexts, folder: string, lineage: string[]): void {
    let worlds = [newWorld()];
    for (const step of steps) {
      const condition = conditionOf(step);
      const ends = this.#shell.calls.under(condition, () => this.#step(step, worlds, { job, folder, lineage }));
      if (ends.length > 0) worlds = condition === undefined ? ends : perhapsPassedOver(worlds, ends);
    }
  }

  /** The worlds in which its script ends. */
  #step(step: Step, worlds: World[], { job, folder: jobFolder, lineage }: StepPlace): World[] {
    const contexts = withEnv(job, step.env);
    if (!worlds.every((world) => this.#shell.calls.isTest(world))) this.#use(step, contexts, lineage);
    const action = step.uses?.replace(/@.*/s, "") ?? "";
    if (EDITING_ACTION.test(action)) this.#shell.files.noteEdits([{ place: "", tool: action, isOfImage: false }]);
    if (!step.run) return [];
    const folder = repositoryPath("", evaluated(step["working-directory"] ?? jobFolder, contexts)) ?? "";
    const ofJob = { ...newWorld().variables, ...asVariables(job.env) };
    const ofStep = asVariables(evaluatedAll(step.env, job));
    // Each step has a shell of its own.
    const inStep = (world: World): World =>
      inNewShell({ ...world, folder, elsewhere: undefined }, { ...ofJob, ...world.handedOn, ...ofStep });
    // An earlier step may have set a variable, which the shell then knows.
    const asShell = (expression: string, name: string): string => (name in contexts.env ? expression : `\${${name}}`);
    const script = evaluated(step.run.replace(/\$\{\{ *env\.(\w+) *\}\}/g, asShell), contexts);
    const ran = this.#shell.run(script, distinctWorlds(worlds.map(inStep)), lineage);
    return JOB_ENVIRONMENT.test(script) ? ran.map((world) => withMentioned(world, script)) : ran;
  }
}
