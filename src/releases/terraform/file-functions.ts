// The functions that read the repository's files, parse text, or mark a value as sensitive.

import { posix } from "node:path";
import { parseYaml, YamlError } from "../../kube/yaml.ts";
import type { Evaluation } from "./evaluation.ts";
import { CHECKOUT } from "./evaluation.ts";
import type { Scope } from "./hcl/evaluate.ts";
import { evaluate, spendOn } from "./hcl/evaluate.ts";
import { callPureFunction } from "./hcl/functions.ts";
import type { Expression } from "./hcl/syntax.ts";
import { HclSyntaxError } from "./hcl/syntax.ts";
import type { Value } from "./hcl/value.ts";
import { asMap, asText, fail, fromJson, isKnown, Unknown, unknownFrom } from "./hcl/value.ts";

/** Parsing is far slower than other work on text. */
const PARSED_IN_A_STEP = 10;

function pathOf(evaluation: Evaluation, argument: Value): string | undefined {
  const path = evaluation.locate(asText(argument));
  if (path === undefined || !isKnown(path)) return undefined;
  evaluation.trace.files.add(path);
  return path;
}

/** A file that git does not have may be put in place before the apply. */
function readFile(evaluation: Evaluation, argument: Value): { path: string; text: string } | Unknown {
  const { files } = evaluation.setting;
  const path = pathOf(evaluation, argument);
  const text = files.read(path);
  if (path !== undefined && text !== undefined) return { path, text };
  return unknownFrom("file", argument, (path && files.tree.file(path)?.id) ?? null);
}

function file(evaluation: Evaluation, [argument = null]: Value[]): Value {
  const read = readFile(evaluation, argument);
  if (read instanceof Unknown) return read;
  evaluation.trace.texts.set(read.text, { path: read.path, kind: "file" });
  return read.text;
}

function parseTemplate({ setting }: Evaluation, text: string): Expression {
  setting.budget.spend(text.length / PARSED_IN_A_STEP);
  try {
    return setting.parser.template(text);
  } catch (error) {
    if (error instanceof HclSyntaxError) fail();
    throw error;
  }
}

function templatefile(evaluation: Evaluation, [argument = null, variables = null]: Value[], scope: Scope): Value {
  const read = readFile(evaluation, argument);
  if (read instanceof Unknown) return unknownFrom("templatefile", read, variables);
  if (variables instanceof Unknown) return unknownFrom("templatefile", read.text, variables);
  const result = evaluate(parseTemplate(evaluation, read.text), { ...scope, names: asMap(variables), resolve: fail });
  if (typeof result === "string") evaluation.trace.texts.set(result, { path: read.path, kind: "evaluated" });
  return result;
}

function decode({ setting }: Evaluation, name: string, text: Value): Value {
  if (text instanceof Unknown) return unknownFrom(name, text);
  setting.budget.spend(asText(text).length / PARSED_IN_A_STEP);
  try {
    if (name === "jsondecode") return fromJson(JSON.parse(asText(text)));
    const [document = null, second] = parseYaml(asText(text), setting.limits);
    return second === undefined ? fromJson(document) : fail();
  } catch (error) {
    if (!(error instanceof SyntaxError || error instanceof YamlError)) throw error;
    return isKnown(text) ? fail() : unknownFrom(name, text);
  }
}

function resultOf(evaluation: Evaluation, name: string, args: Value[], scope: Scope): Value {
  const [first = null] = args;
  switch (name) {
    case "file":
      return file(evaluation, args);
    case "templatefile":
      return templatefile(evaluation, args, scope);
    case "fileexists": {
      const path = pathOf(evaluation, first);
      return path === undefined ? unknownFrom(name, first) : evaluation.setting.files.tree.file(path) !== undefined;
    }
    case "abspath": {
      const path = isKnown(first) ? evaluation.locate(asText(first)) : undefined;
      return path === undefined ? first : posix.join(CHECKOUT, path);
    }
    case "jsondecode":
    case "yamldecode":
      return decode(evaluation, name, first);
    case "sensitive":
      return evaluation.conceal(name, first);
    default:
      if (!/^file(base64|md5|sha)/.test(name)) return callPureFunction(name, args);
      return unknownFrom(name, file(evaluation, args));
  }
}

export function callFunction(evaluation: Evaluation, name: string, args: Value[], scope: Scope): Value {
  const result = resultOf(evaluation, name, args, scope);
  spendOn(result, scope);
  return result;
}
