// Follows a committed file or a here-document through redirections, pipes and `<(…)`, to the command that reads it.

import type { Command, ParsedScript, PipelineNode } from "unbash";
import { digestOf } from "../extractor.ts";
import { withAssignments } from "./builtins.ts";
import { printedBy } from "./kubectl-command.ts";
import type { Printed } from "./printed.ts";
import { withOutputAt } from "./saved-output.ts";
import type { Scope } from "./scope.ts";
import { markComputed } from "./unknowns.ts";
import { withCredentialsUnknown } from "./variables.ts";
import { commandWords, expandText, stdinOf } from "./words.ts";
import type { World } from "./world.ts";

function redirectedInput(command: Command, scope: Scope): Printed | undefined {
  const redirect = command.redirects.findLast(({ operator }) => /^<(<-?)?$/.test(operator));
  if (redirect?.type === "HereDoc") {
    // Scripts write many files that are no manifests.
    const isSaved = command.redirects.some(({ operator }) => operator.includes(">"));
    if (isSaved && !redirect.body.text.includes("apiVersion")) return undefined;
    return { files: [], hereDocument: stdinOf(command, { ...scope, world: withCredentialsUnknown(scope.world) }) };
  }
  return redirect?.type === "Redirect" && redirect.target ? { files: [expandText(redirect.target, scope)] } : undefined;
}

export const hasOwnInput = ({ redirects }: Command): boolean =>
  redirects.some((it) => it.type !== "Redirect" || it.operator.includes("<"));

export function inputOf(command: Command, scope: Scope, piped: Printed | undefined): Printed | undefined {
  return hasOwnInput(command) ? redirectedInput(command, scope) : piped;
}

export function printedByStep(command: Command, scope: Scope, piped: Printed | undefined): Printed | undefined {
  return printedBy(commandWords(command, scope), inputOf(command, scope, piped), withAssignments(command, scope));
}

export function digestOfSteps(steps: PipelineNode[], scope: Scope): string {
  const commands = steps.filter((step) => step.type === "Command");
  return digestOf(JSON.stringify(commands.map((it) => [commandWords(it, scope), inputOf(it, scope, undefined)])));
}

function printedByScript(script: ParsedScript | undefined, scope: Scope): Printed | undefined {
  const [only, other] = script?.commands ?? [];
  if (!only || other) return undefined;
  let printed: Printed | undefined;
  for (const step of only.command.type === "Pipeline" ? only.command.commands : [only.command]) {
    printed = step.type === "Command" ? printedByStep(step, scope, printed) : undefined;
  }
  return printed;
}

/** The world in which each `<(…)` among the command's words is a file. */
export function withProcessSubstitutions({ args }: Command, scope: Scope): World {
  let { world } = scope;
  const parts = args.flatMap((word) => (word.type === "Word" ? (word.parts ?? []) : []));
  for (const part of parts) {
    if (part.type !== "ProcessSubstitution" || part.operator !== "<") continue;
    const printed = printedByScript(part.script, scope);
    if (printed) world = withOutputAt(world, markComputed(part.text), printed);
  }
  return world;
}
