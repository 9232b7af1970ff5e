import { numberAt } from "../kube/json.ts";
import { otherWriter } from "../kube/ownership.ts";
import { formatPath } from "../kube/path.ts";
import { autoscalerOf } from "../kube/workload.ts";
import { code, sentences } from "../text/phrases.ts";
import { isIgnored } from "./model/ignored.ts";
import { ownObjects } from "./model/scenario.ts";
import { named } from "./model/wording.ts";
import type { Rule } from "./rule.ts";

const path = ["spec", "replicas"];

export const replicasReset: Rule = {
  name: "replicas-reset",
  finds: "`spec.replicas` falls as a side effect, or fights an autoscaler. A count lowered on purpose is no finding.",
  severity: "Warning.",
  example: "`replicas` is dropped from the chart while an autoscaler holds 7; client-side, it falls to 1.",
  remedy: "Leave `replicas` out of a workload that an autoscaler controls, and drop it when the load is low.",
  *check(scenario) {
    const autoscalers = [...scenario.after.values()].filter(({ kind }) => /Autoscaler$|^ScaledObject$/.test(kind));
    for (const workload of ownObjects(scenario)) {
      const next = numberAt(workload.body, ...path);
      if (next === undefined) continue;
      const before = scenario.before.get(workload.id);
      if (before === workload && autoscalers.length === 0) continue;
      const [now, stored, rendered] = [
        before,
        scenario.deployed.stored.get(workload.id),
        scenario.rendered.get(workload.id),
      ].map((side) => numberAt(side?.body, ...path));
      const autoscaler = autoscalerOf(workload, autoscalers);
      const writer = otherWriter(before?.managers, path)?.name;
      const falls = now !== undefined && next < now && (rendered === undefined || now !== (stored ?? 1));
      const fights = autoscaler !== undefined && rendered !== undefined;
      const isSpared =
        before && scenario.release.source.options.keepsIgnored && isIgnored(scenario.release, before, path);
      const isConflict = scenario.refusals.some(
        (it) => it.reason === "conflict" && it.object === workload && formatPath(it.path) === formatPath(path),
      );
      if ((!falls && !fights) || isSpared || (isConflict && !fights)) continue;
      const why =
        rendered === undefined
          ? "the chart drops `replicas`, so the default returns"
          : `the chart sets that number${writer ? ` over ${code(writer)}` : ""}`;
      let remedy = "Set the count that you want in the chart.";
      if (autoscaler)
        remedy = fights
          ? "Leave `replicas` out of the chart while the autoscaler is on."
          : "Deploy when the load is low; it happens once.";
      yield {
        object: workload,
        path,
        writer,
        severity: "warning",
        atDeploy: falls && !autoscaler && now !== (stored ?? 1) ? "undoes-edit" : undefined,
        statement: [falls && now, next, rendered === undefined, autoscaler !== undefined],
        message: falls
          ? sentences(
              `${named(workload)} falls from ${now} replicas to ${next}: ${why}.`,
              autoscaler && `${named(autoscaler)} must scale it up again.`,
            )
          : `The chart sets ${named(workload)} to ${next}, so every deploy fights ${named(autoscaler ?? workload)} over its replicas.`,
        remedy,
        measure: -next,
      };
    }
  },
};
