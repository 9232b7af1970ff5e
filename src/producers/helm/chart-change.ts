import type { Deployer } from "../../model/deployers/deployer.ts";
import { deployerOf } from "../../model/deployers/registry.ts";
import type { Unchecked } from "../../model/unchecked.ts";
import type { Rendering } from "../../render/render.ts";
import type { StaleDependency } from "../../rules/model/change.ts";
import type { Chart } from "../../sources/chart/assemble.ts";
import { IN_CRDS_FOLDER } from "../../sources/chart/assemble.ts";
import { code } from "../../text/phrases.ts";

const FATE_OF_CRDS: Record<Deployer["crds"], string | undefined> = {
  ignores: "`helm upgrade` never applies that folder",
  creates: "Flux creates the new definitions there, and replaces the others only with `upgrade.crds: CreateReplace`",
  applies: undefined,
};

/** What changed in a chart's files that no render shows. */
export function compareCharts(
  base: Chart | undefined,
  { request: { chart }, release }: Rendering,
): { newlyStale: StaleDependency[]; unchecked: Unchecked[] } {
  const wasStale = (stale: StaleDependency): boolean =>
    base?.staleDependencies.some((other) => JSON.stringify(other) === JSON.stringify(stale)) ?? false;
  const unchecked = chart.staleDependencies.filter(wasStale).map(({ name, wanted, vendored }) => ({
    what: `the subchart ${code(`${name} ${wanted}`)}`,
    reason: `the vendored ${code(vendored)} is rendered instead, as on base`,
  }));
  const changesDefinitions =
    base &&
    [...chart.files].some(([path, content]) => IN_CRDS_FOLDER.test(path) && !base.files.get(path)?.equals(content));
  const fate = FATE_OF_CRDS[deployerOf(release).crds];
  if (changesDefinitions && fate) unchecked.push({ what: "the change to `crds/`", reason: fate });
  return { newlyStale: chart.staleDependencies.filter((stale) => !wasStale(stale)), unchecked };
}
