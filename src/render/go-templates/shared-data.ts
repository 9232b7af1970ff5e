// Many templates of one run get the same large values. Those are written once, as variables.

import type { Json } from "../../kube/json.ts";
import { isMap } from "../../kube/json.ts";
import { actionsRunIn } from "../go-actions.ts";
import { goLiteral } from "./calls.ts";

const SMALLEST_SHARED = 500;
/** As far as `.Environment.Values`. */
const DEEPEST_SHARED = 2;
const MAY_ALTER_DATA = /\b(set|unset|setValueAtPath|tpl|merge\w*|mustMerge\w*)\b/;

export class SharedData {
  readonly #variables = new Map<string, string>();

  #expression(value: Json, depth: number): string {
    if (!isMap(value) || depth > DEEPEST_SHARED) return goLiteral(value);
    const pairs = Object.entries(value).map(
      ([key, child]) => `${JSON.stringify(key)} ${this.#expression(child, depth + 1)}`,
    );
    const expression = `(dict ${pairs.join(" ")})`;
    if (expression.length < SMALLEST_SHARED) return expression;
    const variable = this.#variables.get(expression) ?? `$shared${this.#variables.size}`;
    this.#variables.set(expression, variable);
    return variable;
  }

  /** A template that may alter its data gets a copy of its own. */
  argumentFor(text: string, data: Json): string {
    const actions = actionsRunIn(text);
    return actions.some((action) => MAY_ALTER_DATA.test(action)) ? goLiteral(data) : this.#expression(data, 0);
  }

  /** On one line, ahead of every use. */
  get declarations(): string {
    return [...this.#variables].map(([expression, variable]) => `{{ ${variable} := ${expression} }}`).join("");
  }
}
