import { surelyDiffer } from "../../kube/difference.ts";
import type { Objects } from "../../kube/object.ts";
import { indexById } from "../../kube/object.ts";
import type { CatalogContext } from "../../releases/catalog-context.ts";
import type { RenderContext } from "../../render/plan.ts";
import type { Rendering } from "../../render/render.ts";
import { renderRelease } from "../../render/render.ts";
import { ChartError, orChartError } from "../../sources/errors.ts";
import type { Tree } from "../../sources/git/tree.ts";
import type { State } from "../../sources/release-state.ts";
import { asStored } from "../as-deployed/objects.ts";
import { outputOf } from "./output.ts";

function distanceFrom(stored: Objects, rendering: Rendering): number {
  const { objects } = asStored(outputOf(rendering));
  const unlike = objects.filter(({ id, body }) => surelyDiffer(stored.get(id)?.body, body));
  const rendered = indexById(objects);
  return unlike.length + [...stored.keys()].filter((id) => !rendered.has(id)).length;
}

/** A stored manifest does not say whether an install or an upgrade left it. The render that is nearer to it does. */
export async function renderAsDeployed(
  run: CatalogContext,
  tree: Tree,
  asUpgrade: Rendering,
  { state: { stored }, context }: { state: State; context: RenderContext },
): Promise<Rendering> {
  if (!stored || stored.revision !== undefined || !asUpgrade.traits.usesOperation) return asUpgrade;
  const asInstall = await orChartError(renderRelease(run, tree, asUpgrade.release, { ...context, isInstall: true }));
  if (asInstall instanceof ChartError) return asUpgrade;
  const objects = indexById(stored.objects);
  return distanceFrom(objects, asInstall) < distanceFrom(objects, asUpgrade) ? asInstall : asUpgrade;
}
