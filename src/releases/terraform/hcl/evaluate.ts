// Evaluates HCL's expressions. An unknown result is made from all that could decide it, so it changes when that does.

import type { Budget } from "../limits.ts";
import { keepWithin } from "../limits.ts";
import type { Expression, ForExpression, Loop, Step, TemplatePart } from "./syntax.ts";
import type { Value, ValueMap } from "./value.ts";
import {
  asBoolean,
  asList,
  asNumber,
  asText,
  attempt,
  checkedSize,
  entriesOf,
  fail,
  isKnown,
  isWhollyKnown,
  jsonOf,
  Unknown,
  unknownFrom,
} from "./value.ts";

export interface Scope {
  budget: Budget;
  /** What loops, `each`, `count` and a template's variables define. */
  names: ReadonlyMap<string, Value>;
  /** What any other name refers to, and the steps that are left to take from there. */
  resolve(name: string, steps: Step[], scope: Scope): [Value, Step[]];
  call(name: string, args: Value[], scope: Scope): Value;
}

/** So many characters or items of a value count as one step of work on it. */
const SIZE_OF_A_STEP = 50;

export function spendOn(value: Value, { budget }: Pick<Scope, "budget">): void {
  budget.spend(checkedSize(value) / SIZE_OF_A_STEP);
}

export function withNames(scope: Scope, names: Iterable<[string, Value]>): Scope {
  return { ...scope, names: new Map([...scope.names, ...names]) };
}

function unknownOf(operation: string, operands: (Value | undefined)[], scope: Scope): Unknown {
  const values = operands.map((it) => it ?? null);
  spendOn(values, scope);
  return unknownFrom(operation, values);
}

const ARITHMETIC: Record<string, (a: number, b: number) => number | boolean> = {
  "+": (a, b) => a + b,
  "-": (a, b) => a - b,
  "*": (a, b) => a * b,
  "/": (a, b) => a / b,
  "%": (a, b) => a % b,
  "<": (a, b) => a < b,
  "<=": (a, b) => a <= b,
  ">": (a, b) => a > b,
  ">=": (a, b) => a >= b,
};

function logical(operator: string, operands: Expression[], scope: Scope): Value {
  const values = operands.map((it) => attempt(() => evaluate(it, scope)));
  const decisive = operator === "||";
  if (values.some((it) => it === decisive || it === String(decisive))) return decisive;
  if (values.some((it) => it !== undefined && !isKnown(it))) return unknownOf(operator, values, scope);
  return values.map(asBoolean).includes(decisive) === decisive;
}

function operate(operator: string, operands: Expression[], scope: Scope): Value {
  if (operator === "&&" || operator === "||") return logical(operator, operands, scope);
  const values = operands.map((it) => evaluate(it, scope));
  const [a = null, b] = values;
  spendOn(values, scope);
  const isEquality = operator === "==" || operator === "!=";
  // A map or text with an unknown in it is still not null.
  const isNullCheck = isEquality && values.includes(null) && !values.some((it) => it instanceof Unknown);
  if (!isNullCheck && !isWhollyKnown(values)) return unknownFrom(operator, values);
  if (b === undefined) return operator === "!" ? !asBoolean(a) : -asNumber(a);
  if (isEquality) return (jsonOf(a) === jsonOf(b)) === (operator === "==");
  return ARITHMETIC[operator]?.(asNumber(a), asNumber(b)) ?? fail();
}

function choose({ condition, whenTrue, whenFalse }: Extract<Expression, { kind: "conditional" }>, scope: Scope): Value {
  const test = evaluate(condition, scope);
  if (!isKnown(test)) {
    const branches = [whenTrue, whenFalse].map((it) => attempt(() => evaluate(it, scope)));
    return unknownOf("if", [test, ...branches], scope);
  }
  const [taken, other] = asBoolean(test) ? [whenTrue, whenFalse] : [whenFalse, whenTrue];
  const value = evaluate(taken, scope);
  // Both results get one type.
  const isOtherText = other.kind === "literal" && typeof other.value === "string";
  return isOtherText && typeof value !== "object" ? String(value) : value;
}

