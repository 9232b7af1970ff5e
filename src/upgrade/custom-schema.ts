// Validates a custom resource as the API server does. It is loaded only where a release has one, and its definition.

import { Ajv, type ErrorObject, type ValidateFunction } from "ajv";
import { RE2JS } from "re2js";
import type { Json, Maybe } from "../kube/json.ts";
import { at, compare, isMap, leavesOf, mapAt, scalarOf } from "../kube/json.ts";
import { code, listed } from "../text/phrases.ts";
import type { SchemaCheck } from "./deployed.ts";
import type { Refusal } from "./refusal.ts";

/** Go's own syntax, in linear time: a pull request may write the pattern. */
const regExp = Object.assign(
  (pattern: string) => {
    const compiled = RE2JS.compile(pattern);
    return { test: (text: string) => compiled.matcher(text).find(), toString: () => `/${pattern}/` };
  },
  { code: "RE2JS" },
);

const CHECKS =
  /^(required|enum|pattern|(min|max)(imum|Length|Items|Properties)|multipleOf|default|items|(all|any|one)Of|not|properties|additionalProperties)$/;

/** The part of an OpenAPI schema that is checked here, as JSON Schema. Types are `checkTypes`' concern. */
function asJsonSchema(node: unknown): Record<string, unknown> {
  const source = mapAt(isMap(node) ? node : undefined);
  const schema: Record<string, unknown> = {};
  for (const [keyword, value] of Object.entries(source)) {
    if (!CHECKS.test(keyword) || value === null) continue;
    if (keyword === "properties") {
      schema.properties = Object.fromEntries(
        Object.entries(mapAt(value)).map(([name, it]) => [name, asJsonSchema(it)]),
      );
    } else if (/^(items|not|additionalProperties)$/.test(keyword)) schema[keyword] = asJsonSchema(value);
    else if (keyword.endsWith("Of") && Array.isArray(value)) schema[keyword] = value.map(asJsonSchema);
    else schema[keyword] = structuredClone(value);
  }
  if (source.exclusiveMinimum === true) schema.exclusiveMinimum = source.minimum;
  if (source.exclusiveMaximum === true) schema.exclusiveMaximum = source.maximum;
  return schema;
}

const validators = new WeakMap<object, ValidateFunction | undefined>();

function compile(schema: object): ValidateFunction | undefined {
  const options = { allErrors: true, strict: false, useDefaults: true, validateSchema: false, meta: false };
  try {
    return new Ajv({ ...options, logger: false, ownProperties: true, code: { regExp, optimize: false } }).compile(
      asJsonSchema(schema),
    );
  } catch {
    return undefined;
  }
}

/** An unknown value becomes null, and what is said of it is passed over. The server drops a real null. */
function plain(node: Json): unknown {
  if (Array.isArray(node)) return node.map(plain);
  if (!isMap(node)) return scalarOf(node) ?? null;
  const entries = Object.entries(node).filter(([, value]) => value !== null);
  return Object.fromEntries(entries.map(([key, value]) => [key, plain(value)]));
}

function stepsOf({ instancePath, params }: ErrorObject): string[] {
  const steps = instancePath.split("/").slice(1);
  const missing = typeof params.missingProperty === "string" ? [params.missingProperty] : [];
  return [...steps.map((step) => step.replaceAll("~1", "/").replaceAll("~0", "~")), ...missing];
}

const childOf = (node: Maybe, step: string): Maybe => (Array.isArray(node) ? node[Number(step)] : at(node, step));

/** Only the schema's words are used, never the value. */
function detailOf({ keyword, params, message }: ErrorObject): string {
  if (keyword === "required") return "is required by its definition";
  if (keyword === "pattern") return `must match ${code(String(params.pattern))}`;
  if (keyword === "enum" && Array.isArray(params.allowedValues)) {
    return `must be one of ${listed(
      params.allowedValues.map((choice) => code(String(choice))),
      8,
    )}`;
  }
  if (/Of$|^not$/.test(keyword) && keyword !== "multipleOf") return "fits none of the forms that its definition allows";
  return `${message?.replace("NOT", "not")}`;
}

export const schemaRefusals: SchemaCheck = (schema, { rendered, merged, current }) => {
  if (typeof schema !== "object" || schema === null) return [];
  if (!validators.has(schema)) validators.set(schema, compile(schema));
  const validator = validators.get(schema);
  if (!validator) {
    return [{ reason: "schema", path: [], detail: "may not fit its definition", doubt: "unreadable-schema" }];
  }
  validator(plain(rendered));
  return (validator.errors ?? []).flatMap((error): Refusal[] => {
    const steps = stepsOf(error);
    const isMissing = error.keyword === "required";
    const checked = isMissing ? steps.slice(0, -1) : steps;
    const value = checked.reduce(childOf, rendered);
    const isOneBranch = /\/(any|one)Of\/\d+\//.test(error.schemaPath);
    const isUnknown = !isMissing && [...leavesOf(value)].some((leaf) => scalarOf(leaf) === undefined);
    const isOthers = isMissing && steps.reduce(childOf, merged) !== undefined;
    // The server lets an invalid value stay for as long as it does not change.
    const isUnchanged =
      current && compare(checked.reduce(childOf, current), checked.reduce(childOf, merged)) !== "different";
    if (isOneBranch || isUnknown || isOthers || isUnchanged || steps[0] === "status") return [];
    const path = steps.map((step, depth) =>
      Array.isArray(steps.slice(0, depth).reduce(childOf, rendered)) ? { index: Number(step) } : step,
    );
    return [{ reason: "schema", path, detail: detailOf(error) }];
  });
};
