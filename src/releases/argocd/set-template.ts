// Fills an ApplicationSet's templates, in either of its two syntaxes.
import type { Json, JsonMap } from "../../kube/json.ts";
import { isMap, mapAt, newMap } from "../../kube/json.ts";
import { QUOTED, rewriteActionsIn } from "../../render/go-actions.ts";
import type { Evaluate, GoFunctions } from "../../render/go-templates/evaluator.ts";
import { ChartError, InputError } from "../../sources/errors.ts";
import { MissingParameter, Refused } from "./refusals.ts";

/** Fills each of the texts from one set of parameters. */
export type FillTexts = (texts: string[], parameters: JsonMap) => Promise<string[]>;

export const MISSING_KEY = "its template reads a key that does not exist";
const LONG_SLUG = "a slug that must be cut";
const SEPARATOR = "\u001f";
const AS_NAME = `regexReplaceAll "[^a-z0-9.-]" (lower (last $args)) "-"`;
const SET_FUNCTIONS: GoFunctions = {
  normalize: `{{ $value = ${AS_NAME} | trunc 253 | trimAll "-." }}`,
  slugify: `{{ $most := ternary (first $args) 50 (gt (len $args) 1) | int }}
    {{ $value = regexReplaceAll "[^a-z0-9]+" (lower (last $args)) "-" | trimAll "-" }}
    {{ if gt (len $value) $most }}{{ fail "${LONG_SLUG}" }}{{ end }}`,
  withKeys: `{{ $value = first $args }}{{ $node := $value }}{{ range rest $args }}
    {{ if typeIs "map[string]interface {}" $node }}
      {{ if not (hasKey $node .) }}{{ fail "${MISSING_KEY}" }}{{ end }}{{ $node = get $node . }}
    {{ end }}{{ end }}`,
};

export const normalizedName = (name: string): string =>
  name
    .toLowerCase()
    .replace(/[^a-z\d.-]/g, "-")
    .slice(0, 253)
    .replace(/^[-.]+|[-.]+$/g, "");

/** The older syntax knows each value by its dotted path. */
export function flatParameters(node: Json, prefix = ""): Map<string, string> {
  if (!isMap(node) && !Array.isArray(node)) return new Map([[prefix, String(node ?? "")]]);
  return new Map(
    Object.entries(node).flatMap(([key, child]) => [...flatParameters(child, prefix ? `${prefix}.${key}` : key)]),
  );
}

export const fillPlain: FillTexts = async (texts, parameters) => {
  const flat = flatParameters(parameters);
  return texts.map((text) => text.replace(/\{\{(.*?)\}\}/g, (tag, name: string) => flat.get(name.trim()) ?? tag));
};

const FIELDS = new RegExp(`${QUOTED}|(?<![\\w).])(\\$\\w*)?((?:\\.[A-Za-z_]\\w*)+)`, "g");

/** Helm's engine has no `missingkey=error`, so each chain of fields is checked ahead of being read. */
function withCheckedKeys(template: string): string {
  const checked = (token: string, variable = ".", fields?: string): string => {
    if (fields === undefined) return token;
    const keys = fields
      .slice(1)
      .split(".")
      .map((key) => `"${key}"`);
    return `(withKeys ${variable} ${keys.join(" ")})${fields}`;
  };
  return rewriteActionsIn(template, (action) => action.replace(FIELDS, checked));
}

function faultOfTemplate({ message, helmText = "" }: ChartError): InputError {
  const why = message.replace(/ at line \d+/, "");
  const cause = helmText.slice(helmText.lastIndexOf("error calling fail") + 1);
  if (cause.includes(MISSING_KEY) || cause.includes("nil pointer evaluating")) return new MissingParameter(MISSING_KEY);
  if (cause.includes(LONG_SLUG) || helmText === "") return new InputError(why);
  if (helmText.includes("parse error")) return new Refused(why.replace("which is not run", "which Argo CD lacks"));
  return new Refused(`${why} in Helm's engine, which differs little from Argo CD's`, false);
}

/** With `isStrict`, a missing key is an error. Otherwise it prints `<no value>`. */
export function goFiller(evaluate: Evaluate, isStrict: boolean): FillTexts {
  return async (texts, data) => {
    if (texts.length === 0) return [];
    // Each text is a template of its own, so its variables end with it.
    const text = texts.map((it) => `{{ if true }}${isStrict ? withCheckedKeys(it) : it}{{ end }}`).join(SEPARATOR);
    const output = await evaluate({ text, data, functions: SET_FUNCTIONS, printsMissingKeys: true });
    if (output instanceof ChartError) throw faultOfTemplate(output);
    return output.split(SEPARATOR);
  };
}

function withTexts(node: Json, change: (text: string) => string): Json {
  if (typeof node === "string") return node.includes("{{") ? change(node) : node;
  if (Array.isArray(node)) return node.map((item) => withTexts(item, change));
  if (!isMap(node)) return node;
  return newMap(
    Object.fromEntries(Object.entries(node).map(([key, child]) => [withTexts(key, change), withTexts(child, change)])),
  );
}

/** Every key and text in the map is a template. */
export async function filledMap(template: JsonMap, parameters: JsonMap, fillTexts: FillTexts): Promise<JsonMap> {
  const texts: string[] = [];
  withTexts(template, (text) => String(texts.push(text)));
  const filled = await fillTexts(texts, parameters);
  return mapAt(withTexts(template, () => filled.shift() ?? ""));
}
