// Follows the commands of a shell script, and notes each call of Helm or kubectl. Nothing is run.

import { type Command, parse } from "unbash";
import { cleanPath } from "../../sources/git/tree.ts";
import {
  builtin,
  noteWrites,
  withAssignments,
  withDeclarations,
  withoutOwnVariables,
  withShellOptions,
} from "./builtins.ts";
import { Calls } from "./calls.ts";
import type { Input } from "./control-flow.ts";
import { ControlFlow, linesOf } from "./control-flow.ts";
import { worldsNaming } from "./enumerate.ts";
import type { ScriptFiles } from "./files.ts";
import { isHelm } from "./helm-command.ts";
import { afterHandingOn } from "./job-environment.ts";
import { withKubeconfigChange } from "./kubectl-calls.ts";
import { isProgram, printedBy } from "./kubectl-command.ts";
import type { Unwrapped } from "./launchers.ts";
import { capturedDeploysIn, commandsRunBy, scriptOf, unwrapped } from "./launchers.ts";
import { leftBy } from "./loops.ts";
import type { Node } from "./messages.ts";
import { isFoundByGrep } from "./patterns.ts";
import { hasOwnInput, inputOf, withProcessSubstitutions } from "./pipes.ts";
import type { Printed } from "./printed.ts";
import { withSavedOutput } from "./saved-output.ts";
import type { Scope } from "./scope.ts";
import { absolutePath, repositoryPath } from "./unknowns.ts";
import {
  definedBy,
  environmentOf,
  inFunction,
  inNewShell,
  returned,
  withArguments,
  withEnvironment,
  withVariables,
} from "./variables.ts";
import { commandWords, stdinOf } from "./words.ts";
import type { Branches, World } from "./world.ts";
import { afterOtherShell, decided, distinctWorlds, either, succeeded, withAssumptions } from "./world.ts";

const DEEPEST_CALL = 12;

export class Shell {
  readonly files: ScriptFiles;
  readonly calls: Calls;
  /** The files that another one ran or included. */
  readonly called = new Set<string>();
  /** The files with a syntax error that may hide or alter a call of Helm or kubectl. */
  readonly malformed = new Set<string>();
  readonly mayDeploy: (text: string) => boolean;
  readonly #scripts: Map<string, string>;
  readonly #functions = new Map<string, { body: Node; file: string }>();
  readonly #flow: ControlFlow;
  #lineage: string[] = [];

