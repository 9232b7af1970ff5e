// What Terraform plans for a release, where that is no plain upgrade. It takes both commits to tell.

import type { Deferral } from "../../model/obstacles.ts";
import type { Release } from "../../model/release.ts";
import { chartFolderOf } from "../../model/release.ts";
import type { ChartIndex } from "../../sources/chart/inputs.ts";
import { code } from "../../text/phrases.ts";
import { isReadByHelm } from "../chart-files.ts";
import { liesIn } from "./place.ts";

interface Side {
  release: Release;
  charts: ChartIndex;
}

/** The provider sees a local chart's version, and not its files. */
function unplannedEdit(base: Side, head: Side): Deferral[] {
  const { definition } = head.release.source;
  const folder = chartFolderOf(head.release.source);
  if (folder === undefined || definition.resource?.plansManifest) return [];
  if (definition.digest !== base.release.source.definition.digest) return [];
  if (base.charts.metadata(folder)?.version !== head.charts.metadata(folder)?.version) return [];
  const prefix = folder && `${folder}/`;
  const changed = head.charts.tree.changedSince(base.charts.tree);
  if (!changed.some((path) => path.startsWith(prefix) && isReadByHelm(path.slice(prefix.length)))) return [];
  const reason = `Terraform plans nothing for an edit of ${code(folder || ".")} that keeps its version, so this change waits for the release's next upgrade`;
  return [{ file: `${prefix}Chart.yaml`, reason, remedy: "Raise the chart's `version`." }];
}

function inOtherRoot(old: Release, next: Release): Release["source"] {
  const [before = [], after = []] = [old, next].map(({ source }) => source.definition.ancestors);
  // A module that nothing calls is only read as if it were a root.
  const isMoved = after.includes(before[0] ?? "") || before.includes(after[0] ?? "") || undefined;
  const reason = "it is now in another root module, and nothing says whether Terraform's state moves with it";
  const { definition, gaps } = next.source;
  return { ...next.source, definition: { ...definition, isMoved }, gaps: [...gaps, { reason, inputs: [] }] };
}

function plannedSource(base: Side, head: Side): Release["source"] {
  const { source } = head.release;
  const [before, after] = [base, head].map(({ release }) => release.source.definition.object);
  if (before?.namespace !== after?.namespace) return inOtherRoot(base.release, head.release);
  const kept = source.definition.resource?.formerAddresses ?? [];
  if (before?.name === after?.name || kept.some((address) => liesIn(before?.name ?? "", address))) {
    return { ...source, deferrals: unplannedEdit(base, head) };
  }
  if ([base, head].every(({ release }) => release.source.options.onRemoval === "deleted")) {
    return { ...source, options: { ...source.options, uninstallsFirst: true } };
  }
  const reason = "its address may change, and Terraform then uninstalls it";
  return { ...source, gaps: [...source.gaps, { reason, inputs: [] }] };
}

/** Head's release, with what Terraform makes of the step from base's. Any other release stays as it is. */
export function asPlanned(base: Side, head: Side): Release {
  const { release } = head;
  if (!release.source.definition.resource || !base.release.source.definition.resource) return release;
  const source = plannedSource(base, head);
  // The new address is judged here, and so must not count as a renamed definition as well.
  const definition = { ...source.definition, object: base.release.source.definition.object };
  return { ...release, source: { ...source, definition } };
}