function itemAt(collection: Value, key: Value, scope: Scope): Value {
  if (collection instanceof Unknown || !isKnown(key)) return unknownOf("index", [collection, key], scope);
  const item = collection instanceof Map ? collection.get(asText(key)) : asList(collection)[asNumber(key)];
  return item === undefined ? fail() : item;
}

function takeStep(value: Value, step: Step, scope: Scope): Value {
  if (step.kind === "index") return itemAt(value, evaluate(step.key, scope), scope);
  if (value instanceof Unknown) return unknownFrom("splat", traverse(value, step.steps, scope));
  if (value === null) return [];
  spendOn(value, scope);
  return (Array.isArray(value) ? value : [value]).map((item) => traverse(item, step.steps, scope));
}

function traverse(source: Value, steps: Step[], scope: Scope): Value {
  return steps.reduce((value, step) => takeStep(value, step, scope), source);
}

function reference(source: Expression, steps: Step[], scope: Scope): Value {
  if (source.kind !== "variable") return traverse(evaluate(source, scope), steps, scope);
  const named = scope.names.get(source.name);
  const [value, rest] = named === undefined ? scope.resolve(source.name, steps, scope) : [named, steps];
  return traverse(value, rest, scope);
}

/** An unknown collection is visited once, with an unknown key and item. */
export function turnsOver(collection: Value): [key: Value, item: Value][] {
  if (!(collection instanceof Unknown)) return entriesOf(collection);
  return [[unknownFrom("key", collection), unknownFrom("item", collection)]];
}

function* scopesOf({ keyName, valueName }: Loop, collection: Value, scope: Scope): Generator<Scope> {
  for (const [key, item] of turnsOver(collection)) {
    scope.budget.spend(1 + scope.names.size / SIZE_OF_A_STEP);
    yield withNames(scope, [
      [keyName ?? valueName, key],
      [valueName, item],
    ]);
  }
}

function grouped(rows: Value[][]): ValueMap {
  const groups = new Map<string, Value[]>();
  for (const [key, item = null] of rows) {
    const group = groups.get(asText(key)) ?? [];
    group.push(item);
    groups.set(asText(key), group);
  }
  return groups;
}

function objectOf(rows: Value[][], scope: Scope): Value {
  if (!rows.every(([key = null]) => isKnown(key))) return unknownOf("object", rows, scope);
  return new Map(rows.map(([key, item = null]) => [asText(key), item]));
}

function comprehend({ loop, key, value, condition, isGrouping }: ForExpression, scope: Scope): Value {
  const collection = evaluate(loop.collection, scope);
  const rows: Value[][] = [];
  let isCertain = isKnown(collection);
  for (const inner of scopesOf(loop, collection, scope)) {
    const test = condition ? evaluate(condition, inner) : true;
    if (isKnown(test) && !asBoolean(test)) continue;
    const name = key ? evaluate(key, inner) : null;
    isCertain &&= isKnown(test) && isKnown(name);
    rows.push([name, evaluate(value, inner), test]);
  }
  if (!isCertain) return unknownOf("for", [collection, rows], scope);
  if (!key) return rows.map(([, item = null]) => item);
  return isGrouping ? grouped(rows) : objectOf(rows, scope);
}

interface Output {
  text: string;
  /** A directive that may or may not write whole lines leaves no text that a stand-in could keep the shape of. */
  hasUnknownLines: boolean;
}

function writeUnknown(output: Output, control: Value, bodies: [TemplatePart[], Scope][]): void {
  const texts = bodies.map(([parts, scope]) => attempt(() => asText(render(parts, scope))) ?? "\n");
  const isWhole = ([parts]: [TemplatePart[], Scope]): boolean =>
    parts.every((it) => typeof it === "string" || it.kind === "interpolation");
  output.hasUnknownLines ||= texts.some((text) => text.includes("\n")) || !bodies.every(isWhole);
  output.text += unknownFrom("directive", control, texts).standIn;
}

