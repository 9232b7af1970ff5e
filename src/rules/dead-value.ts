import { code } from "../text/phrases.ts";
import { mayBeNewer } from "../upgrade/served-apis.ts";
import type { DeadCause } from "./model/change.ts";
import { field, named } from "./model/wording.ts";
import type { Rule } from "./rule.ts";

function explain(cause: DeadCause): [why: string, remedy: string] {
  switch (cause.kind) {
    case "overridden": {
      if (cause.by === "the deploy") return ["the deploy supplies that value", "Change it in the deploy."];
      const place = code(cause.by === "--set" ? cause.by : [cause.by.path, cause.by.line].filter(Boolean).join(":"));
      return [`${place} overrides it`, "Change it there, or remove the override."];
    }
    case "aliased":
      return [`the subchart goes by its alias ${code(cause.alias)}`, `Move it under ${code(cause.alias)}.`];
    case "outranked":
      return [`the template takes ${code(cause.by)} instead`, `Change or unset ${code(cause.by)}.`];
    case "quoted":
      return ["it is text, and a template takes any text as true", "Remove the quotes."];
    case "swallowed":
      return [
        "the template's `default` takes 0 and `false` for unset",
        'Drop `default` there, or test the value with `kindIs "invalid"`.',
      ];
    case "abandoned":
      return [
        "the new chart no longer reads it, so its default applies",
        cause.near ? `Move it to ${code(cause.near)}.` : "Find its new name in the chart's notes, or remove it.",
      ];
    case "reused":
      return cause.isByDefault
        ? [
            "given no values at all, Helm reuses the last release's",
            "Deploy once with `--reset-values`, or keep one value in the file.",
          ]
        : ["the deploy reuses the last release's values", "Set it to the value that you want, or to `null`."];
    case "old-defaults":
      return [
        "`--reuse-values` keeps the old chart's defaults",
        "Set it in a values file, or deploy with `--reset-then-reuse-values`.",
      ];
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
  finds:
    "A value that the pull request changes and that no render depends on, an override or a supplied value that the chart stops reading, a 0 or `false` that `default` swallows, a removed value that Helm reuses, a new default that `--reuse-values` passes over, or a rendered field that its kind does not have.",
  severity:
    "Error for a supplied value. Warning for a typo, an overridden value or a default that is passed over. Notice for a disabled feature or the chart's own defaults.",
  example: "`mdoe: slow` is added where the chart reads `mode`.",
  remedy: "Correct the name, or change the value in the layer that wins.",
  *check({ dropped, deployed }) {
    for (const { object, path } of dropped.filter((refusal) => !mayBeNewer(refusal, deployed))) {
      const message = `${field(path)} of ${object && named(object)} has no effect: its kind has no such field, so the server drops it.`;
      const remedy = "Correct its name or indentation, or remove it.";
      yield { object, path, severity: "warning", statement: ["dropped-field"], message, remedy };
    }
  },
  *review({ deadValues = [], lostSupplied = [], release }) {
    const { file: definedIn } = release.source.definition;
    for (const { key, near } of lostSupplied) {
      yield {
        key,
        variant: "supplied",
        file: definedIn ? { path: definedIn } : undefined,
        severity: "error",
        statement: ["supplied"],
        message: `The deploy supplies ${code(key)}, and the chart no longer reads it.`,
        remedy: near
          ? `Pass ${code(near)} in the deploy instead, or keep the old name.`
          : "Keep reading it, or stop passing it.",
      };
    }
    for (const { key, file, cause, isChartDefault } of deadValues) {
      const [why, remedy] = explain(cause);
      const isMinor = cause.kind === "disabled" || (isChartDefault && cause.kind !== "old-defaults");
      const severity = isMinor ? "notice" : "warning";
      yield {
        key,
        file,
        variant: file.path,
        severity,
        statement: [cause.kind, "by" in cause && cause.by !== undefined],
        message: `${cause.kind === "reused" ? `Removing ${code(key)} from` : `${code(key)} in`} ${code(file.path)} has no effect: ${why}.`,
        remedy,
      };
    }
  },
};
