// Walks a shell script along every branch that it may take, and notes each call of Helm. Nothing is run.

import {
  type AndOr,
  type Assignment,
  type Case,
  type Command,
  type For,
  type If,
  type PipelineNode,
  parse,
  type Statement,
} from "unbash";
import { matchesPath } from "../../config/glob.ts";
import { cleanPath, type Tree } from "../../sources/git/tree.ts";
import { chain, testExpression, testWords } from "./conditions.ts";
import { markUnknown, ROOT, repositoryPath, soleUnknown, withFallbacks } from "./unknowns.ts";
import { commandWords, expandFields, expandText } from "./words.ts";
import type { Branches, World } from "./world.ts";
import { entryOf, isArgument, whetherEqual, withArguments, withAssumptions, withVariables } from "./world.ts";

export interface HelmCall {
  /** The arguments after `helm`. */
  words: string[];
  world: World;
  /** The files that lead to the call; the last one holds it. */
  lineage: string[];
}

type Node = PipelineNode | AndOr | { type: "CompoundList"; commands: readonly Statement[] };

const MOST_WORLDS = 200;
const MOST_STEPS = 200_000;
const DEEPEST_CALL = 12;
const WRAPPERS = /^(sudo|exec|command|time|env|retry|timeout|eval|nice|run|\w+=.*|\d+[smh]?)$/;
const SHELLS = /^(source|\.|(\/(usr\/)?bin\/)?(ba|z|da)?sh)$/;

export class TooManyBranches extends Error {}

const either = (worlds: World[]): Branches => ({ yes: worlds, no: worlds });
const succeeded = (worlds: World[]): Branches => ({ yes: worlds, no: [] });

function distinctWorlds(worlds: World[]): World[] {
  const distinct =
    worlds.length < 2 ? worlds : [...new Map(worlds.map((world) => [JSON.stringify(world), world])).values()];
  if (distinct.length > MOST_WORLDS) throw new TooManyBranches();
  return distinct;
}

function assign(world: World, { name, value, append }: Assignment): World {
  const old = append ? (entryOf(world.variables, name) ?? []) : [];
  if (value.type === "Word") return withVariables(world, { [name]: [old.join(" ") + expandText(value, world)] });
  return withVariables(world, { [name]: [...old, ...value.elements.flatMap((word) => expandFields(word, world))] });
}

function isHelm(word: string): boolean {
  return /(^|\/)helm[34]?$/.test(withFallbacks(word)) || /^HELM(_BIN|_CMD)?$/i.test(soleUnknown(word)?.name ?? "");
}

export class Shell {
  readonly calls: HelmCall[] = [];
  /** The scripts that another one ran. */
  readonly called = new Set<string>();
  readonly #tree: Tree;
  readonly #scripts: Map<string, string>;
  readonly #functions = new Map<string, { body: Node; file: string }>();
  #lineage: string[] = [];
  #steps = 0;

  constructor(tree: Tree, scripts: Map<string, string>) {
    this.#tree = tree;
    this.#scripts = scripts;
  }

  /** The worlds in which the text ends, of those in which it starts. `lineage` ends with the file that holds it. */
  run(text: string, worlds: World[], lineage: string[]): World[] {
    const { commands } = parse(text.replaceAll("\r\n", "\n"));
    const ended = this.#within(lineage, worlds, { type: "CompoundList", commands });
    return distinctWorlds(ended.map((world) => ({ ...world, leaving: undefined })));
  }