function write(output: Output, part: TemplatePart, scope: Scope): void {
  scope.budget.spend(1);
  keepWithin("size", output.text.length);
  if (typeof part === "string") output.text += part;
  else if (part.kind === "interpolation") output.text += asText(evaluate(part.value, scope));
  else {
    const control = evaluate(part.kind === "if" ? part.condition : part.loop.collection, scope);
    const bodies = bodiesOf(part, control, scope);
    if (!isKnown(control)) writeUnknown(output, control, bodies);
    else
      for (const [parts, inner] of bodies) for (const it of parts) inner.budget.nested(() => write(output, it, inner));
  }
}

/** What a directive writes. Both branches, where its condition is unknown. */
function bodiesOf(
  directive: Extract<TemplatePart, { kind: "if" | "for" }>,
  control: Value,
  scope: Scope,
): [TemplatePart[], Scope][] {
  if (directive.kind === "for") return [...scopesOf(directive.loop, control, scope)].map((it) => [directive.body, it]);
  const { whenTrue, whenFalse } = directive;
  if (!isKnown(control)) return [whenTrue, whenFalse].map((parts) => [parts, scope]);
  return [[asBoolean(control) ? whenTrue : whenFalse, scope]];
}

function render(parts: TemplatePart[], scope: Scope): Value {
  const output = { text: "", hasUnknownLines: false };
  for (const part of parts) scope.budget.nested(() => write(output, part, scope));
  spendOn(output.text, scope);
  return output.hasUnknownLines ? unknownFrom("template", output.text) : output.text;
}

function firstThatWorks(args: Expression[], scope: Scope): Value {
  for (const [index, argument] of args.entries()) {
    const value = attempt(() => evaluate(argument, scope));
    if (value === undefined) continue;
    if (!(value instanceof Unknown)) return value;
    const fallbacks = args.slice(index + 1).map((it) => attempt(() => evaluate(it, scope)));
    return unknownOf("try", [value, ...fallbacks], scope);
  }
  return fail();
}

function call({ name, args, expandsLast }: Extract<Expression, { kind: "call" }>, scope: Scope): Value {
  if (name === "try") return firstThatWorks(args, scope);
  if (name === "can") {
    const value = attempt(() => firstThatWorks(args, scope));
    return value instanceof Unknown ? unknownFrom(name, value) : value !== undefined;
  }
  const values = args.map((it) => evaluate(it, scope));
  spendOn(values, scope);
  if (!expandsLast) return scope.call(name, values, scope);
  const last = values.at(-1);
  if (last instanceof Unknown) return unknownFrom(`${name}...`, values);
  return scope.call(name, values.slice(0, -1).concat(asList(last)), scope);
}

function resultOf(expression: Expression, scope: Scope): Value {
  switch (expression.kind) {
    case "literal":
      return expression.value;
    case "template": {
      // "${x}" is x itself, of any type.
      const [first, second] = expression.parts;
      const isSole = second === undefined && typeof first === "object" && first.kind === "interpolation";
      return isSole ? evaluate(first.value, scope) : render(expression.parts, scope);
    }
    case "tuple":
      return expression.items.map((it) => evaluate(it, scope));
    case "object": {
      const rows = expression.entries.map((entry) => entry.map((it) => evaluate(it, scope)));
      return objectOf(rows, scope);
    }
    case "variable":
      return reference(expression, [], scope);
    case "traversal":
      return reference(expression.source, expression.steps, scope);
    case "call":
      return call(expression, scope);
    case "operation":
      return operate(expression.operator, expression.operands, scope);
    case "conditional":
      return choose(expression, scope);
    case "for":
      return comprehend(expression, scope);
  }
}

/** Throws an `EvaluationError` or `PastLimit`. */
export function evaluate(expression: Expression, scope: Scope): Value {
  const value = scope.budget.nested(() => resultOf(expression, scope));
  checkedSize(value);
  // Terraform's numbers are exact where ours no longer are.
  const isInexact = typeof value === "number" && !(Math.abs(value) <= Number.MAX_SAFE_INTEGER);
  return isInexact ? unknownFrom("number", String(value)) : value;
}
