import { code } from "../text/phrases.ts";
import type { Rule } from "./rule.ts";

const remedy = "Run `helm dependency update`, and commit the result.";

export const staleDependency: Rule = {
  name: "stale-dependency",
  finds: "A vendored subchart of another version than the chart asks for. Helm renders it without a word.",
  severity: "Warning.",
  example: "Chart.yaml moves to redis 19, and `charts/` still holds redis 18.",
  remedy,
  *review({ staleDependencies = [] }) {
    for (const { name, vendored, wanted, file } of staleDependencies) {
      const message = `The chart asks for ${code(`${name} ${wanted}`)}, but Helm renders the vendored ${code(vendored)}.`;
      yield {
        key: name,
        file: { path: file },
        severity: "warning",
        message,
        remedy,
        fingerprint: `${vendored} ${wanted}`,
      };
    }
  },
};
