// What a step writes to `GITHUB_ENV` becomes a variable of the job's later steps.

import type { Command, PipelineNode, Redirected } from "unbash";
import { outputOf } from "./output.ts";
import type { Scope } from "./scope.ts";
import type { Variables } from "./variables.ts";
import { definedBy, withEnvironment } from "./variables.ts";
import { pipedOutput, stdinOf } from "./words.ts";
import type { World } from "./world.ts";

export const JOB_ENVIRONMENT = /GITHUB_ENV|BASH_ENV/;

export const withHandedOn = (world: World, variables: Variables): World => ({
  ...withEnvironment(world, variables),
  handedOn: { ...world.handedOn, ...variables },
});

const withLines = (world: World, output: string): World => withHandedOn(world, definedBy(output.split(/\r?\n/)));

const writesThere = ({ redirects }: Pick<Command, "redirects">): boolean =>
  redirects.some(
    (it) => it.type === "Redirect" && it.operator.includes(">") && JOB_ENVIRONMENT.test(it.target?.text ?? ""),
  );

/** The world after `echo NAME=value >> $GITHUB_ENV`, or `tee`. Undefined for any other command. */
export function afterHandingOn(
  command: Command,
  words: string[],
  piped: () => string | undefined,
  scope: Scope,
): World | undefined {
  const isTee = words[0] === "tee" && command.args.some(({ text }) => JOB_ENVIRONMENT.test(text));
  if (!isTee && !writesThere(command)) return undefined;
  const output = isTee ? piped() : outputOf(words, stdinOf(command, scope), scope);
  return output === undefined ? undefined : withLines(scope.world, output);
}

/** The same for `{ echo A=1; echo B=2; } >> $GITHUB_ENV`. */
export function afterGroupHandingOn(node: Redirected, scope: Scope): World {
  if (node.command.type !== "BraceGroup" || !writesThere(node)) return scope.world;
  const commands = node.command.body.commands.flatMap(({ command }): PipelineNode[] =>
    command.type === "Command" ? [command] : [],
  );
  return withLines(scope.world, commands.map((it) => pipedOutput([it], scope) ?? "").join("\n"));
}
