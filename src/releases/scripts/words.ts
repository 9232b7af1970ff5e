// Expands the words of a shell command as far as that can be done without running anything.

import { posix } from "node:path";
import type { Command, CommandExpansionPart, ParameterExpansionPart, Word, WordPart } from "unbash";
import { cleanPath } from "../../sources/git/tree.ts";
import { isKnown, markUnknown, ROOT, repositoryPath, withFallbacks } from "./unknowns.ts";
import type { World } from "./world.ts";
import { entryOf, withAssumptions } from "./world.ts";

/** Separates fields while a word is being put together. */
const BREAK = "\uE004";

const absolute = (folder: string): string => posix.join(ROOT, folder);

function variable(world: World, name: string): string[] | undefined {
  if (name === "PWD") return [absolute(world.folder)];
  return entryOf(world.variables, name === "BASH_SOURCE" ? "0" : name.replace("*", "@"));
}

/** The ways in which scripts find their own folder or the repository's. */
function outputOf(command: Command, world: World): string | undefined {
  const [name, ...args] = commandWords(command, world);
  const operands = args.filter((word) => !word.startsWith("-"));
  const path = repositoryPath(world.folder, operands[0] ?? ".");
  if (name === "echo") return args.join(" ");
  if (name === "git") return args.includes("--show-toplevel") ? ROOT : undefined;
  if (path === undefined || !isKnown(path)) return undefined;
  if (name === "dirname") return absolute(cleanPath(path, ".."));
  if (name === "basename") return posix.basename(path, operands[1]);
  return name === "pwd" || name === "realpath" || name === "readlink" ? absolute(path) : undefined;
}

function substitution({ script, text }: CommandExpansionPart, world: World): string {
  const steps =
    script?.commands.flatMap(({ command }) => (command.type === "AndOr" ? command.commands : [command])) ?? [];
  let inner = world;
  let output: string | undefined;
  for (const step of steps) {
    if (step.type !== "Command") return markUnknown(text);
    const [name, ...args] = commandWords(step, inner);
    const folder = name === "cd" ? repositoryPath(inner.folder, args.at(-1) ?? "") : undefined;
    if (folder === undefined) output = outputOf(step, inner);
    else inner = { ...inner, folder };
  }
  return output ?? markUnknown(text);
}

function parameter(
  { parameter: name, operation, index, prefix, text }: ParameterExpansionPart,
  world: World,
): string[] {
  const stated = variable(world, name);
  const isItem = index !== undefined && /^\d+$/.test(index.value);
  const value = isItem ? stated?.slice(Number(index.value), Number(index.value) + 1) : stated;
  if (prefix) return [markUnknown(text)];
  if (!operation) return value ?? [markUnknown(name)];
  if (operation.type === "Remove" && name.match(/^(0|BASH_SOURCE)$/) && operation.operand.value === "/*") {
    return [posix.dirname(value?.[0] ?? ROOT)];
  }
  if (operation.type !== "Default") return [markUnknown(text)];
  const operand = expandText(operation.operand, world);
  const isSet = value?.join("") !== "";
  if (operation.operator.endsWith("+")) return [isSet ? operand : ""];
  if (operation.operator.endsWith("?")) return value ?? [markUnknown(name)];
  if (!value) return [operand.startsWith(ROOT) ? operand : markUnknown(name, withFallbacks(operand))];
  return isSet ? value : [operand];
}

function expandPart(part: WordPart, world: World, quoting: "quoted" | "bare"): string {
  const asFields = (values: string[]): string => {
    const joined = values.map((value) => withAssumptions(world, value)).join(BREAK);
    return quoting === "quoted" ? joined : joined.replace(/\s+/g, BREAK);
  };
  switch (part.type) {
    case "Literal":
    case "SingleQuoted":
    case "AnsiCQuoted":
      return part.value;
    case "DoubleQuoted":
    case "LocaleString":
      return part.parts.map((child) => expandPart(child, world, "quoted")).join("");
    case "SimpleExpansion":
      return asFields(variable(world, part.text.slice(1)) ?? [markUnknown(part.text.slice(1))]);
    case "ParameterExpansion":
      return asFields(parameter(part, world));
    case "CommandExpansion":
      return asFields([substitution(part, world)]);
    case "Glob":
    case "BraceExpansion":
      return part.text;
    default:
      return markUnknown(part.text);
  }
}

const expand = (word: Word, world: World, quoting: "quoted" | "bare"): string =>
  word.parts?.map((part) => expandPart(part, world, quoting)).join("") ?? word.value;

/** A word as one text, as in an assignment. */
export const expandText = (word: Word, world: World): string => expand(word, world, "quoted").replaceAll(BREAK, " ");

export function expandFields(word: Word, world: World): string[] {
  const fields = expand(word, world, "bare").split(BREAK).filter(Boolean);
  const isEmptyText = fields.length === 0 && /^["']/.test(word.text) && !word.text.includes("@");
  return isEmptyText ? [""] : fields;
}

export function commandWords({ name, args }: Command, world: World): string[] {
  const words = [...(name ? [name] : []), ...args].filter((word) => word.type === "Word");
  return words.flatMap((word) => expandFields(word, world));
}
