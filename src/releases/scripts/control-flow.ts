// Walks the lists, pipes, tests and loops of a shell script along every branch that it may take.

import type { Case, Command, If, PipelineNode, Redirected, Statement, While } from "unbash";
import { chain, testExpression } from "./conditions.ts";
import type { ScriptFiles } from "./files.ts";
import { afterGroupHandingOn } from "./job-environment.ts";
import { keepWithin } from "./limits.ts";
import type { Round } from "./loops.ts";
import { resumedAfter, roundsOfFor, roundsOfWhile } from "./loops.ts";
import { Messages, type Node } from "./messages.ts";
import { linesIn } from "./output.ts";
import { digestOfSteps, printedByStep } from "./pipes.ts";
import type { Printed } from "./printed.ts";
import type { Scope } from "./scope.ts";
import { isKnown } from "./unknowns.ts";
import { withVariables } from "./variables.ts";
import { expandText, pipedOutput, stdinOf } from "./words.ts";
import type { Branches, World } from "./world.ts";
import { afterOtherShell, distinctWorlds, either, succeeded, whetherEqual } from "./world.ts";

/** What a command is given to read, as far as that is known. */
export interface Input {
  printed?: Printed;
  text?: () => string | undefined;
  /** Changes with any simple command ahead of it in its pipe. */
  digest?: () => string;
}

/** A list that is empty in git is filled when the script runs. */
export function linesOf({ text }: Input): string[] | undefined {
  const known = text?.();
  return known?.trim() && isKnown(known) ? linesIn(known) : undefined;
}

/** What a simple command does, and the functions that it may call. */
interface Commands {
  run(command: Command, world: World, input: Input): Branches;
  define(name: string, body: Node): void;
  bodyOf(name: string): Node | undefined;
}

export class ControlFlow {
  readonly #files: ScriptFiles;
  readonly #commands: Commands;
  readonly #messages: Messages;
  #steps = 0;
  #depth = 0;
  #loops = 0;

  constructor(files: ScriptFiles, commands: Commands) {
    this.#files = files;
    this.#commands = commands;
    this.#messages = new Messages(commands.bodyOf);
  }

  get isInLoop(): boolean {
    return this.#loops > 0;
  }

