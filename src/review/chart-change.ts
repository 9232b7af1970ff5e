import type { Unchecked } from "../rules/rule.ts";
import type { StaleDependency } from "../rules/support/change.ts";
import type { Chart } from "../sources/chart/assemble.ts";
import type { TemplateRequest } from "../sources/helm/template.ts";
import { code } from "../text/phrases.ts";

const DEFINITION = /^(charts\/sub\d+\/)*crds\//;

/** What changed in a chart's files that no render shows. */
export function compareCharts(
  base: Chart | undefined,
  { chart, release }: TemplateRequest,
): { newlyStale: StaleDependency[]; unchecked: Unchecked[] } {
  const wasStale = (stale: StaleDependency): boolean =>
    base?.staleDependencies.some((other) => JSON.stringify(other) === JSON.stringify(stale)) ?? false;
  const unchecked = chart.staleDependencies.filter(wasStale).map(({ name, wanted, vendored }) => ({
    what: `the subchart ${code(`${name} ${wanted}`)}`,
    reason: `the vendored ${code(vendored)} is rendered instead, as on base`,
  }));
  const changesDefinitions =
    base && [...chart.files].some(([path, content]) => DEFINITION.test(path) && !base.files.get(path)?.equals(content));
  if (changesDefinitions && release.deployer === "helm")
    unchecked.push({ what: "the change to `crds/`", reason: "`helm upgrade` never applies that folder" });
  return { newlyStale: chart.staleDependencies.filter((stale) => !wasStale(stale)), unchecked };
}
