import { groupBy, mapsAt } from "../kube/json.ts";
import { containerOf } from "../kube/workload.ts";
import { code } from "../text/phrases.ts";
import { containersAfter } from "./model/scenario.ts";
import { whereIn } from "./model/wording.ts";
import type { Rule } from "./rule.ts";

export const envDuplicate: Rule = {
  name: "env-duplicate",
  finds: "One name twice in an `env` list.",
  severity: "Warning.",
  example: "`extraEnv` repeats a name that the template already sets.",
  remedy: "Keep one entry. Once both are deployed client-side, removing one removes both until the next upgrade.",
  *check(scenario) {
    for (const running of containersAfter(scenario)) {
      const { workload, container } = running;
      // A patch can fold the two into one, so the render is what counts.
      const rendered = containerOf(scenario.rendered.get(workload.id), container.name) ?? container;
      for (const [name, entries] of groupBy(mapsAt(rendered.spec, "env"), (entry) => String(entry.name))) {
        if (entries.length === 1) continue;
        yield {
          object: workload,
          path: [...container.path, "env", { name }],
          key: name,
          severity: "warning",
          statement: [entries.length],
          message: `${code(name)} is listed ${entries.length} times in ${whereIn(running)}. An install takes the last, and an upgrade may take another.`,
          remedy: "Keep one entry.",
          measure: entries.length,
        };
      }
    }
  },
};
