import type { Rule } from "./rule.ts";
import { field, named } from "./support/wording.ts";

export const chartOnly: Rule = {
  name: "chart-only",
  finds: "Audit only: what is rendered and not live.",
  severity: "Warning.",
  example: "A ConfigMap was merged and never deployed, or was deleted by hand.",
  remedy: "Deploy, or remove it from the chart.",
  describe({ object, path, cause }) {
    const subject = path.length > 0 ? `${field(path)} of ${named(object)}` : named(object);
    return `${subject} is in the chart, but ${cause === "commit" ? "was never deployed" : "was removed in the cluster"}.`;
  },
};
