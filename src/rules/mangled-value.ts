import { groupBy } from "../kube/json.ts";
import { formatPath } from "../kube/path.ts";
import { code, count } from "../text/phrases.ts";
import type { Mangled } from "./model/render-facts.ts";
import { field, keyIn, named } from "./model/wording.ts";
import type { Rule } from "./rule.ts";

const HOW: Record<Mangled["how"], [effect: string, remedy: string]> = {
  exponent: ["in exponent form, like `2e+06`", "Quote it in the values, or pipe it through `int64`."],
  format: ["as a formatting error, like `%!s(float64=8)`", "Quote it in the values, or use `%v` or `toString`."],
  "trailing-zero": ["without its last zero, as `1.10` becomes `1.1`", "Quote it in the values."],
  octal: ["as another number: a leading zero makes it octal", "Quote it in the values."],
};

export const mangledValue: Rule = {
  name: "mangled-value",
  finds:
    "A number in the values that the render turns into other text: `2e+06`, `1.1` for the tag `1.10`, `18` for `0022`.",
  severity: "Warning.",
  example: "A limit is raised to 2000000, and reaches an env entry as `2e+06`.",
  remedy: HOW.exponent[1],
  *check({ mangled }) {
    const bySource = groupBy(mangled, ({ key, object, path }) => key ?? `${object.id} ${formatPath(path)}`);
    for (const [{ object, path, key, file, how }, ...others] of bySource.values()) {
      const [effect, remedy] = HOW[how];
      const more = others.length > 0 ? ` and ${count(others.length, "other place")}` : "";
      yield {
        object,
        path,
        key: key ?? keyIn(path),
        variant: key,
        file,
        severity: "warning",
        statement: [how],
        message: `${key ? code(key) : "A number"} reaches ${field(path)} of ${named(object)}${more} ${effect}.`,
        remedy,
      };
    }
  },
};