  #within(lineage: string[], worlds: World[], body: Node): World[] {
    if (lineage.length > DEEPEST_CALL) return worlds;
    const outer = this.#lineage;
    this.#lineage = lineage;
    const ended = this.#all(body, worlds);
    this.#lineage = outer;
    return ended;
  }

  #all(node: Node, worlds: World[]): World[] {
    const results = worlds.map((world) => this.#visit(node, world));
    return distinctWorlds(results.flatMap(({ yes, no }) => [...yes, ...no]));
  }

  /** The worlds after the node has succeeded, and after it has failed. */
  #visit(node: Node, world: World): Branches {
    if (++this.#steps > MOST_STEPS) throw new TooManyBranches();
    if (world.leaving) return succeeded([world]);
    switch (node.type) {
      case "Command":
        return this.#command(node, world);
      case "CompoundList":
        return this.#list(node.commands, world);
      case "AndOr": {
        const steps = node.commands.map((step) => (from: World) => this.#visit(step, from));
        return chain(world, steps, node.operators);
      }
      case "Pipeline": {
        const last = node.commands.map((command) => this.#visit(command, world)).at(-1) ?? either([world]);
        return node.prefixes.some(({ type }) => type === "Negation") ? { yes: last.no, no: last.yes } : last;
      }
      case "TestCommand":
        return testExpression(node.expression, world, this.#tree);
      case "If":
        return succeeded(this.#if(node, world));
      case "Case":
        return succeeded(this.#case(node, world));
      case "For":
        return succeeded(this.#for(node, world));
      case "Function":
        this.#functions.set(node.name.value, { body: node.body, file: this.#lineage.at(-1) ?? "" });
        return succeeded([world]);
      case "Redirected":
        return this.#visit(node.command, world);
      case "BraceGroup":
        return this.#visit(node.body, world);
      case "ArithmeticCommand":
        return either([world]);
      default:
        // A subshell or a loop of unknown length may call Helm, and leaves nothing that we can rely on.
        if (node.type === "While") this.#visit(node.clause, world);
        this.#visit(node.body, world);
        return either([world]);
    }
  }

  #list(statements: readonly Statement[], world: World): Branches {
    const last = statements.at(-1);
    let worlds = [world];
    for (const { command } of statements.slice(0, -1)) worlds = this.#all(command, worlds);
    const results = worlds.map((from) => (last ? this.#visit(last.command, from) : succeeded([from])));
    return { yes: results.flatMap(({ yes }) => yes), no: results.flatMap(({ no }) => no) };
  }

  #if(node: If, world: World): World[] {
    const ended: World[] = [];
    let open = [world];
    for (const branch of [node, ...node.elif]) {
      const results = open.map((from) => this.#visit(branch.clause, from));
      ended.push(
        ...this.#all(
          branch.then,
          results.flatMap(({ yes }) => yes),
        ),
      );
      open = distinctWorlds(results.flatMap(({ no }) => no));
    }
    return [...ended, ...(node.else ? this.#all(node.else, open) : open)];
  }

  #case({ word, items }: Case, world: World): World[] {
    const text = expandText(word, world);
    const ended: World[] = [];
    let open = [world];
    for (const { pattern, body } of items) {
      for (const literal of pattern.map((it) => expandText(it, world))) {
        const results = open.map((from) => (literal === "*" ? succeeded([from]) : whetherEqual(from, text, literal)));
        ended.push(
          ...this.#all(
            body,
            results.flatMap(({ yes }) => yes),
          ),
        );
        open = results.flatMap(({ no }) => no);
      }
    }
    return [...ended, ...open];
  }

  #for({ name, wordlist, body }: For, world: World): World[] {
    const words = wordlist?.flatMap((word) => expandFields(word, world)) ??
      entryOf(world.variables, "@") ?? [markUnknown(name.value)];
    const items = words.flatMap((word) => {
      const pattern = word.includes("*") ? repositoryPath(world.folder, word) : undefined;
      if (pattern === undefined) return word;
      return this.#tree.entries.flatMap(({ path }) => (matchesPath(pattern, path) ? `${ROOT}/${path}` : []));
    });
    return items.reduce(
      (worlds, item) =>
        this.#all(
          body,
          worlds.map((it) => withVariables(it, { [name.value]: [item] })),
        ),
      [world],
    );
  }

  #command(command: Command, outer: World): Branches {
    const assignments = [...command.prefix, ...command.args].filter((part) => part.type === "Assignment");
    const world = assignments.reduce(assign, outer);
    const words = commandWords(command, outer);
    const [name = "", ...args] = words.slice(
      Math.max(
        0,
        words.findIndex((word) => !WRAPPERS.test(word)),
      ),
    );
    const exported = command.redirects.some(
      (it) => it.type === "Redirect" && /GITHUB_ENV|BASH_ENV/.test(it.target?.text ?? ""),
    );
    if (name === "echo" && exported) {
      const [, variable, value = ""] = /^(?:export )?(\w+)=(.*)$/s.exec(args.join(" ")) ?? [];
      return succeeded([variable ? withVariables(world, { [variable]: [value] }) : world]);
    }
    if (isHelm(name)) return either([this.#helm(args, world)]);
    return this.#builtin(name, args, world) ?? either(this.#call(name, args, world));
  }

  #helm(words: string[], world: World): World {
    const [command, verb, alias, url] = words.filter((word) => !word.startsWith("-"));
    if (command === "repo" && verb === "add" && alias && url) {
      return { ...world, repositories: { ...world.repositories, [alias]: url } };
    }
    if (/^dep(endency|endencies)?$/.test(command ?? "") && /^(build|up|update)$/.test(verb ?? "")) {
      return { ...world, dependencies: verb === "build" ? "builds" : "updates" };
    }
    this.calls.push({
      words: words.map((word) => withAssumptions(world, word)),
      world,
      lineage: [...new Set(this.#lineage)],
    });
    return world;
  }

  #builtin(name: string, args: string[], world: World): Branches | undefined {
    switch (name) {
      case "":
        return succeeded([world]);
      case "[":
      case "test":
        return testWords(name === "[" ? args.slice(0, -1) : args, world, this.#tree);
      case "cd":
      case "pushd":
        return succeeded([{ ...world, folder: repositoryPath(world.folder, args.at(-1) ?? "") ?? world.folder }]);
      case "popd":
        return succeeded([{ ...world, folder: "" }]);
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

  /** A function, or another script of the repository. Any other program changes nothing that we follow. */
  #call(name: string, args: string[], world: World): World[] {
    const defined = this.#functions.get(name);
    if (defined) {
      const ended = this.#within([...this.#lineage, defined.file], [withArguments(world, args)], defined.body);
      return ended.map((inner) => returned(inner, world));
    }
    const [program = "", ...rest] = SHELLS.test(name)
      ? args.slice(args.findIndex((word) => !word.startsWith("-")))
      : [name, ...args];
    const beside = cleanPath(this.#lineage.at(-1) ?? "", "..");
    const path = [world.folder, beside]
      .map((folder) => repositoryPath(folder, program))
      .find((it) => this.#scripts.has(it ?? ""));
    if (path === undefined || this.#lineage.includes(path)) return [world];
    this.called.add(path);
    const text = this.#scripts.get(path) ?? "";
    const lineage = [...this.#lineage, path];
    if (name === "source" || name === ".") return this.run(text, [world], lineage);
    this.run(text, [withVariables(withArguments(world, rest), { "0": [`${ROOT}/${path}`] })], lineage);
    return [world];
  }
}

/** The world after a function, with its caller's arguments. */
function returned(inner: World, caller: World): World {
  const variables = [
    ...Object.entries(inner.variables).filter(([name]) => !isArgument(name)),
    ...Object.entries(caller.variables).filter(([name]) => isArgument(name)),
  ];
  return {
    ...inner,
    variables: Object.fromEntries(variables),
    leaving: inner.leaving === "script" ? "script" : undefined,
  };
}
