// What the shell's own commands, and a command's assignments and redirections, do to a world.

import type { Assignment, Command } from "unbash";
import { entryOf } from "../../kube/json.ts";
import { testWords } from "./conditions.ts";
import { elsewhereAfter } from "./copies.ts";
import { writeTo } from "./edits.ts";
import type { Unwrapped } from "./launchers.ts";
import { joinWithinLimit } from "./limits.ts";
import type { Scope } from "./scope.ts";
import { isKnown, markUnknown, repositoryPath } from "./unknowns.ts";
import { definedBy, withArguments, withExports, withLocals, withVariables, withVariablesFrom } from "./variables.ts";
import { expandFields, expandText } from "./words.ts";
import type { Branches, World } from "./world.ts";
import { either, succeeded } from "./world.ts";

function assign({ name, value, append }: Assignment, scope: Scope): World {
  const old = append ? (entryOf(scope.world.variables, name) ?? []) : [];
  const items =
    value.type === "Word"
      ? [old.join(" ") + expandText(value, scope)]
      : old.concat(expandFields(value.elements, scope));
  joinWithinLimit(items, (item) => `${item} `);
  return withVariables(scope.world, { [name]: items });
}

const assignmentsIn = ({ prefix, args }: Command): Assignment[] =>
  [...prefix, ...args].filter((part) => part.type === "Assignment");

/** What stands ahead of a command goes into its environment. */
export function withAssignments(command: Command, scope: Scope): World {
  const assignments = assignmentsIn(command);
  const world = assignments.reduce((soFar, it) => assign(it, { ...scope, world: soFar }), scope.world);
  const ahead = command.name ? assignments.filter((it) => command.prefix.includes(it)) : [];
  const names = ahead.map(({ name }) => name);
  return names.length > 0 ? withExports(world, names) : world;
}

/** The world after `export`, `local` and their like, whose assignments are made. Undefined for any other command. */
export function withDeclarations(command: Command, [verb = "", ...args]: string[], before: World): World | undefined {
  if (!/^(export|local|declare|typeset|readonly)$/.test(verb)) return undefined;
  const hasFlag = (letter: string): boolean => args.some((word) => word.startsWith("-") && word.includes(letter));
  if (hasFlag("f") || hasFlag("n")) return before;
  const defined = definedBy(args);
  const bare = args.filter((word) => /^\w+$/.test(word));
  const names = [...assignmentsIn(command).map(({ name }) => name), ...Object.keys(defined), ...bare];
  const isLocal = /^(local|declare|typeset)$/.test(verb) && !hasFlag("g");
  const assigned = withVariables(before, defined);
  const world = isLocal ? withLocals(assigned, names) : assigned;
  // As in `export $(cut -d= -f1 .env)`.
  const mayNameAny = args.some((word) => !isKnown(word.split("=")[0] ?? ""));
  const exported = mayNameAny ? Object.keys(world.variables) : names;
  return verb === "export" || hasFlag("x") ? withExports(world, exported) : world;
}

/** In `A=1 program` and `env A=1 program`, the variable is set for that program alone. */
export function withoutOwnVariables(after: Branches, { prefix }: Command, line: Unwrapped, before: World): Branches {
  const assigned = prefix.flatMap((part) => (part.type === "Assignment" ? part.name : []));
  const defined = line.wrappers.flatMap((word) => word.match(/^\w+(?==)/) ?? []);
  const names = [...assigned, ...defined];
  if (line.words.length === 0 || names.length === 0) return after;
  const restored = (world: World): World => withVariablesFrom(before, world, (name) => names.includes(name));
  return { yes: after.yes.map(restored), no: after.no.map(restored) };
}

export function noteWrites(command: Command, scope: Scope): void {
  const { world, files } = scope;
  for (const redirect of command.redirects) {
    if (redirect.type !== "Redirect" || !redirect.target || !redirect.operator.includes(">")) continue;
    const target = expandText(redirect.target, scope);
    files.noteEdits(writeTo(target, world.folder, ">"));
    const path = repositoryPath(world.folder, target);
    if (path !== undefined) files.markOverwritten(path);
  }
}

function inFolder(world: World, word: string): World {
  return {
    ...world,
    folder: repositoryPath(world.folder, word) ?? world.folder,
    elsewhere: elsewhereAfter(world, word),
  };
}

export function withShellOptions(world: World, args: string[]): World {
  const flag = args.findLast((word, index) => /^[-+][a-z]*a/.test(word) || args[index + 1] === "allexport");
  return flag ? { ...world, exportsAll: flag.startsWith("-") || undefined } : world;
}

/** Undefined for any other command. */
export function builtin(name: string, args: string[], { world, files }: Scope): Branches | undefined {
  switch (name) {
    case "":
      return succeeded([world]);
    case "[":
    case "test":
      return testWords(name === "[" ? args.slice(0, -1) : args, world, files.tree);
    case "cd":
    case "pushd":
      return succeeded([inFolder(world, args.at(-1) ?? "")]);
    case "popd":
      return succeeded([{ ...world, folder: "", elsewhere: undefined }]);
    case "set":
      return succeeded([withShellOptions(world, args)]);
    case "read":
      return either([withVariables(world, Object.fromEntries(args.map((it) => [it, [markUnknown(it)]])))]);
    case "shift": {
      const given = entryOf(world.variables, "@");
      return succeeded([given ? withArguments(world, given.slice(Number(args[0] ?? 1))) : world]);
    }
    case "return":
      return succeeded([{ ...world, leaving: "function" }]);
    case "exit":
      // A way that ends in an error deploys nothing more.
      return succeeded(Number(args[0] ?? 0) === 0 ? [{ ...world, leaving: "script" }] : []);
    default:
      return undefined;
  }
}
