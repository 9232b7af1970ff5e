import { code, sentences } from "../text/phrases.ts";
import type { Rule } from "./rule.ts";

const remedy = "Run `chart-drift check --show-values` to see Helm's own message.";

export const renderFails: Rule = {
  name: "render-fails",
  finds: "A chart that does not render on head, values that break `values.schema.json`, or a chart past a limit.",
  severity: "Error. A broken base never blocks the pull request that mends it.",
  example: "A template reads `.Values.a.b`, and `a` is unset.",
  remedy,
  *review({ failure }) {
    if (!failure) return;
    const { file, cause, key } = failure;
    const where = file ? ` at ${code(file.line ? `${file.path}:${file.line}` : file.path)}` : "";
    yield {
      severity: "error",
      statement: [cause],
      key,
      file,
      message: `The chart does not render${where}: ${cause}.`,
      remedy: sentences(
        failure.hasHiddenText ? remedy : "Correct that.",
        failure.formerVersion && `Adapt your values to the new chart, or stay on ${code(failure.formerVersion)}.`,
        failure.isGuessed && "Its values were guessed; if it needs others, name them in the configuration.",
      ),
      // Nothing of the release was reviewed, so accepting the failure cannot cover a later change to it.
      fingerprint: `${file?.path} ${cause} ${failure.inputs}`,
      formerFingerprint: `${file?.path} ${cause}`,
    };
  },
};