  countStep(): void {
    keepWithin("steps", ++this.#steps);
  }

  #scope(world: World): Scope {
    return { world, files: this.#files };
  }

  all(node: Node, worlds: World[]): World[] {
    const results = worlds.map((world) => this.#visit(node, world));
    return distinctWorlds(results.flatMap(({ yes, no }) => [...yes, ...no]));
  }

  /** The worlds after the node has succeeded, and after it has failed. */
  #visit(node: Node, world: World, input: Input = {}): Branches {
    this.countStep();
    keepWithin("levels", ++this.#depth);
    const isIdle = world.leaving !== undefined || this.#messages.areAllOf(node);
    const branches = isIdle ? succeeded([world]) : this.#follow(node, world, input);
    this.#depth--;
    return branches;
  }

  #follow(node: Node, world: World, input: Input): Branches {
    switch (node.type) {
      case "Command":
        return this.#commands.run(node, world, input);
      case "CompoundList":
        return this.list(node.commands, world);
      case "AndOr": {
        const steps = node.commands.map((step) => (from: World) => this.#visit(step, from));
        return chain(world, steps, node.operators);
      }
      case "Pipeline": {
        const last = this.#pipeline(node.commands, world);
        return node.prefixes.some(({ type }) => type === "Negation") ? { yes: last.no, no: last.yes } : last;
      }
      case "TestCommand":
        return testExpression(node.expression, this.#scope(world));
      case "If":
        return succeeded(this.#if(node, world));
      case "Case":
        return succeeded(this.#case(node, world));
      case "For":
        return succeeded(this.#loop(node.body, roundsOfFor(node, this.#scope(world)), world));
      case "While":
        return either(this.#while(node, world, input));
      case "Function":
        this.#commands.define(node.name.value, node.body);
        this.#messages.forget();
        return succeeded([world]);
      case "Redirected":
        return this.#redirected(node, world, input);
      case "BraceGroup":
        return this.#visit(node.body, world);
      case "ArithmeticCommand":
        return either([world]);
      default:
        // A subshell, a menu or a counting loop may deploy, and leaves nothing that we can rely on.
        this.#visit(node.body, world);
        return either([world]);
    }
  }

  #redirected(node: Redirected, world: World, input: Input): Branches {
    const scope = this.#scope(world);
    const text = (): string | undefined => stdinOf(node, scope) ?? input.text?.();
    return this.#visit(node.command, afterGroupHandingOn(node, scope), { text });
  }

  #pipeline(steps: readonly PipelineNode[], world: World): Branches {
    let result = either([world]);
    let printed: Printed | undefined;
    const scope = this.#scope(world);
    for (const [index, step] of steps.entries()) {
      const ahead = (): PipelineNode[] => steps.slice(0, index);
      const text = (): string | undefined => pipedOutput(ahead(), scope);
      result = this.#visit(step, world, { printed, text, digest: () => digestOfSteps(ahead(), scope) });
      printed = step.type === "Command" && step !== steps.at(-1) ? printedByStep(step, scope, printed) : undefined;
    }
    // A loop or a group at the end of a pipe runs in a subshell.
    const isInSubshell = steps.length > 1 && steps.at(-1)?.type !== "Command";
    return isInSubshell ? either([afterOtherShell([...result.yes, ...result.no], world)]) : result;
  }

  list(statements: readonly Statement[], world: World): Branches {
    const last = statements.at(-1);
    let worlds = [world];
    for (const { command } of statements.slice(0, -1)) worlds = this.all(command, worlds);
    const results = worlds.map((from) => (last ? this.#visit(last.command, from) : succeeded([from])));
    return { yes: results.flatMap(({ yes }) => yes), no: results.flatMap(({ no }) => no) };
  }

  #if(node: If, world: World): World[] {
    const ended: World[] = [];
    let open = [world];
    for (const branch of [node, ...node.elif]) {
      const results = open.map((from) => this.#visit(branch.clause, from));
      const taken = results.flatMap(({ yes }) => yes);
      ended.push(...this.all(branch.then, taken));
      open = distinctWorlds(results.flatMap(({ no }) => no));
    }
    return [...ended, ...(node.else ? this.all(node.else, open) : open)];
  }

  #case({ word, items }: Case, world: World): World[] {
    const text = expandText(word, this.#scope(world));
    const ended: World[] = [];
    let open = [world];
    for (const { pattern, body } of items) {
      for (const literal of pattern.map((it) => expandText(it, this.#scope(world)))) {
        const results = open.map((from) => (literal === "*" ? succeeded([from]) : whetherEqual(from, text, literal)));
        const taken = results.flatMap(({ yes }) => yes);
        ended.push(...this.all(body, taken));
        keepWithin("words", ended.length);
        open = results.flatMap(({ no }) => no);
      }
    }
    return [...ended, ...open];
  }

  #loop(body: Node, rounds: Round[], world: World): World[] {
    let worlds = [world];
    this.#loops++;
    for (const variables of rounds) {
      const starts = worlds.map((it) => (it.leaving ? it : withVariables(it, variables)));
      worlds = this.all(body, starts).map((it) => resumedAfter("round", it));
    }
    this.#loops--;
    return worlds.map((it) => resumedAfter("loop", it));
  }

  #while(node: While, world: World, input: Input): World[] {
    const lines = linesOf(input);
    const rounds = lines && roundsOfWhile(node, lines, this.#scope(world));
    if (rounds) return this.#loop(node.body, rounds, world);
    // After a loop of unknown length, nothing that it sets can be relied on.
    this.#visit(node.clause, world);
    this.#loop(node.body, [{}], world);
    return [world];
  }
}
