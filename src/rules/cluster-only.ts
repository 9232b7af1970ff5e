import type { Rule } from "./rule.ts";
import { field, named, shown } from "./support/wording.ts";

export const clusterOnly: Rule = {
  name: "cluster-only",
  finds: "Audit only: what is live, and was never in the chart or the stored release.",
  severity: "Warning; notice if a controller wrote it.",
  example: "`kubectl patch` added a key to the release's ConfigMap.",
  remedy: "Remove it from the cluster, or add it to the chart.",
  describe: ({ object, path, live }) =>
    path.length > 0
      ? `${field(path)} of ${named(object)} is ${shown(live)} in the cluster, and not in the chart.`
      : `${named(object)} is marked as this release's, but is in neither the chart nor the stored manifest.`,
};
