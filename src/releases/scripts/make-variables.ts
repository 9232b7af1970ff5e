// Expands Make's variables in one world.

import { parse } from "unbash";
import { entryOf } from "../../kube/json.ts";
import type { ScriptFiles } from "./files.ts";
import { joinWithinLimit, keepWithin } from "./limits.ts";
import type { Guard, MakeAssignment, Makefile } from "./make-syntax.ts";
import { splitArguments } from "./make-syntax.ts";
import { absolutePath, isKnown, markComputed, markUnknown } from "./unknowns.ts";
import { substitution } from "./words.ts";
import type { World } from "./world.ts";
import { whetherEqual, withAssumptions } from "./world.ts";

/** Thrown where the answer hangs on what only the deploy knows. The work is then done again in each of these worlds. */
export class Undecided extends Error {
  readonly worlds: World[];

  constructor(worlds: World[]) {
    super();
    this.worlds = worlds;
  }
}

export interface MakeScope {
  makefile: Makefile;
  world: World;
  files: ScriptFiles;
  /** The assignments of the target, and of those that need it. */
  ofTarget: MakeAssignment[];
  /** Such as `@`, and the arguments of a `call`. */
  automatic: Record<string, string>;
  /** Only assignments ahead of this position count. */
  before: number;
  /** Without it, a variable that hangs on an open condition is unknown. */
  branches: boolean;
  depth: number;
  countStep(): void;
}

function isEqualIn({ condition }: Guard, scope: MakeScope): boolean | undefined {
  const key = `if ${condition.position}`;
  const decided = entryOf(scope.world.assumed, key);
  if (decided !== undefined) return decided === "equal";
  const then = { ...scope, before: condition.position, ofTarget: [] };
  const [left = "", right = ""] = [condition.left, condition.right].map((text) => expandMake(text, then).trim());
  const { yes, no } = isKnown(right) ? whetherEqual(scope.world, left, right) : whetherEqual(scope.world, right, left);
  if (yes.length === 0 || no.length === 0) return no.length === 0;
  if (!scope.branches) return undefined;
  const deciding = (verdict: string) => (world: World) => ({ ...world, assumed: { ...world.assumed, [key]: verdict } });
  throw new Undecided([...yes.map(deciding("equal")), ...no.map(deciding("different"))]);
}

/** Whether Make reads a line with these guards. Undefined where that is left open. */
export function isRead(guards: Guard[], scope: MakeScope): boolean | undefined {
  for (const guard of guards) {
    const isEqual = isEqualIn(guard, scope);
    if (isEqual === undefined) return undefined;
    if (isEqual !== guard.isEqual) return false;
  }
  return true;
}

function shellOutput(command: string, scope: MakeScope): string {
  return substitution(parse(command), scope)?.replace(/\r?\n/g, " ") ?? markComputed(command);
}

function assignedValue({ name, operator, text, position }: MakeAssignment, scope: MakeScope): string {
  if (operator === "?=" && !/[$ ]/.test(text)) return markUnknown(name, text);
  const isImmediate = /^[:!]/.test(operator);
  const value = expandMake(text, isImmediate ? { ...scope, before: position } : scope);
  return operator === "!=" ? shellOutput(value, scope) : value;
}

function variable(name: string, scope: MakeScope): string {
  const automatic = entryOf(scope.automatic, name);
  if (automatic !== undefined) return automatic;
  const all = [...(scope.makefile.variables.get(name) ?? []), ...scope.ofTarget.filter((it) => it.name === name)];
  let parts: MakeAssignment[] = [];
  for (const assignment of all.filter(({ position }) => position < scope.before)) {
    scope.countStep();
    const applies = isRead(assignment.guards, scope);
    if (applies === undefined) return markUnknown(name);
    if (!applies || (assignment.operator === "?=" && parts.length > 0)) continue;
    if (assignment.operator === "+=") parts.push(assignment);
    else parts = [assignment];
  }
  if (parts.length > 0) return joinWithinLimit(parts, (part) => ` ${assignedValue(part, scope)}`).slice(1);
  if (name === "CURDIR" || name === "PWD") return absolutePath(scope.world.folder);
  return entryOf(scope.world.variables, name)?.[0] ?? markUnknown(name);
}

function reference(inner: string, scope: MakeScope): string {
  const [, name, rest = ""] = /^([a-z-]+)\s+(.*)$/s.exec(inner) ?? [];
  if (name === undefined) return variable(expandMake(inner, scope), scope);
  if (name === "shell") return shellOutput(expandMake(rest, scope), scope);
  if (name === "strip") return expandMake(rest, scope).trim();
  if (name !== "call") return markComputed(inner);
  const args = splitArguments(rest).map((text) => expandMake(text, scope));
  const numbered = Object.fromEntries(args.entries());
  return variable(args[0]?.trim() ?? "", { ...scope, automatic: { ...scope.automatic, ...numbered } });
}

/** Where the reference that starts at `start` ends. */
function endOfReference(text: string, start: number): number {
  const opening = text[start + 1];
  if (opening !== "(" && opening !== "{") return start + 2;
  const closing = opening === "(" ? ")" : "}";
  let depth = 0;
  for (let index = start + 1; index < text.length; index++) {
    if (text[index] === opening) depth++;
    if (text[index] === closing && --depth === 0) return index + 1;
  }
  return text.length;
}

function* pieces(text: string, scope: MakeScope): Generator<string> {
  let done = 0;
  for (let start = text.indexOf("$"); start >= 0; start = text.indexOf("$", done)) {
    scope.countStep();
    yield text.slice(done, start);
    done = endOfReference(text, start);
    const spelled = text.slice(start + 1, done);
    yield spelled === "$" ? "$" : reference(spelled.length > 1 ? spelled.slice(1, -1) : spelled, scope);
  }
  yield text.slice(done);
}

export function expandMake(text: string, outer: MakeScope): string {
  const scope = { ...outer, depth: outer.depth + 1 };
  keepWithin("levels", scope.depth);
  return withAssumptions(scope.world, joinWithinLimit(pieces(text, scope), String));
}