  constructor(files: ScriptFiles, scripts: Map<string, string>, mayDeploy: (text: string) => boolean) {
    this.files = files;
    this.calls = new Calls(files);
    this.#scripts = scripts;
    this.mayDeploy = mayDeploy;
    this.#flow = new ControlFlow(files, {
      run: (command, world, input) => this.#command(command, world, input),
      define: (name, body) => this.#functions.set(name, { body, file: this.#lineage.at(-1) ?? "" }),
      bodyOf: (name) => this.#functions.get(name)?.body,
    });
  }

  /** The worlds in which the text ends, of those in which it starts. `lineage` ends with the file that holds it. */
  run(text: string, worlds: World[], lineage: string[], isSourced = false): World[] {
    const { commands, errors = [], pos, end } = parse(text.replaceAll("\r\n", "\n"));
    if (errors.length > 0 && (isSourced || this.mayDeploy(text))) this.malformed.add(lineage.at(-1) ?? "");
    const options = isSourced ? [] : (/^#!.*/.exec(text)?.[0].split(/\s+/) ?? []);
    const starts = worlds.map((world) => withShellOptions(world, options));
    const ended = this.#within(lineage, starts, { type: "CompoundList", commands, pos, end });
    return distinctWorlds(ended.map((world) => ({ ...world, leaving: undefined })));
  }

  #scope(world: World): Scope {
    return { world, files: this.files };
  }

  #within(lineage: string[], worlds: World[], body: Node): World[] {
    if (lineage.length > DEEPEST_CALL) return worlds;
    const outer = this.#lineage;
    this.#lineage = lineage;
    const ended = this.#flow.all(body, worlds);
    this.#lineage = outer;
    return ended;
  }

  #command(command: Command, world: World, input: Input): Branches {
    for (const script of capturedDeploysIn(command)) this.#flow.list(script.commands, world);
    const scope = this.#scope(world);
    const stated = commandWords(command, scope);
    const line = unwrapped(stated);
    const launched = commandsRunBy(line.words, () => linesOf(input), scope);
    for (const words of launched) this.#execute(command, unwrapped(words), world);
    const leaving = this.#flow.isInLoop ? leftBy(stated) : undefined;
    if (leaving) return succeeded([{ ...world, leaving }]);
    const piped = (): string | undefined => (hasOwnInput(command) ? stdinOf(command, scope) : input.text?.());
    const handedOn = afterHandingOn(command, line.words, piped, scope);
    if (handedOn) return succeeded([handedOn]);
    const isFound = this.#flow.isInLoop ? isFoundByGrep(line.words, piped, scope) : undefined;
    if (isFound !== undefined) return decided(world, isFound);
    return withoutOwnVariables(this.#execute(command, line, world, input), command, line, world);
  }

  #execute(command: Command, { wrappers, words }: Unwrapped, before: World, input: Input = {}): Branches {
    this.#flow.countStep();
    const piped = input.printed;
    const outer = wrappers.length > 0 ? withEnvironment(before, definedBy(wrappers)) : before;
    const assigned = this.#scope(withAssignments(command, this.#scope(outer)));
    const isRedirected = command.redirects.length > 0;
    const printed = isRedirected ? printedBy(words, inputOf(command, assigned, piped), assigned.world) : undefined;
    const world = withSavedOutput(command, words, printed, assigned);
    const scope = this.#scope(world);
    const [name = "", ...args] = words;
    noteWrites(command, scope);
    const declared = withDeclarations(command, words, world);
    if (declared) return succeeded([declared]);
    if (isHelm(name)) return either([this.#helm(command, args, world, piped)]);
    if (name === "source" || name === ".") return either(this.#source(args[0] ?? "", world));
    if (isProgram(name, "kubectl")) this.#kubectl(command, args, world, input);
    this.calls.noteOther(words, world);
    const reconfigured = withKubeconfigChange(words, world);
    if (reconfigured) return either([reconfigured]);
    return builtin(name, args, scope) ?? either(this.#call(name, args, this.files.afterEditing(words, world)));
  }

  #kubectl(command: Command, args: string[], world: World, { printed, digest }: Input): void {
    const scope = this.#scope(world);
    const input = { stdin: inputOf(command, scope, printed), pipe: digest };
    this.calls.noteKubectl(args, input, withProcessSubstitutions(command, scope), this.#lineage);
  }

  #helm(command: Command, args: string[], world: World, piped: Printed | undefined): World {
    const scope = this.#scope(world);
    const input = hasOwnInput(command) ? { text: stdinOf(command, scope) } : { piped };
    const after = this.calls.noteHelm(args, input, withProcessSubstitutions(command, scope), this.#lineage);
    return after.saved === world.saved ? after : { ...after, saved: world.saved };
  }

  /** Nothing says where a script is run from: the present folder, or else its own. */
  #folders(world: World): string[] {
    return [world.folder, cleanPath(this.#lineage.at(-1) ?? "", "..")];
  }

  #placesOf(word: string, world: World): string[] {
    return this.#folders(world).flatMap((folder) => repositoryPath(folder, word) ?? []);
  }

  /** The lineage inside another file. One that only a test runs is still read on its own. */
  #enter(path: string, world: World): string[] {
    if (!this.calls.isTest(world)) this.called.add(path);
    return [...this.#lineage, path];
  }

  #source(word: string, world: World): World[] {
    const { tree } = this.files;
    for (const folder of this.#folders(world)) {
      const several = worldsNaming(word, folder, world, tree);
      if (several.length > 0) return several.flatMap((named) => this.#source(withAssumptions(named, word), named));
    }
    const path = this.#placesOf(word, world).find((it) => tree.file(it));
    const text = this.files.read(path);
    if (path === undefined || text === undefined || this.#lineage.includes(path)) return [world];
    return this.run(text, [world], this.#enter(path, world), true);
  }

  /** A function, or another script of the repository. Any other program changes nothing that we follow. */
  #call(name: string, args: string[], world: World): World[] {
    const defined = this.#functions.get(name);
    if (defined) {
      const ended = this.#within([...this.#lineage, defined.file], [inFunction(world, args)], defined.body);
      return ended.map((inner) => returned(inner, world));
    }
    const { script, args: rest, isText } = scriptOf([name, ...args]);
    const inOtherShell = (): World => inNewShell(world, environmentOf(world));
    if (isText) {
      // After a text, the first argument is the shell's name.
      const start = withVariables(withArguments(inOtherShell(), rest.slice(1)), rest[0] ? { "0": [rest[0]] } : {});
      return [afterOtherShell(this.run(script, [start], this.#lineage), world)];
    }
    const path = this.#placesOf(script, world).find((it) => this.#scripts.has(it));
    if (path === undefined || this.#lineage.includes(path)) return [world];
    const start = withVariables(withArguments(inOtherShell(), rest), { "0": [absolutePath(path)] });
    const ended = this.run(this.#scripts.get(path) ?? "", [start], this.#enter(path, world));
    return [afterOtherShell(ended, world)];
  }
}
