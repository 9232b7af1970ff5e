import type { Json, JsonMap } from "../../../kube/json.ts";
import { compare, groupBy, newMap } from "../../../kube/json.ts";
import type { KubeObject } from "../../../kube/object.ts";
import { indexById } from "../../../kube/object.ts";
import type { Assignment } from "../../../model/assignment.ts";
import { assignedPaths, keysOfPath, splitAssignment } from "../../../model/assignment.ts";
import type { ValuesPath } from "../../../model/values-paths.ts";
import { startsWithPath } from "../../../model/values-paths.ts";
import type { RenderTools } from "../../../render/engine.ts";
import type { Rendering } from "../../../render/render.ts";
import { parseOutput } from "../../../render/render.ts";
import type { TemplateRequest } from "../../../render/templater.ts";
import { ChartError, orChartError } from "../../../sources/errors.ts";
import { withHooks } from "../../output.ts";
import { maskUnstableFields } from "../unstable-fields.ts";

export type Override = [path: ValuesPath, value: Json];

function layerOf(overrides: Override[]): JsonMap {
  const entries = [...groupBy(overrides, ([[key = ""]]) => key)].map(([key, group]) => {
    const whole = group.findLast(([path]) => path.length === 1);
    return [key, whole ? whole[1] : layerOf(group.map(([path, value]) => [path.slice(1), value]))];
  });
  return newMap(Object.fromEntries(entries));
}

export interface Trial {
  output: string;
  isSame: boolean;
}

/** Renders one side again with other values, within the budget of extra renders. */
export class Experiments {
  #left: number;
  readonly #tools: RenderTools;
  readonly #rendering: Rendering;

  constructor(tools: RenderTools, rendering: Rendering) {
    this.#tools = tools;
    this.#rendering = rendering;
    this.#left = tools.engine.limits.deadValueRenders;
  }

  async render(overrides: Override[]): Promise<Trial | "budget-spent"> {
    if (this.#left-- <= 0) return "budget-spent";
    const layer = layerOf(overrides);
    const values = [...this.#rendering.request.values, { path: "", content: Buffer.from(JSON.stringify(layer)) }];
    // A `--set` would win over the layer.
    const isOverridden = (it: Assignment): boolean =>
      assignedPaths(it).some((assigned) => overrides.some(([path]) => startsWithPath(keysOfPath(assigned), path)));
    const set = this.#rendering.request.set.flatMap(splitAssignment).filter((it) => !isOverridden(it));
    const trial = await orChartError(this.#try({ ...this.#rendering.request, values, set, skipSchema: true }));
    return trial instanceof ChartError ? { output: "", isSame: false } : trial;
  }

  async #try(request: TemplateRequest): Promise<Trial> {
    const rendering = this.#rendering;
    const output = await this.#tools.engine.templater.render(request, this.#tools.signal);
    if (!rendering.probe) return { output, isSame: output === rendering.output };
    const steady = indexById(withHooks(maskUnstableFields(rendering, { role: "next" })));
    const objects = parseOutput(this.#tools, request, output);
    // An object with a generated name has no counterpart.
    const isAlike = ({ id, body }: KubeObject): boolean => compare(steady.get(id)?.body ?? body, body) !== "different";
    return { output, isSame: objects.length === rendering.objects.length && objects.every(isAlike) };
  }
}
