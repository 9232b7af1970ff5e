import type { Rule } from "./rule.ts";
import { field, named, shown } from "./support/wording.ts";

export const differs: Rule = {
  name: "differs",
  finds:
    "Audit only: a field whose live value is not the chart's, through an undeployed commit or an edit in the cluster.",
  severity: "Warning; notice if a controller wrote it.",
  example: "`kubectl set image` changed an image that the chart pins.",
  remedy: "Deploy, or put the live value in the chart.",
  describe({ object, path, live, chart, cause }) {
    const values =
      shown(live) === shown(chart)
        ? "differs from the chart"
        : `is ${shown(live)} in the cluster and ${shown(chart)} in the chart`;
    return `${field(path)} of ${named(object)} ${values}: ${cause === "commit" ? "a commit is not deployed yet" : "it was edited in the cluster"}.`;
  },
};
