// The text of a state or of its values, as helmfile reads it.

import { LRUCache } from "lru-cache";
import { MIB } from "../../config/operator.ts";
import type { Json, JsonMap, Maybe } from "../../kube/json.ts";
import { at, isMap, listAt, mapAt, mapsAt, mapValues } from "../../kube/json.ts";
import { oncePer } from "../../kube/memo.ts";
import type { YamlDialect, YamlLimits } from "../../kube/yaml.ts";
import { parseYaml, YamlError } from "../../kube/yaml.ts";
import { hasStandIn } from "../../model/stand-in.ts";
import { InputError } from "../../sources/errors.ts";
import { code } from "../../text/phrases.ts";
import type { Objection } from "./refusal.ts";
import { lineOfKey, Refused, UNLESS_STATE_VALUES } from "./refusal.ts";

export interface Source {
  file: string;
  text: string;
  /** The text is what a template gave. */
  isEvaluated: boolean;
  /** The lines of the file ahead of the text. */
  linesBefore?: number;
}

function faultOf(error: YamlError, { file, text, isEvaluated, linesBefore = 0 }: Source): InputError {
  const message = `${code(file)} cannot be read: ${error.message}`;
  // A limit is ours and has no line, and a stand-in may have spoilt the text.
  if (error.line === undefined || (isEvaluated && hasStandIn(text))) return new InputError(message);
  const cause = error.message;
  if (!isEvaluated) return new Refused({ file, cause, line: linesBefore + error.line }, message);
  return new Refused({ file, cause, unless: UNLESS_STATE_VALUES, isOfEnvironment: true }, message);
}

/** Most texts are the same in every environment and in both commits, so what they give is never altered. */
const parsedWithin = oncePer(
  (_limits: YamlLimits) => new LRUCache<string, Json[]>({ maxSize: 8 * MIB, sizeCalculation: (_, key) => key.length }),
);

export function documentsIn(source: Source, limits: YamlLimits, dialect: YamlDialect): Json[] {
  const known = parsedWithin(limits);
  const key = `${dialect} ${source.text}`;
  try {
    const documents = known.get(key) ?? parseYaml(source.text, limits, dialect);
    known.set(key, documents);
    return documents;
  } catch (error) {
    throw error instanceof YamlError ? faultOf(error, source) : error;
  }
}

/** Under these keys Go decodes whatever is there. Elsewhere it wants text, or a number that does not matter here. */
const FREE_FORM = new Set(["values", "valuesTemplate", "secrets"]);

/** `version: 1.10` is not 1.1. `spelled` is the same document, with every scalar as text. */
export function asSpelled(typed: Json, spelled: Maybe): Json {
  if (typeof typed === "number") return typeof spelled === "string" ? spelled : typed;
  if (Array.isArray(typed)) return typed.map((item, index) => asSpelled(item, listAt(spelled)[index]));
  if (!isMap(typed)) return typed;
  return mapValues(typed, (value, key) => (FREE_FORM.has(key) ? value : asSpelled(value, at(spelled, key))));
}

/** helmfile checks the order of these keys on the lines of the file, before any template runs. */
export function objectionToOrder(file: string, text: string): Objection | undefined {
  const keys: string[] = text.match(/^(bases|environments|releases)(?=:)|^---(?= *$)/gm) ?? [];
  const afterReleases = keys.includes("releases") ? keys.slice(keys.indexOf("releases")) : [];
  const late = afterReleases.find((key) => key === "bases" || key === "environments");
  if (late) return { file, line: lineOfKey(text, late), cause: `${code(late)} must come before \`releases\`` };
  if (!keys.includes("environments") || !keys.includes("releases")) return undefined;
  if (keys.slice(keys.indexOf("environments"), keys.indexOf("releases")).includes("---")) return undefined;
  return { file, line: lineOfKey(text, "releases"), cause: "`environments` and `releases` need a `---` between them" };
}

/** How js-yaml names the key of `{{ … }}`, which is a mapping within a mapping. */
const UNQUOTED_ACTION = '"[object Object]":';
const ESCAPED_RELEASE = /\{\{ *`[^`]*\{\{[^`]*\.Release\./;

/** Whether a state that is no `.gotmpl` only makes sense as a template. Version 1 fills only its releases' fields. */
export function needsTemplate(part: JsonMap): boolean {
  const environments = mapAt(part, "environments");
  const holders = [part, ...Object.values(environments), ...mapsAt(part, "helmfiles")];
  const lists = holders.flatMap((holder) => ["values", "secrets", "bases", "helmfiles"].map((key) => at(holder, key)));
  const paths = lists.flatMap((list) => listAt(list)).map((it) => (isMap(it) ? it.path : it));
  const releases = [...mapsAt(part, "releases"), ...Object.values(mapAt(part, "templates"))];
  const neverFilled = [
    paths,
    Object.keys(environments),
    part.repositories,
    part.namespace,
    at(part, "helmDefaults", "kubeContext"),
    releases.map((release) => [at(release, "installed"), at(release, "kubeContext")]),
  ];
  const filledOnce = releases.map((release) => listAt(release, "values").filter((it) => typeof it === "string"));
  return (
    JSON.stringify(part).includes(UNQUOTED_ACTION) ||
    JSON.stringify(neverFilled).includes("{{") ||
    ESCAPED_RELEASE.test(JSON.stringify(filledOnce))
  );
}
