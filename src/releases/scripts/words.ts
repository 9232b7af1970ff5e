// Expands the words of a shell command as far as that can be done without running anything.

import { posix } from "node:path";
import type { Command, ParameterExpansionPart, ParsedScript, PipelineNode, Word, WordPart } from "unbash";
import { entryOf } from "../../kube/json.ts";
import { joinWithinLimit, keepWithin } from "./limits.ts";
import { outputOf } from "./output.ts";
import { transformed } from "./parameters.ts";
import type { Scope } from "./scope.ts";
import { absolutePath, markComputed, markUnknown, ROOT, repositoryPath, withFallbacks } from "./unknowns.ts";
import type { World } from "./world.ts";
import { withAssumptions } from "./world.ts";

type Quoting = "quoted" | "bare";

/** Separates fields while a word is being put together. */
const BREAK = "\uE004";

function variable(world: World, name: string): string[] | undefined {
  if (name === "PWD") return [absolutePath(world.folder)];
  return entryOf(world.variables, name === "BASH_SOURCE" ? "0" : name.replace("*", "@"));
}

export function pipedOutput(commands: readonly PipelineNode[], scope: Scope): string | undefined {
  let output: string | undefined;
  for (const command of commands) {
    if (command.type !== "Command") return undefined;
    const stdin = stdinOf(command, scope) ?? output;
    output = outputOf(commandWords(command, scope), stdin, scope);
  }
  return output;
}

/** What `$(…)` gives. Undefined where only running it would tell. */
export function substitution(script: ParsedScript | undefined, outer: Scope): string | undefined {
  if (!script || script.errors?.length) return undefined;
  let scope = outer;
  let output: string | undefined;
  for (const { command } of script.commands) {
    const steps = command.type === "AndOr" ? command.commands : [command];
    for (const [index, step] of steps.entries()) {
      if (command.type === "AndOr" && command.operators[index - 1] === "||") {
        // The right side runs only if the left one fails.
        if (output === undefined) return undefined;
      } else if (step.type === "Command" && step.name?.value === "cd") {
        const folder = repositoryPath(scope.world.folder, commandWords(step, scope).at(-1) ?? "");
        if (folder === undefined) return undefined;
        scope = { ...scope, world: { ...scope.world, folder } };
      } else output = pipedOutput(step.type === "Pipeline" ? step.commands : [step], scope);
    }
  }
  return output?.replace(/(?<![\r\n])[\r\n]+$/, "");
}

function parameter(part: ParameterExpansionPart, scope: Scope): string[] {
  const { parameter: name, operation, index, prefix, text } = part;
  const stated = variable(scope.world, name);
  const isItem = index !== undefined && /^\d+$/.test(index.value);
  const value = isItem ? stated?.slice(Number(index.value), Number(index.value) + 1) : stated;
  if (prefix) return [markComputed(text)];
  if (!operation) return value ?? [markUnknown(name)];
  if (operation.type === "Remove" && name.match(/^(0|BASH_SOURCE)$/) && operation.operand.value === "/*") {
    return [posix.dirname(value?.[0] ?? ROOT)];
  }
  if (operation.type !== "Default") {
    const textOf = (word: Word): string => expandText(word, scope);
    const known = value?.length === 1 ? transformed(value.join(), operation, textOf) : undefined;
    return [known ?? markComputed(`${text} ${value ?? ""}`)];
  }
  const operand = expandText(operation.operand, scope);
  const isSet = value?.join("") !== "";
  if (operation.operator.endsWith("+")) return [isSet ? operand : ""];
  if (operation.operator.endsWith("?")) return value ?? [markUnknown(name)];
  if (!value) return [operand.startsWith(ROOT) ? operand : markUnknown(name, withFallbacks(operand))];
  return isSet ? value : [operand];
}

function expandPart(part: WordPart, scope: Scope, quoting: Quoting): string {
  const asFields = (values: string[]): string => {
    const joined = values.map((value) => withAssumptions(scope.world, value)).join(BREAK);
    return quoting === "quoted" ? joined : joined.replace(/\s+/g, BREAK);
  };
  switch (part.type) {
    case "Literal":
    case "SingleQuoted":
    case "AnsiCQuoted":
      return part.value;
    case "DoubleQuoted":
    case "LocaleString":
      return expandParts(part.parts, scope, "quoted");
    case "SimpleExpansion":
      return asFields(variable(scope.world, part.text.slice(1)) ?? [markUnknown(part.text.slice(1))]);
    case "ParameterExpansion":
      return asFields(parameter(part, scope));
    case "CommandExpansion":
      return asFields([substitution(part.script, scope) ?? markComputed(part.text)]);
    case "Glob":
    case "BraceExpansion":
      return part.text;
    default:
      return markComputed(part.text);
  }
}

function expandParts(parts: readonly WordPart[], scope: Scope, quoting: Quoting): string {
  const depth = (scope.depth ?? 0) + 1;
  keepWithin("levels", depth);
  return joinWithinLimit(parts, (part) => expandPart(part, { ...scope, depth }, quoting));
}

const expand = (word: Word, scope: Scope, quoting: Quoting): string =>
  word.parts ? expandParts(word.parts, scope, quoting) : word.value;

/** A word as one text, as in an assignment. */
export const expandText = (word: Word, scope: Scope): string => expand(word, scope, "quoted").replaceAll(BREAK, " ");

export function expandFields(words: readonly Word[], scope: Scope): string[] {
  let count = 0;
  return words.flatMap((word) => {
    const fields = expand(word, scope, "bare").split(BREAK).filter(Boolean);
    count += fields.length;
    keepWithin("words", count);
    const isEmptyText = fields.length === 0 && /^["']/.test(word.text) && !word.text.includes("@");
    return isEmptyText ? [""] : fields;
  });
}

export function commandWords({ name, args }: Command, scope: Scope): string[] {
  const words = [...(name ? [name] : []), ...args].filter((word) => word.type === "Word");
  return expandFields(words, scope);
}

/** What a redirection gives the command to read, if that is known. */
export function stdinOf({ redirects }: Pick<Command, "redirects">, scope: Scope): string | undefined {
  const redirect = redirects.findLast(({ operator }) => /^<(<[-<]?)?$/.test(operator));
  if (redirect?.type === "HereDoc") {
    const { parts, text } = redirect.body;
    const plain = redirect.delimiter?.quoted ? text : text.replace(/\\([$`\\])|\\\n/g, "$1");
    const body = parts ? expandParts(parts, scope, "quoted").replaceAll(BREAK, " ") : plain;
    return redirect.operator === "<<-" ? body.replace(/^\t+/gm, "") : body;
  }
  if (!redirect?.target) return undefined;
  const [part] = redirect.target.parts ?? [];
  if (part?.type === "ProcessSubstitution") return substitution(part.script, scope);
  const target = expandText(redirect.target, scope);
  return redirect.type === "HereString" ? target : scope.files.read(repositoryPath(scope.world.folder, target));
}
