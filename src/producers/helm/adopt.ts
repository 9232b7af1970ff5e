// Finds the value that would make the chart render a hand edit. Names only suggest it; a render decides.

import type { Scalar } from "../../kube/hidden.ts";
import { Hidden } from "../../kube/hidden.ts";
import type { Json, JsonMap, Maybe } from "../../kube/json.ts";
import { at, isLeaf, isMap, leafHolds, scalarOf } from "../../kube/json.ts";
import type { Path } from "../../kube/path.ts";
import { stepName, valueAt } from "../../kube/path.ts";
import { compareQuantities } from "../../kube/quantity.ts";
import type { ValuesPath } from "../../model/values-paths.ts";
import { nestedValue } from "../../model/values-paths.ts";
import type { RenderTools } from "../../render/engine.ts";
import type { Rendering } from "../../render/render.ts";
import { attempt, parseOutput } from "../../render/render.ts";
import type { Adoption } from "../../report/report.ts";
import { ChartError, orChartError } from "../../sources/errors.ts";
import { Layers } from "../../values/layers.ts";
import type { HandEdit } from "../producer.ts";

const MOST_TRIALS = 4;
const LIKE_DATA = /config|env|data|settings/i;

interface Candidate {
  path: ValuesPath;
  value: Scalar;
}

function* nodesOf(values: JsonMap, path: ValuesPath = []): Generator<[ValuesPath, Json]> {
  for (const [key, value] of Object.entries(values)) {
    yield [[...path, key], value];
    if (isMap(value)) yield* nodesOf(value, [...path, key]);
  }
}

/** A pull request's templates see no hidden value of the cluster, so another of its type is tried in its place. */
function wantedFor(live: Scalar | Hidden, rendered: Maybe): Scalar {
  if (!(live instanceof Hidden)) return live;
  if (live.type === "boolean") return !scalarOf(rendered);
  return live.type === "number" ? 41_017 : "zq0qz";
}

/** For a value that is a part of the rendered text, as a tag is of an image. */
function partFor(value: string, rendered: string, wanted: string): string | undefined {
  const start = rendered.lastIndexOf(value);
  const [ahead, behind] = [rendered.slice(0, start), rendered.slice(start + value.length)];
  if (start < 0 || !wanted.startsWith(ahead) || !wanted.endsWith(behind)) return undefined;
  return wanted.slice(ahead.length, wanted.length - behind.length) || undefined;
}

/** As `podAnnotations` fills `annotations`. */
function mayFill(key: string, field: string): boolean {
  return field === "data" ? LIKE_DATA.test(key) : key.endsWith(field.toLowerCase());
}

function* candidatesIn(values: JsonMap, names: string[], rendered: Maybe, wanted: Scalar): Generator<Candidate> {
  for (const [path, node] of nodesOf(values)) {
    const key = path.at(-1)?.toLowerCase() ?? "";
    if (isLeaf(node) && node !== "") {
      const text = String(node);
      const part = typeof rendered === "string" ? partFor(text, rendered, String(wanted)) : undefined;
      if (leafHolds(rendered, (it) => it === text)) yield { path, value: wanted };
      else if (part) yield { path, value: part };
    } else if (isMap(node)) {
      const index = names.findLastIndex((name) => mayFill(key, name));
      if (index >= 0 && index < names.length - 1) yield { path: [...path, ...names.slice(index + 1)], value: wanted };
    } else if (node === "" && key === "tag" && names.at(-1) === "image") {
      yield { path, value: String(wanted).replace(/^.*:/, "") };
    }
  }
}

/** Those whose keys the field's own path has come first. */
function likeliestFirst(candidates: Candidate[], names: string[]): Candidate[] {
  const words = names.map((name) => name.toLowerCase());
  const likeness = ({ path }: Candidate): number =>
    path.filter((key) => words.some((word) => key.toLowerCase().includes(word.replace(/s$/, "")))).length;
  const distinct = new Map(candidates.map((candidate) => [JSON.stringify(candidate.path), candidate]));
  return [...distinct.values()].sort((a, b) => likeness(b) - likeness(a));
}

const asSetSpellsIt = (path: ValuesPath): string => path.map((key) => key.replace(/[\\.,=[]/g, "\\$&")).join(".");

export async function findAdoption(
  tools: RenderTools,
  rendering: Rendering,
  edit: HandEdit,
): Promise<Adoption | undefined> {
  const { request, objects } = rendering;
  const isEnvEntry = edit.path.at(-2) === "env" && isMap(edit.live);
  const path: Path = isEnvEntry ? [...edit.path, "value"] : edit.path;
  const live = isEnvEntry ? at(edit.live, "value") : edit.live;
  // The release's last file, since the chart's defaults serve other releases too.
  const place = request.values.findLastIndex(({ gitId, standIns }) => gitId && !standIns);
  const file = request.values[place]?.path;
  const layers = Layers.read(request, tools.engine.limits);
  if (!isLeaf(live) || file === undefined || !layers) return undefined;

  const fieldIn = (all: typeof objects): Maybe => valueAt(all.find(({ id }) => id === edit.id)?.body, path);
  const wanted = wantedFor(live, fieldIn(objects));
  const names = (path.at(-1) === "value" ? path.slice(0, -1) : path).map(stepName);
  const candidates = likeliestFirst([...candidatesIn(layers.merged, names, fieldIn(objects), wanted)], names);
  for (const candidate of candidates.slice(0, MOST_TRIALS)) {
    const content = Buffer.from(JSON.stringify(nestedValue(candidate.path, candidate.value)));
    const values = request.values.toSpliced(place + 1, 0, { path: "", content });
    const output = await attempt(tools, { ...request, values });
    const tried =
      output instanceof ChartError ? output : await orChartError((async () => parseOutput(tools, request, output))());
    if (tried instanceof ChartError) continue;
    const field = fieldIn(tried);
    if (leafHolds(field, (text) => text === String(wanted)) || compareQuantities(field, wanted) === 0)
      return { file, path: asSetSpellsIt(candidate.path) };
  }
  return undefined;
}
