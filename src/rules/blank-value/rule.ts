import { objectDifferences } from "../../kube/difference.ts";
import { Hidden } from "../../kube/hidden.ts";
import type { Maybe } from "../../kube/json.ts";
import { leafHolds } from "../../kube/json.ts";
import type { KubeObject } from "../../kube/object.ts";
import { indexById } from "../../kube/object.ts";
import { formatPath } from "../../kube/path.ts";
import { hookRunIn } from "../../upgrade/hooks.ts";
import type { Change } from "../model/change.ts";
import type { InputChanges } from "../model/input-changes.ts";
import type { Observation, Results, Rule } from "../rule.ts";
import type { Blank } from "./blanks.ts";
import { blankIn } from "./blanks.ts";
import { settingsOf } from "./settings.ts";

const EFFECTS: Record<Blank["kind"], string> = {
  nil: "now holds the text that Go prints for a value which is missing or of the wrong type",
  empty: "had a value and now renders empty, which no values file asks for",
  host: "now holds an address that lacks its host, or a part of it",
};
const PARTLY_EMPTY = "has a setting that had a value and now renders empty, which no values file asks for";

/** Without values there is no template, so what stands there was typed. */
function isAskedFor({ kind, was, now }: Blank, inputs: InputChanges | undefined): boolean {
  if (!inputs) return kind === "empty";
  const gaveIt = (values: Hidden[]): boolean => values.some((value) => value.test((text) => was.includes(text)));
  const isWritten = inputs.written.some((value) => value.test((text) => text.includes(now)));
  if (kind === "nil") return isWritten;
  if (gaveIt(inputs.emptied)) return true;
  if (kind === "host") return isWritten;
  // Under the same templates, only a value can have done it: a switch, or an edited list or file.
  return gaveIt(inputs.removed) || (!inputs.changesTemplates && !gaveIt(inputs.dropped));
}

/** Applies a test to a value's text. A deployed Secret's is never looked at. */
function withText(value: Maybe, test: (text: string) => boolean): boolean {
  if (value instanceof Hidden && value.secrecy === "stored-secret") return false;
  return leafHolds(value ?? "", test);
}

function blankBetween(old: Maybe, next: Maybe): Blank | undefined {
  let found: Blank | undefined;
  withText(old, (was) =>
    withText(next, (now) => {
      found = blankIn(was, now);
      return found !== undefined;
    }),
  );
  return found;
}

function* blanksIn(
  old: KubeObject | undefined,
  object: KubeObject,
  inputs: InputChanges | undefined,
): Generator<Observation> {
  if (object.kind === "CustomResourceDefinition" || (old && objectDifferences(old, object).length === 0)) return;
  const former = new Map(Array.from(old ? settingsOf(old, object) : [], ({ id, value }) => [id, value]));
  for (const { id, path, key, title, value, isArgument } of settingsOf(object, old)) {
    const blank = blankBetween(former.get(id), value);
    if (!blank || isAskedFor(blank, inputs)) continue;
    const isInFile = blank.kind === "empty" && withText(value, (text) => /\S/.test(text)) && !(isArgument && key);
    yield {
      object,
      path,
      key,
      variant: key,
      severity: "warning",
      statement: [blank.kind, isInFile],
      message: `${title} ${isInFile ? PARTLY_EMPTY : EFFECTS[blank.kind]}.`,
      remedy: "Set the value that it is made from. Its key may have moved, or its default may be gone.",
    };
  }
}

function* blankValues({ head, inputs }: Change): Results {
  if (!head) return;
  const { baseline, deployed } = head;
  const rendered = baseline?.rendered ?? deployed.stored;
  const formerHooks = indexById(baseline?.hooks ?? deployed.storedHooks ?? []);
  const running = head.hooks.filter((hook) => hookRunIn(deployed, hook));
  for (const object of [...head.rendered.values(), ...running]) {
    // `mangled-value` names the cause of these.
    const mangled = head.mangled.flatMap((it) => (it.object.id === object.id ? formatPath(it.path) : []));
    for (const found of blanksIn(rendered.get(object.id) ?? formerHooks.get(object.id), object, inputs)) {
      const place = formatPath(found.path ?? []);
      if (!mangled.some((path) => path === place || path === `${place}.value`)) yield found;
    }
  }
}

export const blankValue: Rule = {
  name: "blank-value",
  finds:
    "A setting that had a value and now renders empty, lacks its host, or holds Go's text for nil, such as `%!s(<nil>)`. Settings are variables, arguments, annotations, the keys of ConfigMaps and Secrets and the lines of their files, and the fields of Ingresses and custom resources. What the values empty on purpose is no finding.",
  severity: "Warning.",
  example: "A helper is rewritten and gives nothing by default, so `--host=admin.example.com` becomes `--host=`.",
  remedy: "Set the value that it is made from.",
  review: blankValues,
};
