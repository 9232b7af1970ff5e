import { deployerOf } from "../../model/deployers/registry.ts";
import type { Release } from "../../model/release.ts";
import type { Unchecked } from "../../model/unchecked.ts";
import type { Rendering } from "../../render/render.ts";
import type { StaleDependency } from "../../rules/model/change.ts";
import type { Chart } from "../../sources/chart/assemble.ts";
import { newCrdFiles } from "../../sources/chart/moves.ts";
import { code } from "../../text/phrases.ts";

function fateOfCrds(release: Release): string | undefined {
  const { crds } = deployerOf(release);
  if (crds === "applies") return undefined;
  if (crds === "ignores") return "`helm upgrade` never applies that folder";
  if (release.source.options.skipsCrds) return "with `upgrade.crds: Skip`, Flux never applies that folder";
  if (release.source.flux?.helmRelease?.replacesCrds) return undefined;
  return "Flux creates the new definitions there, and replaces the others only if it applies server-side, or with `upgrade.crds: CreateReplace`";
}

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
  const changesDefinitions = base && newCrdFiles([chart], [base]).length > 0;
  const fate = fateOfCrds(release);
  if (changesDefinitions && fate) unchecked.push({ what: "the change to `crds/`", reason: fate });
  return { newlyStale: chart.staleDependencies.filter((stale) => !wasStale(stale)), unchecked };
}
