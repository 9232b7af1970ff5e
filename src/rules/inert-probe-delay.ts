import { numberAt } from "../kube/json.ts";
import { code, duration } from "../text/phrases.ts";
import { containersAfter } from "./model/scenario.ts";
import { whereIn } from "./model/wording.ts";
import type { Rule } from "./rule.ts";

const remedy = "Remove the delay, and let the startup probe cover the boot.";

export const inertProbeDelay: Rule = {
  name: "inert-probe-delay",
  finds:
    "A liveness or readiness delay beside a startup probe. It counts from container start, so it never protects a slow boot.",
  severity: "Notice.",
  example: "`livenessProbe.initialDelaySeconds: 60` stays after a startup probe is added.",
  remedy,
  *check(scenario) {
    for (const running of containersAfter(scenario)) {
      const { spec, path } = running.container;
      for (const probe of spec.startupProbe ? ["livenessProbe", "readinessProbe"] : []) {
        const delay = numberAt(spec, probe, "initialDelaySeconds");
        if (!delay) continue;
        yield {
          object: running.workload,
          path: [...path, probe, "initialDelaySeconds"],
          severity: "notice",
          statement: [delay],
          message: `The ${duration(delay)} delay of ${code(probe)} in ${whereIn(running)} counts from container start, so it adds nothing to a slow boot.`,
          remedy,
        };
      }
    }
  },
};
