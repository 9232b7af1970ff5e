import { code } from "../text/phrases.ts";
import type { Rule } from "./rule.ts";
import type { DeadCause } from "./support/change.ts";

function explain(cause: DeadCause): [why: string, remedy: string] {
  switch (cause.kind) {
    case "overridden": {
      const place = code(cause.by === "--set" ? cause.by : [cause.by.path, cause.by.line].filter(Boolean).join(":"));
      return [`${place} overrides it`, "Change it there, or remove the override."];
    }
    case "aliased":
      return [`the subchart goes by its alias ${code(cause.alias)}`, `Move it under ${code(cause.alias)}.`];
    case "outranked":
      return [`the template takes ${code(cause.by)} instead`, `Change or unset ${code(cause.by)}.`];
    case "disabled":
      return [
        cause.by ? `${code(cause.by)} is off` : "the part of the chart that reads it is not rendered",
        "Switch the feature on, if the value should apply now.",
      ];
    case "unknown":
      return [
        "no template reads it",
        cause.near ? `Did you mean ${code(cause.near)}?` : "Correct its name, or remove it.",
      ];
  }
}

export const deadValue: Rule = {
  name: "dead-value",
  finds: "A value that the pull request changes and that no render depends on.",
  severity: "Warning for a typo or an overridden value. Notice for a disabled feature or the chart's own defaults.",
  example: "`mdoe: slow` is added where the chart reads `mode`.",
  remedy: "Correct the name, or change the value in the layer that wins.",
  *review({ deadValues = [] }) {
    for (const { key, file, cause, isChartDefault } of deadValues) {
      const [why, remedy] = explain(cause);
      const severity = isChartDefault || cause.kind === "disabled" ? "notice" : "warning";
      yield {
        key,
        file,
        variant: file.path,
        severity,
        message: `${code(key)} in ${code(file.path)} has no effect: ${why}.`,
        remedy,
      };
    }
  },
};
