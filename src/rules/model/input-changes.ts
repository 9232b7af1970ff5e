import type { Hidden } from "../../kube/hidden.ts";
import type { MovedChart } from "../../model/moved-chart.ts";

/** Tells what the author of a change asked for from what came with it. */
export interface InputChanges {
  /** Dependencies come before the charts that have them. */
  charts: MovedChart[];
  /** More of the chart changes than its own values.yaml and its metadata. */
  changesTemplates: boolean;
  /** Former values that are now set to nothing. */
  emptied: Hidden[];
  /** Former values that the release's own layers no longer give. */
  removed: Hidden[];
  /** Former values that move to another key, or leave the chart's defaults, while a template may still read the old one. */
  dropped: Hidden[];
  /** New values in any layer. */
  written: Hidden[];
  /** Those of them that are in the release's own layers. */
  overrides: Hidden[];
  /** The release's own layers set something to `true` that was not. */
  switchesOn: boolean;
}

/** The chart that takes an object forward, by the template that renders it. One that goes back is a rollback. */
export function chartGoingForward({ charts }: InputChanges, source: string | undefined): MovedChart | undefined {
  if (source === undefined) return charts.every(({ goesForward }) => goesForward) ? charts[0] : undefined;
  const innermost = charts.find(({ home }) => source.startsWith(`${home}/`));
  return innermost?.goesForward ? innermost : undefined;
}
