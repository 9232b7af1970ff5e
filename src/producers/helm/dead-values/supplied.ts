// Finds values that the deploy supplies, and that the change makes the chart stop reading.

import { standInFor } from "../../../model/stand-in.ts";
import type { Unchecked } from "../../../model/unchecked.ts";
import type { ValuesPath } from "../../../model/values-paths.ts";
import type { RenderTools } from "../../../render/engine.ts";
import type { Rendering } from "../../../render/render.ts";
import type { Change } from "../../../rules/model/change.ts";
import { code } from "../../../text/phrases.ts";
import { Layers } from "../../../values/layers.ts";
import { suppliedPathsOf } from "../../../values/stand-ins.ts";
import { Experiments } from "./experiments.ts";
import { ReadingChange } from "./reading-change.ts";
import { TemplateText } from "./template-text.ts";

export interface LostSupplied {
  lost: NonNullable<Change["lostSupplied"]>;
  unchecked: Unchecked[];
}

async function dependsOn(experiments: Experiments, path: ValuesPath): Promise<boolean | "budget-spent"> {
  for (const other of [null, standInFor("another")]) {
    const trial = await experiments.render([[path, other]]);
    if (trial === "budget-spent") return trial;
    if (!trial.isSame) return true;
  }
  return false;
}

export async function findLostSupplied(tools: RenderTools, base: Rendering, head: Rendering): Promise<LostSupplied> {
  const result: LostSupplied = { lost: [], unchecked: [] };
  const guessed = head.release.source.supplied.flatMap(({ path, isGuessed }) => (isGuessed ? path.join(".") : []));
  const onBase = new Set(suppliedPathsOf(base.request).map((path) => path.join(".")));
  const onBoth = new Map(suppliedPathsOf(head.request).map((path) => [path.join("."), path]));
  for (const key of onBoth.keys()) if (!onBase.has(key) || guessed.includes(key)) onBoth.delete(key);
  if (onBoth.size === 0 || base.request.chart.digest === head.request.chart.digest) return result;

  const before = new TemplateText(base.request);
  const after = new TemplateText(head.request);
  const layers = Layers.read(head.request, tools.engine.limits);
  const onHeadRender = new Experiments(tools, head);
  const onBaseRender = new Experiments(tools, base);
  for (const [key, path] of onBoth) {
    const isNamedLess = path.some((step) => after.timesNamed(step) < before.timesNamed(step));
    const subcharts = (rendering: Rendering): string =>
      rendering.request.chart.homes.map(({ logical }) => logical).join();
    // A feature that is switched off, or a part that is not rendered now, has not lost its value.
    const isStillThere = after.paths.some((read) => read.join(".") === key) || layers?.offSwitch(path) !== undefined;
    if (isStillThere || !(isNamedLess || subcharts(base) !== subcharts(head))) continue;
    const isRead = await dependsOn(onHeadRender, path);
    const wasRead = isRead === false && (await dependsOn(onBaseRender, path));
    if (wasRead === true) result.lost.push({ key, near: new ReadingChange(before, after).newPlaceOf(path) });
    if (isRead === "budget-spent" || wasRead === "budget-spent") {
      const reason = "the budget of extra renders is spent (deadValueRenders)";
      result.unchecked.push({ what: `whether the chart still reads ${code(key)}`, reason, rulesOutSuccess: true });
    }
  }
  return result;
}
