import { groupBy } from "../kube/json.ts";
import { otherWriter } from "../kube/ownership.ts";
import { code, listed } from "../text/phrases.ts";
import { containersAfter } from "./model/scenario.ts";
import { whereIn } from "./model/wording.ts";
import type { Rule } from "./rule.ts";

/** Programs disagree on the case of these, so setting both is the convention. */
const SET_IN_BOTH_CASES = /^(https?|ftp|all|no)_proxy$/;
const remedy = "Keep one spelling, in one place.";

export const envCollision: Rule = {
  name: "env-collision",
  finds: "Variables whose names differ only in letter case. The proxy variables are exempt.",
  severity: "Error.",
  example: "`Email__Host` comes from a ConfigMap and `EMAIL__HOST` is inline.",
  remedy,
  *check(scenario) {
    for (const running of containersAfter(scenario)) {
      const { workload, container, environment } = running;
      for (const [folded, names] of groupBy(environment.variables.keys(), (name) => name.toLowerCase())) {
        const key = names.at(-1);
        if (names.length === 1 || !key || SET_IN_BOTH_CASES.test(folded)) continue;
        const path = [...container.path, "env", { name: key }];
        yield {
          object: workload,
          path,
          key,
          writer: otherWriter(scenario.before.get(workload.id)?.managers, path)?.name,
          severity: "error",
          statement: [names.length],
          message: `${listed(names.map(code))} in ${whereIn(running)} differ only in letter case. A program that ignores case may read either.`,
          remedy,
          measure: names.length,
        };
      }
    }
  },
};
