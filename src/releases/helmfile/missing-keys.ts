// helmfile stops at a key that its values lack, even ahead of `default` or in an `if`. Helm's engine goes on.

import type { JsonMap, Maybe } from "../../kube/json.ts";
import { at, isMap } from "../../kube/json.ts";
import { actionsRunIn, QUOTED, rewriteActionsIn } from "../../render/go-actions.ts";

const FIELD = /(?<![\w.)$])\$?\.((?:Values|StateValues|Environment\.Values)(?:\.\w+)+)/;
const QUOTED_OR_FIELD = new RegExp(`${QUOTED}|${FIELD.source}`, "g");
/** These change a mapping in place, so a key may be there by the time that it is read. */
const MUTATION = /(?<![\w.$"])(set|setValueAtPath|merge\w*|mustMerge\w*)\s/;

function lacks(node: Maybe, [key, ...rest]: string[]): boolean {
  if (key === undefined || !isMap(node)) return false;
  return node[key] === undefined || lacks(node[key], rest);
}

function replaceFields(template: string, replacement: (field: string, written: string) => string): string {
  if (actionsRunIn(template).some((action) => MUTATION.test(action))) return template;
  return rewriteActionsIn(template, (action) =>
    action.replace(QUOTED_OR_FIELD, (written, field?: string) => (field ? replacement(field, written) : written)),
  );
}

/** Go prints `<no value>` for a key that is null, and goes on. `getOrNil` tells the evaluator that this is no fault. */
export function withNullsAllowed(template: string, data: JsonMap): string {
  return replaceFields(template, (field, written) => {
    const root = written.startsWith("$") ? "$" : ".";
    return at(data, ...field.split(".")) === null ? `(getOrNil "${field}" ${root})` : written;
  });
}

/** The template, with something else for each field that the data lacks, such as `Values.a.b`. */
export function replaceMissing(template: string, data: JsonMap, replacement: (field: string) => string): string {
  return replaceFields(template, (field, written) => (lacks(data, field.split(".")) ? replacement(field) : written));
}
